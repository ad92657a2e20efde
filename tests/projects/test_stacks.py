"""Each sample project runs as it is, with its real toolchain and packages."""

from dataclasses import replace

import pytest

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import ProjectSettings
from evaluator.languages import RUNNERS
from evaluator.languages.go.modules import released_copies
from evaluator.languages.go.toolchain import TOOLCHAIN as GO
from evaluator.runners.runtimes import use_runtime
from evaluator.toolchains import BuildEnvironment, ToolchainResolver
from tests.projects.samples import LONG_CHAIN, SAMPLES, exercise_of, files_of, outcomes, run

pytestmark = pytest.mark.toolchain


def with_fault(name, exercise):
    source = SAMPLES[name]["source"]
    return {source: exercise.stub[source].replace("return low", "return high")}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_fault_fails_its_test_alone_and_the_message_shows_the_statement(name):
    sample, exercise = SAMPLES[name], exercise_of(files_of(name))
    result = run(exercise, with_fault(name, exercise))
    low, *others = sample["tests"]
    assert exercise.language == sample["language"]
    assert outcomes(result) == {low: "failed", **dict.fromkeys(others, "passed")}, result.output
    assert sample["failing_statement"] in next(c.message for c in result.cases if c.name == low)


@pytest.mark.parametrize("name", SAMPLES)
def test_only_the_chosen_test_files_run(name):
    result = run(exercise_of(files_of(name), [SAMPLES[name]["wrap_tests"]]))
    assert outcomes(result) == {SAMPLES[name]["tests"][-1]: "passed"}, result.output


@pytest.mark.parametrize("name", sorted(SAMPLES.keys() - {"gradle"}))
def test_source_that_does_not_parse_is_a_compile_error(name):
    result = run(exercise_of(files_of(name)), {SAMPLES[name]["source"]: "}{ (\n"})
    assert result.stopped == "compile_error", result


CALLS_A_TOOL = b"""package ranges

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func TestTool(t *testing.T) {
	if built, _ := filepath.Glob(os.Getenv("GOCACHE") + "/*/*/buildid"); len(built) == 0 {
		t.Fatal("it would be compiled now")
	}
	if said, err := exec.Command("go", "tool", "buildid", os.Args[0]).CombinedOutput(); err != nil {
		t.Fatal(string(said))
	}
}
"""


def test_a_go_tool_that_the_tests_call_is_compiled_beforehand():
    result = run(exercise_of({**files_of("go"), "tool_test.go": CALLS_A_TOOL}, ["tool_test.go"]))
    assert outcomes(result) == {"TestTool": "passed"}, result.cases


def test_go_compiles_c_for_a_project_that_has_some():
    source = b'package ranges\n// int two() { return 2; }\nimport "C"\nvar two = int(C.two())'
    test = (
        b'package ranges\nimport "testing"\nfunc TestC(t *testing.T) { if two != 2 { t.Fail() } }'
    )
    files = {**files_of("go"), "c.go": source, "c_test.go": test}
    result = run(exercise_of(files, ["c_test.go"]))
    assert outcomes(result) == {"TestC": "passed"}, result.output


TAGGED = b"""//go:build slow

package ranges

import "testing"

func TestTagged(t *testing.T) {
	if !testing.Short() {
		t.Fail()
	}
}
"""


def test_go_takes_the_suites_flags():
    exercise = exercise_of({**files_of("go"), "tagged_test.go": TAGGED})
    settings = ProjectSettings(args=("-tags", "slow", "-short", "-run", "Tagged"))
    assert outcomes(run(replace(exercise, project=settings))) == {"TestTagged": "passed"}


def test_cargo_takes_the_suites_flags():
    files = files_of("cargo")
    files["ranges/Cargo.toml"] += b"[features]\nextra = []\n"
    files["ranges/tests/extra.rs"] = b'#[cfg(feature = "extra")]\n#[test]\nfn on() {}\n'
    exercise = exercise_of(files, ["ranges/tests/extra.rs"])
    result = run(replace(exercise, project=ProjectSettings(args=("--all-features",))))
    assert outcomes(result) == {"ranges/tests/extra.rs::on": "passed"}, result.output


