"""What is read from a project's own files, with nothing run."""

import json
from dataclasses import replace

import pytest

from evaluator.errors import BrokenExerciseError, InputError
from evaluator.exercise import Exercise
from evaluator.languages import detect_project
from evaluator.languages.javascript.scripts import find_steps
from evaluator.languages.python.manifest import read_manifest
from evaluator.languages.python.packages import HOST_VERSION, choose_python
from evaluator.project_task import ProjectTask
from evaluator.runners.versions import versions_in_use
from tests.projects.samples import SAMPLES, exercise_of, files_of, outcomes, run

pytestmark = pytest.mark.toolchain


def test_a_folder_with_no_build_file_is_told_the_way_out():
    with pytest.raises(InputError, match=r"none of .*pyproject\.toml.*`\[test\]`"):
        detect_project({"main.c": b""})


def test_a_package_json_for_tools_does_not_make_a_node_project():
    assert detect_project({**files_of("python"), "package.json": b"{}"}).language == "python"


@pytest.mark.parametrize("name", SAMPLES)
def test_a_solution_may_add_source_but_nothing_that_configures_the_tests(name):
    project, source = detect_project(files_of(name)), SAMPLES[name]["source"]
    exercise = Exercise("x/y", "", "", {}, {}, new_files=project.new_files)
    stem, _, suffix = source.rpartition(".")
    assert exercise.may_write(f"{stem}2.{suffix}")
    settings = (
        "conftest.py src/ranges/conftest.py src/sitecustomize.py six.py jest.config.js .mocharc.js "
        "vitest.config.ts __mocks__/fs.js node_modules/a/index.js a_test.go build.rs "
        "ranges/build.rs src/main/java/org/junit/A.java .evaluator/site/a.py"
    )
    assert not list(filter(exercise.may_write, [*settings.split(), *project.tests]))


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"pyproject.toml": '[project.optional-dependencies]\ntest=["a"]\ndev=["b"]'}, "a"),
        ({"pyproject.toml": '[dependency-groups]\nx=["a"]\ndev=[{include-group="x"}]'}, "a"),
        (
            {"pyproject.toml": '[tool.poetry.dependencies]\npython="^3"\na="^0.4.1"'},
            "a>=0.4.1,==0.4.*",
        ),
        (
            {"setup.py": 'R = ["a"]\nsetup(install_requires=R + ["b"], tests_require=["c"])'},
            "a b c",
        ),
        ({"setup.cfg": "[options]\ninstall_requires =\n  a  # why\n  b"}, "a b"),
        (
            {
                "requirements/tests.txt": "-r x.txt\r\nb==1 \\\r\n  --hash=sha256:0",
                "requirements/x.txt": "a",
            },
            "a b==1",
        ),
        ({"tox.ini": "[testenv]\ndeps =\n  a\n  old: b"}, "a"),
        ({"pyproject.toml": '[dependency-groups]\nx_y=["a"]\ndev=[{include-group="X-Y"}]'}, "a"),
        (
            {
                "pyproject.toml": '[tool.setuptools.dynamic]\ndependencies.file=["x.in"]',
                "x.in": "a",
            },
            "a",
        ),
        (
            {
                "tox.ini": "[testenv]\ndeps = poetry",
                "pyproject.toml": '[tool.poetry.dev-dependencies]\na="*"',
            },
            "a",
        ),
    ],
)
def test_python_requirements_are_found_wherever_they_stand(files, wanted):
    assert read_manifest(files).for_tests() == wanted.split()


@pytest.mark.parametrize(
    ("script", "steps"),
    [
        ("TZ=UTC nyc mocha -g 'a && b' && jest -w 2", "TZ=UTC nyc mocha -g 'a && b' 1|jest -w 2 1"),
        ("pnpm lint && npm run build && vitest", "eslint . 0|rm -r out 0|tsc 0|vitest 1"),
        ("cd sub && node --test || true", "cd sub && node --test || true 1"),
        ("pnpm -r test", "pnpm -r test 1"),
        ("run-s lint test:*", "run-s lint test:* 1"),
        ("turbo run test", "sub: jest 1"),
        ("node jest.config.js", "node jest.config.js 0|sub: jest 1"),
    ],
)
def test_a_test_script_is_cut_only_where_that_changes_nothing(script, steps):
    others = {"lint": "eslint .", "prebuild": "rm -r out", "build": "tsc", "test:e2e": "mocha e2e"}
    members = {"": {"scripts": {"test": script, **others}}, "sub": {"scripts": {"test": "jest"}}}
    assert "|".join(f"{s.name} {s.frameworks}" for s in find_steps(members)) == steps


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "^3.20"'}, "3.20"),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.21"'}, "3.21"),
        ({".python-version": "3.22.1\r\n"}, "3.22"),
        ({".tool-versions": "nodejs 23.1.0\npython 3.22.1"}, "3.22"),
        ({".github/workflows/a.yml": "  python-version: ['3.24', 3.23] # 3.8"}, "3.23"),
        ({".github/workflows/a.yml": "  python:\n  - '3.24'\n  - 3.23\n  - name: 3.8"}, "3.23"),
        ({".github/workflows/a.yml": "  python: 3.8\n  python-version: [3.24]"}, "3.24"),
        ({".github/workflows/a.yml": "  python-version: [3.8, 3.24]"}, HOST_VERSION),
    ],
)
def test_python_is_as_new_as_the_project_says_or_its_developers_use(files, wanted):
    project = detect_project({"setup.cfg": b"", **{p: text.encode() for p, text in files.items()}})
    in_use = versions_in_use(project, "python", [".python-version"], r"3\.\d+")
    assert choose_python(read_manifest(files), in_use) == wanted


