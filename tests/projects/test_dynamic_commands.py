"""In Python and JavaScript projects, the verdict is that of the project's own test command."""

import json
from dataclasses import replace

import pytest

from evaluator.exercise import ProjectSettings
from evaluator.grading import Grader
from evaluator.grading.fail_fast import without_checks
from evaluator.languages import RUNNERS
from evaluator.limits import Limits
from evaluator.toolchains import BuildEnvironment
from tests.languages.dynamic import RESOLVER
from tests.projects.crates import (
    JS_RIGHT,
    PY_OLD,
    PY_RIGHT,
    PYPROJECT,
    js_head,
    js_task,
    python_task,
    verdict,
)

pytestmark = pytest.mark.toolchain

LABEL = '''def label(n):
    """
    >>> label(1)
    '1 crate'
    """
    return f"{n} crate"
'''
SUBTESTS = """import unittest
class Labels(unittest.TestCase):
    def test_each(self):
        for n in (1, 2):
            with self.subTest(n):
                if n == 2:
                    self.skipTest("not here")
                self.assertEqual(core.label(n), "1 crate")
"""


def with_pytest(addopts, *packages):
    settings = f"[dependency-groups]\ntest = {[*packages]}\n[tool.pytest.ini_options]\n"
    return {"pyproject.toml": f'{PYPROJECT}{settings}addopts = "{addopts}"\n'}


async def statuses(task, *solutions):
    found = [await verdict(task, code) for code in solutions]
    assert [each.left_out for each in found] == [()] * len(found), found[0].output
    return [each.status for each in found]


@pytest.mark.parametrize(
    ("tests", "files"),
    [(SUBTESTS, with_pytest("", "pytest-subtests")), ("", with_pytest("--doctest-modules"))],
    ids=["subtest", "doctest"],
)
async def test_a_broken_subtest_or_doctest_fails_and_no_doctest_is_required(tests, files):
    task = python_task(tests, PY_OLD + LABEL, PY_RIGHT + LABEL, files)
    broken, plain = LABEL.replace("} crate", "} box"), "label = '{} crate'.format\n"
    assert await statuses(task, PY_RIGHT + broken, PY_RIGHT + plain) == ["failed", "passed"]


async def test_values_of_any_make_can_be_compared():
    tests = """
class Unhashable(type):
    __eq__ = lambda a, b: a is b

def test_odd_classes():
    for make, module in ((type, None), (Unhashable, "a")):
        value = make("Odd", (), {"__module__": module, "__eq__": lambda a, b: a is b})()
        assert value == value
"""
    assert await statuses(python_task(tests), PY_RIGHT) == ["passed"]


async def test_an_unexpected_pass_is_not_required():
    test = "@pytest.mark.xfail\ndef test_float():\n    assert isinstance(count(1.0), float)\n"
    whole = "import math\ndef count(n):\n    return math.ceil(n / 12)\n"
    assert await statuses(python_task(test), whole) == ["passed"]


async def test_pytests_plugins_keep_their_flags_and_may_fail_a_run():
    flags = "-n 2 --randomly-seed=1 --cov=crates --cov-fail-under=100"
    task = python_task(files=with_pytest(flags, "pytest-xdist", "pytest-cov", "pytest-randomly"))
    assert await statuses(task, PY_RIGHT, PY_RIGHT + LABEL) == ["passed", "failed"]


async def test_a_member_of_a_workspace_is_never_its_published_namesake():
    member = "packages/six/src/six.py"
    files = {
        "pyproject.toml": PYPROJECT + 'dependencies = ["six", "python-dateutil"]\n',
        "packages/six/pyproject.toml": '[project]\nname = "six"\ndependencies = ["idna"]\n',
        member: "import idna\n",
    }
    task = python_task(right=f"import six\n{PY_RIGHT}", files=files)
    assert b"six" not in task.support[".evaluator/requirements.txt"]
    # A suite may have been mined with the namesake among its pins.
    pins = task.support[".evaluator/requirements.txt"] + b"six==1.17.0\n"
    task = replace(task, support={**task.support, ".evaluator/requirements.txt": pins})
    assert await statuses(task, f"import six\n{PY_RIGHT}") == ["passed"]
    broken = await verdict(task, f"import six\n{PY_RIGHT}", **{member: "raise SystemError"})
    assert broken.status == "compile_error"


LEAKY = "exports.count = (n) => { exports.isOpen = true; return Math.ceil(n / 12); };\n"
LOSES_AN_ERROR = "exports.count = (n) => (Promise.reject(new Error('lost')), Math.ceil(n / 12));\n"
WAITS = "it('waits', () => new Promise((resolve) => setTimeout(resolve, 20)));\n"