@pytest.mark.parametrize(
    ("exact", "least", "installed"),
    [("", ["1.9", "1.21"], None), ("", ["1.21", "1.99.1"], "1.99"), ("1.22", ["1.99"], "1.22")],
)
def test_another_compiler_is_installed_only_if_the_project_needs_it(
    exact, least, installed, tmp_path
):
    environment, asked = BuildEnvironment(ToolchainResolver()), []
    environment.packages = lambda *packages, **_: asked.extend(packages) or tmp_path
    path = use_runtime(environment, GO, exact, least)["PATH"]
    assert asked == ([f"go-nocgo={installed}"] if installed else [])
    assert path.startswith(str(tmp_path)) == bool(installed)


@pytest.mark.parametrize(("name", "runtime"), [("go", "1.5"), ("go", "new"), ("maven", "1.8")])
def test_a_runtime_that_cannot_be_had_is_named(name, runtime):
    exercise = replace(exercise_of(files_of(name)), project=ProjectSettings(runtime=runtime))
    with pytest.raises(BrokenExerciseError, match=f"`runtime` is '{runtime}'. Name a"):
        run(exercise)


def test_a_release_of_the_project_among_its_packages_is_hidden_from_agents():
    files = files_of("cargo")
    manifest = files["ranges/Cargo.toml"].replace(b'"ranges"', b'"itoa"')
    manifest = manifest.replace(b'"1.0.0"', b'"9.0.0"').replace(
        b'itoa = "1"', b'released = { package = "itoa", version = "1" }'
    )
    test = b"#[test]\nfn both() { released::Buffer::new().format(itoa::clamp(9, 0, 5)); }\n"
    files |= {"ranges/Cargo.toml": manifest, "ranges/tests/clamp.rs": test}
    exercise = exercise_of(files, ["ranges/tests/clamp.rs"])
    runner = RUNNERS[exercise.runner](exercise, BuildEnvironment(ToolchainResolver()))
    [hidden] = runner.agent_environment().hidden
    assert hidden.parts[-2:] == ("itoa", "src")
    assert outcomes(run(exercise)) == {"ranges/tests/clamp.rs::both": "passed"}


def test_a_release_of_a_go_module_is_found_in_the_cache(tmp_path):
    own = [tmp_path / "a.com/!eggs@v1.0.0", tmp_path / "cache/download/a.com/!eggs/@v"]
    for folder in (*own, tmp_path / "a.com/ham@v1.0.0"):
        folder.mkdir(parents=True)
        (folder / "v1.0.0.zip").touch()
    assert list(released_copies(tmp_path, ["a.com/Eggs", "a.com/new"])) == own


def test_releases_of_a_crate_share_the_build_of_its_dependencies():
    def set_up(old, new):
        files = files_of("cargo")
        assert old in files["ranges/Cargo.toml"]
        files["ranges/Cargo.toml"] = files["ranges/Cargo.toml"].replace(old, new)
        task = exercise_of(files)
        return RUNNERS[task.runner](task, BuildEnvironment(ToolchainResolver())).setup

    first = set_up(b"", b"")
    assert set_up(b'version = "1.0.0"', b'version = "1.1.0"') == first
    assert set_up(b"[package]", b"[features]\nfast = []\n[package]") != first


NEEDS_A_CLASS = b"""<build><plugins><plugin>
<groupId>org.codehaus.mojo</groupId><artifactId>exec-maven-plugin</artifactId>
<version>3.1.0</version>
<executions><execution><phase>process-test-classes</phase><goals><goal>exec</goal></goals>
<configuration><executable>ls</executable><commandlineArgs>target/classes/sample</commandlineArgs>
</configuration></execution><execution><id>generate</id><phase>generate-test-sources</phase>
<goals><goal>exec</goal></goals><configuration><executable>ls</executable>
<commandlineArgs>src/test/proto/a.proto</commandlineArgs></configuration></execution></executions></plugin></plugins></build></project>"""


def test_maven_builds_what_plain_mvn_does():
    """Plugins that need the project's classes or schemas, and an expression for a deep stack."""
    files = {**files_of("maven"), "src/main/java/sample/Chain.java": LONG_CHAIN.encode()}
    files["src/test/proto/a.proto"] = b'syntax = "proto3";\n'
    files["pom.xml"] = files["pom.xml"].replace(b"</project>", NEEDS_A_CLASS)
    result = run(exercise_of(files))
    assert outcomes(result) == dict.fromkeys(SAMPLES["maven"]["tests"], "passed"), result.output