def test_a_package_may_install_a_script_that_ends_in_py():
    test = b"def test_it():\n    import jmespath"
    result = run(exercise_of({"requirements.txt": b"jmespath", "test_a.py": test}))
    assert outcomes(result) == {"test_a.py::test_it": "passed"}, result.output


def test_only_a_tools_settings_are_taken_for_build_files():
    paths = ("knex.config.js", "config/jest.config.js", "src/db.config.js", "a/db.config.spec.js")
    project = detect_project(dict.fromkeys(("package.json", *paths), b"{}"))
    assert [project.role(path) for path in paths] == ["build", "build", "source", "test"]


def test_a_lock_file_of_yarn_is_kept_to_and_the_pins_name_no_registry():
    lock = json.loads(exercise_of(files_of("jest")).support[".evaluator/package-lock.json"])
    assert lock["packages"]["node_modules/jest"]["version"] == "29.6.4"
    assert not any("resolved" in package for package in lock["packages"].values())


def test_a_package_from_git_is_refused_since_npm_would_run_it():
    package = b'{"dependencies": {"a": "git+file:///nowhere"}}'
    with pytest.raises(BrokenExerciseError, match="a is not from the npm registry"):
        exercise_of({"package.json": package})


def test_python_packages_are_those_of_the_date_or_of_the_lock_file():
    pins = ".evaluator/requirements.txt"
    assert b"six==1.17.0" in exercise_of(files_of("python")).support[pins]
    assert b"pytest==8.3.5" in exercise_of(files_of("python")).support[pins]
    lock = {"uv.lock": b'[[package]]\nname = "six"\nversion = "1.15.0"'}
    assert b"six==1.15.0" in exercise_of(files_of("python") | lock).support[pins]


def test_no_python_of_a_child_process_sees_a_package_of_the_host():
    test = b"""import glob, subprocess, sys
def test_none():
    assert not glob.glob(sys.base_prefix + "/lib/*/site-packages/*")
    subprocess.run([sys.executable, "-I", "-c", "import six, ranges"], env={}, check=True)
"""
    result = run(
        replace(exercise_of(files_of("python")), tests={"test_a.py": test, "test_b.py": b"("})
    )
    assert outcomes(result) == {"test_a.py::test_none": "passed", "test_b.py": "failed"}, result


def test_a_lock_file_of_pnpm_is_kept_to():
    lock = b"""---
lockfileVersion: '9.0'
importers: {.: {configDependencies: {}}}
---
lockfileVersion: '9.0'
importers: {.: {dependencies: {ms: {specifier: ^2.0.0, version: 2.1.1}}}}
snapshots: {ms@2.1.1: {}}
packages:
  ms@2.1.1:
    resolution:
      integrity: "sha512-tgp+dl5cGk28utYktBsrFqA7HKgrhgPsg6Z/EfhWI4gl1Hwq8B/GmY/0oXZ6nF8hDVesS/\\
        FpnYaD/kOWhYQvyg=="
"""
    test = b"require('node:test').test(require('ms/package.json').version, () => {});"
    package = b'{"dependencies": {"ms": "^2.0.0"}}'
    result = run(exercise_of({"package.json": package, "pnpm-lock.yaml": lock, "a.test.js": test}))
    assert outcomes(result) == {"a.test.js: 2.1.1": "passed"}, result.output


def test_a_python_package_that_cannot_be_had_is_named_but_an_outdated_pin_gives_way():
    with pytest.raises(BrokenExerciseError, match=r"Could not fetch.*six>=999"):
        exercise_of({"requirements.txt": b"six>=999"})
    pins = exercise_of({"requirements.txt": b"pytest==4.6.0"}).support
    assert b"pytest==8.3.5" in pins[".evaluator/requirements.txt"]


def test_a_python_package_with_no_wheel_is_built():
    test = b"def test_it():\n    import docopt"
    result = run(exercise_of({"requirements.txt": b"docopt==0.6.2", "test_a.py": test}))
    assert outcomes(result) == {"test_a.py::test_it": "passed"}, result.output


def test_a_benchmark_among_the_tests_is_run_once_and_not_timed():
    test = b"""def test_it(benchmark):
    calls = []
    benchmark(calls.append, 1)
    assert calls == [1]
"""
    result = run(exercise_of({"requirements.txt": b"pytest-benchmark", "test_a.py": test}))
    assert outcomes(result) == {"test_a.py::test_it": "passed"}, result.cases


@pytest.mark.parametrize(
    ("marker", "loose", "packaged", "new"),
    [
        ("setup.cfg", "sizes.py", "shop/cart.py", "json.py"),
        ("setup.cfg", "src/sizes.py", "src/shop/cart.py", "src/json.py"),
        ("pom.xml", *(f"src/main/java/{name}.java" for name in ("Main", "shop/Cart", "org/X"))),
    ],
)
def test_a_file_outside_any_package_may_be_edited_but_not_added(marker, loose, packaged, new):
    project = detect_project(dict.fromkeys((marker, loose, packaged), b""))
    task = ProjectTask("x/y", "", "", {}, {}, project.source, new_files=project.new_files)
    assert [task.may_write(path) for path in (loose, packaged, new)] == [True, True, False]


def test_a_developers_package_that_cannot_be_built_is_left_out(monkeypatch):
    def install(environment, pins, *_):
        if "six==1.17.0" in pins.splitlines():
            raise BrokenExerciseError("error: Failed to build `six==1.17.0`")

    monkeypatch.setattr("evaluator.languages.python.packages.install", install)
    pins = exercise_of({"requirements-dev.txt": b"six"}).support[".evaluator/requirements.txt"]
    assert b"# six==1.17.0 could not be built" in pins
    with pytest.raises(BrokenExerciseError, match="Failed to build"):
        exercise_of({"requirements.txt": b"six"})