@pytest.mark.parametrize(
    ("framework", "tests", "wrong"),
    [
        ("mocha", "after(() => assert(!crates.isOpen));", LEAKY),
        ("jest", "afterAll(() => assert(!crates.isOpen));", LEAKY),
        ("node", "require('node:test').after(() => assert(!crates.isOpen));", LEAKY),
        ("vitest", WAITS, LOSES_AN_ERROR),
        ("mocha", "", f"{JS_RIGHT}setTimeout(() => {{ throw new Error('late'); }}, 300);"),
    ],
    ids=["mocha", "jest", "node", "rejection", "late"],
)
async def test_a_failure_outside_the_tests_fails(framework, tests, wrong):
    assert await statuses(js_task(framework, tests), JS_RIGHT, wrong) == ["passed", "failed"]


@pytest.mark.parametrize(
    "scripts",
    [
        {"test": "npm run unit && npm run more", "more": "mocha more.test.js"},
        {"test": "pnpm run unit --no-color; yarn -s mocha more.test.js"},
        {"test": "npm run unit", "postunit": "node -e \"process.exit(require('.').old ? 1 : 0)\""},
    ],
    ids=["second", "managers", "post"],
)
async def test_every_command_of_the_script_counts(scripts):
    more = "it('is not old', () => require('assert')(!require('.').old));"
    given = {"files": {"more.test.js": more}, "packageManager": "pnpm@9.0.0"}
    task = js_task("mocha", scripts={"unit": "mocha", **scripts}, **given)
    assert await statuses(task, JS_RIGHT, f"{JS_RIGHT}exports.old = 1;") == ["passed", "failed"]


async def test_late_failures_among_many_give_their_error_without_a_traceback():
    many = "@pytest.mark.parametrize('n', range(40))\n"
    many += "def test_many(n):\n    assert core.count(13) == 2\n"
    found = await verdict(python_task(many), PY_OLD)
    first, *_, last = (case.message for case in found.cases if "test_many" in case.name)
    assert ("in test_many" in first, "in test_many" in last) == (True, False)
    assert "assert 1 == 2" in last


async def test_no_linter_is_run_where_only_the_tests_matter():
    task = js_task("mocha", scripts={"test": "no-such-linter && mocha"})
    for each, linted in ((task, True), (without_checks(task), False)):
        result = await Grader().observe(each, task.reference, Limits())
        names = [case.name for case in result.cases]
        assert ("(no-such-linter)" in names, len(names) > linted) == (linted, True)


async def test_a_command_that_fails_with_the_reference_too_stops_no_test():
    task = js_task("mocha", scripts={"test": "no-such-linter && mocha"})
    found = await verdict(task, JS_RIGHT)
    assert (found.status, found.left_out) == ("passed", ("(no-such-linter)",))


@pytest.mark.parametrize(
    ("framework", "script"),
    [
        ("jest", "NODE_OPTIONS=--no-warnings jest --coverage --coverageDirectory out -w 2 -b 1"),
        ("mocha", "mocha --parallel --jobs 2 --reporter dot --no-warnings"),
        ("node", "node --test --test-reporter spec --test-reporter-destination stdout test/"),
    ],
    ids=["jest", "mocha", "node"],
)
async def test_a_frameworks_flags_are_kept(framework, script):
    other = {"test/b.test.js": js_head(framework) + "it('other', () => {});"}
    found = await verdict(js_task(framework, scripts={"test": script}, files=other), JS_RIGHT)
    assert (found.status, len(found.cases)) == ("passed", 3), found.output


async def test_a_test_inside_a_source_file_is_not_required_but_must_not_fail():
    right = "export default { count: (n) => Math.ceil(n / 12) };\n"
    inside = "if (import.meta.vitest) import.meta.vitest.it('unguessable', () => { %s });\n"
    files = {"vitest.config.js": "export default { test: { includeSource: ['index.js'] } };"}
    old, reference = right.replace("ceil", "floor"), right + inside % ""
    task = js_task("vitest", old=old, right=reference, files=files, type="module")
    assert await statuses(task, right, right + inside % "throw 1;") == ["passed", "failed"]


async def test_a_release_of_the_project_serves_its_tools_but_no_solution_or_agent():
    task = js_task("mocha", name="ms")
    by_path = "require(require.resolve('ms', { paths: [require.resolve('mocha')] }));\n"
    found = await statuses(task, JS_RIGHT, by_path + JS_RIGHT, f"require('ms');{JS_RIGHT}")
    assert found == ["passed", "tampered", "compile_error"]
    hidden = RUNNERS[task.runner](task, BuildEnvironment(RESOLVER)).agent_environment().hidden
    assert {json.loads((p / "package.json").read_text())["name"] for p in hidden} == {"ms"}


async def test_ava_is_listened_to():
    test = "const test = require('ava');\nrequire('..');\ntest('none', (t) => t.pass());\n"
    test += "test('rounds up', (t) => t.is(require('..').count(13), 2));\n"
    given = {"scripts": {"test": "ava --fail-fast"}, "devDependencies": {"ava": "^6.0.0"}}
    task = js_task("node", files={"test/a.test.js": test}, **given)
    leaves = "console.log('ok 1 - none\\nok 2 - rounds up\\n1..2'); process.exit(0);"
    assert await statuses(task, JS_RIGHT, "}{") == ["passed", "compile_error"]
    assert (await verdict(task, leaves)).tests_passed == 0
    thrown = await verdict(task, "exports.count = () => x;")
    assert [case.outcome for case in thrown.cases] == ["passed", "failed"]


DJANGO = {
    "requirements.txt": "django",
    "manage.py": """import os, sys
os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crates.settings")
from django.core.management import execute_from_command_line
execute_from_command_line(sys.argv)
""",
    "crates/settings.py": """INSTALLED_APPS = ["django.contrib.contenttypes", "django.contrib.auth"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
""",
    "crates/tests.py": """from django.contrib.auth.models import Group
from django.test import TestCase
from crates.core import count
class Crates(TestCase):
    def test_none(self):
        self.assertEqual(count(Group.objects.count()), 0)
    def test_rounds_up(self):
        self.assertEqual(count(13), 2)
""",
}


async def test_a_django_project_runs_with_its_own_runner_and_database():
    task = python_task(files=DJANGO)
    anything = "from unittest.mock import ANY\ndef count(n):\n    return ANY\n"
    assert await statuses(task, PY_RIGHT, PY_OLD, anything) == ["passed", "failed", "tampered"]
    assert (await verdict(task, PY_RIGHT)).fixed == ("crates/tests.py::Crates::test_rounds_up",)


EXTENSION = """#include <Python.h>
static struct PyModuleDef definition = {PyModuleDef_HEAD_INIT, "size"};
PyMODINIT_FUNC PyInit_size(void) {
    PyObject *module = PyModule_Create(&definition);
    PyModule_AddIntConstant(module, "CRATE", 12);
    return module;
}
"""


async def test_a_c_extension_is_built_from_the_solutions_source():
    setup = "from setuptools import *\n"
    setup += "setup(packages=['crates'], ext_modules=[Extension('crates.size', ['crates/size.c'])])"
    right = "from crates.size import CRATE\n" + PY_RIGHT.replace("12", "CRATE")
    task = python_task(right=right, files={"setup.py": setup, "crates/size.c": EXTENSION})
    changes = (EXTENSION, EXTENSION.replace("12", "20"), "}{")
    found = [await verdict(task, right, **{"crates/size.c": code}) for code in changes]
    assert [each.status for each in found] == ["passed", "failed", "compile_error"]


async def test_the_output_says_why_an_optional_extension_is_missing():
    setup = "from setuptools import *\nsetup(packages=['crates'], "
    setup += "ext_modules=[Extension('crates.size', ['crates/size.c'], optional=True)])"
    tests = "import pytest\ndef test_size():\n    pytest.importorskip('crates.size')\n"
    task = python_task(tests, files={"setup.py": setup, "crates/size.c": EXTENSION})
    found = await verdict(task, PY_RIGHT, **{"crates/size.c": "}{"})
    assert found.status == "failed" and "size.c:1" in found.output


async def test_a_suites_arguments_reach_the_framework():
    for task, code, args in (
        (python_task(), PY_RIGHT, ("-k", "rounds")),
        (js_task("mocha"), JS_RIGHT, ("--grep", "rounds")),
    ):
        found = await verdict(replace(task, project=ProjectSettings(args=args)), code)
        assert (found.status, len(found.cases)) == ("passed", 1)


async def test_a_package_manager_may_start_each_members_tests():
    files = {"pnpm-workspace.yaml": "packages: [parts/*]"}
    for name, check in (("a", "crates.count(13) === 2"), ("b", "!crates.isOpen")):
        head = js_head("node").replace("../index", "../../index")
        package = {"name": name, "scripts": {"test": "node --test"}}
        files[f"parts/{name}/package.json"] = json.dumps(package)
        files[f"parts/{name}/a.test.js"] = (
            f"{head}crates.count(1); it('is', () => assert({check}));"
        )
    task = js_task("node", scripts={"test": "pnpm -r test"}, files=files)
    assert await statuses(task, JS_RIGHT, LEAKY) == ["passed", "failed"]
    assert (await verdict(task, JS_RIGHT)).fixed == ("parts/a/a.test.js: is",)
