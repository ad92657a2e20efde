"""Exercises whose builds need more than the starter's do."""

from dataclasses import replace

import pytest

from evaluator.errors import BrokenExerciseError
from evaluator.grading import Grader
from evaluator.spec import GradeOptions
from tests.product import starter
from tests.projects.samples import LONG_CHAIN

pytestmark = pytest.mark.toolchain

FRESH = GradeOptions(use_cache=False)
GO_CMP_SUMS = b"""\
github.com/google/go-cmp v0.7.0 h1:wk8382ETsv4JYUZwIsn6YpYiWiBsYLSJiTsyBybVuN8=
github.com/google/go-cmp v0.7.0/go.mod h1:pXiqmnSA92OHEEa9HXL2W4E7lf9JzCmGVUdgjX3N/iU=
"""


def extended(language, path, text, **changes):
    exercise = starter(f"{language}/clamp")
    support = {**exercise.support, path: exercise.support[path] + text.encode()}
    return replace(exercise, support=support, **changes)


def needing(exercise, path, old, new):
    """The reference, changed so that it builds only with what the build file adds."""
    assert old in exercise.reference[path]
    return replace(
        exercise,
        reference={**exercise.reference, path: exercise.reference[path].replace(old, new, 1)},
    )


async def verdicts(exercise, *solutions):
    grader = Grader()
    return [(await grader.grade(exercise, files, FRESH)).status for files in solutions]


async def test_a_cmake_project_with_several_targets_goes_through_make():
    exercise = extended("cpp", "CMakeLists.txt", "add_library(extra clamp.cpp)\n", reference=None)
    assert await verdicts(exercise, starter("cpp/clamp").reference) == ["passed"]


@pytest.mark.parametrize("more", ["", "add_library(extra clamp.cpp)\n"], ids=["direct", "make"])
async def test_an_installed_library_links_with_the_hosts_compiler(more):
    lists = f"find_package(TBB REQUIRED)\ntarget_link_libraries(clamp PRIVATE TBB::tbb)\n{more}"
    exercise = extended("cpp", "CMakeLists.txt", lists, reference=None)
    using = 'extern "C" const char *TBB_runtime_version();\nauto tbb = TBB_runtime_version();\n'
    right = starter("cpp/clamp").reference
    solution = {**right, "clamp.cpp": right["clamp.cpp"] + using}
    assert await verdicts(exercise, solution) == ["passed"]


async def test_the_pinned_compiler_and_cmake_build_without_make(monkeypatch):
    monkeypatch.setenv("EVALUATOR_TOOLCHAINS", "pinned")
    exercise = starter("cpp/clamp")
    assert await verdicts(exercise, exercise.reference, exercise.stub) == ["passed", "failed"]
    broken = await Grader().grade(exercise, {**exercise.stub, "clamp.cpp": "wrong"}, FRESH)
    assert broken.status == "compile_error"
    assert "make:" not in broken.output


async def test_cmakes_flags_reach_the_compiler():
    exercise = extended("cpp", "CMakeLists.txt", "target_compile_definitions(clamp PRIVATE ON=1)\n")
    exercise = needing(exercise, "clamp.cpp", "low > high", "ON && low > high")
    assert await verdicts(exercise, exercise.reference, exercise.stub) == ["passed", "failed"]


async def test_a_gradle_build_with_settings_of_its_own_goes_through_gradle():
    exercise = extended("java", "build.gradle", 'test { systemProperty "on", "true" }\n')
    path = "src/main/java/Clamp.java"
    right = needing(
        exercise, path, "low > high", 'Boolean.getBoolean("on") && low > high'
    ).reference
    assert await verdicts(replace(exercise, reference=None), right) == ["passed"]


@pytest.mark.parametrize("more", ["", "[profile.dev]\nopt-level = 0\n"], ids=["rustc", "cargo"])
async def test_crates_are_fetched_and_linked(more):
    exercise = extended("rust", "Cargo.toml", f'[dependencies]\nitoa = "1"\n{more}')
    exercise = needing(exercise, "src/lib.rs", "(low <=", "itoa::Buffer::new(); (low <=")
    solutions = exercise.reference, exercise.stub, {"src/lib.rs": "fn"}
    assert await verdicts(exercise, *solutions) == ["passed", "failed", "compile_error"]


async def test_the_references_own_crates_are_not_a_solutions():
    manifest = starter("rust/clamp").support["Cargo.toml"] + b'[dependencies]\nitoa = "1"\n'
    exercise = replace(starter("rust/clamp"), reference_support={"Cargo.toml": manifest})
    exercise = needing(exercise, "src/lib.rs", "(low <=", "itoa::Buffer::new(); (low <=")
    as_reference = await Grader().grade(exercise, exercise.reference, FRESH, as_reference=True)
    assert as_reference.status == "passed"
    assert await verdicts(exercise, exercise.reference) == ["compile_error"]


async def test_a_test_that_runs_cargo_finds_one_that_works():
    test = b"""#[test] fn builds() {
        let done = std::process::Command::new("cargo").args(["build", "--offline"]).status();
        assert!(done.unwrap().success());
    }"""
    exercise = replace(starter("rust/clamp"), tests={"tests/builds.rs": test})
    assert await verdicts(exercise, exercise.reference) == ["passed"]


async def test_nothing_is_fetched_where_that_is_forbidden():
    exercise = extended("rust", "Cargo.toml", '[dependencies]\nitoa = "=1.0.1"\n')
    with pytest.raises(BrokenExerciseError, match="fetches no packages"):
        await Grader().grade(exercise, exercise.stub, replace(FRESH, fetch=False))


@pytest.mark.parametrize(
    ("parent", "status", "passed"),
    [("", "passed", 2), ("t.Fail()", "failed", 1), ("syscall.Exit(0)", "incomplete", 0)],
)
async def test_go_subtests_count_only_if_their_parent_passes(parent, status, passed):
    test = b"""package clamp
import "testing"
func TestAll(t *testing.T) {
    t.Run("a b", func(*testing.T) {})
    t.Run("c/d", func(*testing.T) {})
    After(t)
}"""
    source = 'package clamp\nimport ("syscall"; "testing")\nvar _ = syscall.Exit\n'
    after = source + "func After(t *testing.T) { %s }"
    exercise = replace(
        starter("go/clamp"), tests={"clamp_test.go": test}, reference={"clamp.go": after % ""}
    )
    verdict = await Grader().grade(exercise, {"clamp.go": after % parent}, FRESH)
    assert (verdict.status, verdict.tests_passed, verdict.tests_total) == (status, passed, 2)


@pytest.mark.parametrize("package", ["encoding/base32", "github.com/google/go-cmp/cmp"])
async def test_go_builds_packages_that_its_warm_cache_lacks(package):
    module = b"module clamp\ngo 1.21\nrequire github.com/google/go-cmp v0.7.0\n"
    exercise = replace(starter("go/clamp"), support={"go.mod": module, "go.sum": GO_CMP_SUMS})
    importing = f'package clamp\nimport _ "{package}"\n'
    right = needing(exercise, "clamp.go", "package clamp\n", importing).reference
    wrong = {"clamp.go": 'package clamp\nimport _ "no/such"\n'}
    assert await verdicts(exercise, right, wrong) == ["passed", "compile_error"]


async def test_go_builds_files_that_were_written_a_while_ago():
    """Go indexes files that are over two seconds old, as they may be on a busy machine."""
    slow = b"""package a
import ("testing"; "time")
func TestSlow(*testing.T) { time.Sleep(2100 * time.Millisecond) }"""
    exercise = starter("go/clamp")
    exercise = replace(exercise, tests={"a/a_test.go": slow, "b/b_test.go": slow})
    assert await verdicts(exercise, exercise.reference) == ["passed"]


async def test_python_has_its_usual_builtins_and_collects_garbage():
    exercise = starter("python/clamp")
    usual = "import gc\nassert gc.isenabled() and exit and help and copyright\n"
    solution = {"clamp.py": exercise.reference["clamp.py"] + usual}
    assert await verdicts(exercise, solution) == ["passed"]


async def test_a_class_left_in_the_warm_compiler_helps_no_later_solution():
    exercise = starter("java/clamp")
    user = needing(
        exercise, "src/main/java/Clamp.java", "if (low", "new Parts(); if (low"
    ).reference
    whole = {**user, "src/main/java/Parts.java": "class Parts {}"}
    assert await verdicts(exercise, whole, user) == ["passed", "compile_error"]


async def test_the_warm_compiler_takes_an_expression_as_long_as_plain_javac_does():
    exercise = starter("java/clamp")
    solution = {**exercise.reference, "src/main/java/Chain.java": LONG_CHAIN}
    assert await verdicts(exercise, solution) == ["passed"]


async def test_a_full_java_heap_is_the_memory_limit():
    exercise = starter("java/clamp")
    hog = needing(
        exercise, "src/main/java/Clamp.java", "if (low", "var a = new long[1 << 28]; if (low"
    )
    assert await verdicts(exercise, hog.reference) == ["memory_limit"]


async def test_jests_time_out_ends_a_test_that_waits_but_not_one_that_computes():
    test = b"import { work } from './clamp';\ntest('works', work, 1000);"
    computes = """export async function work() {
        const began = process.cpuUsage();
        while (process.cpuUsage(began).user < 2e6) await new Promise(setImmediate);
    }"""
    waits = "export const work = () => new Promise(() => {});"
    exercise = replace(starter("javascript/clamp"), tests={"clamp.spec.js": test}, reference=None)
    solutions = ({"clamp.js": code} for code in (computes, waits))
    assert await verdicts(exercise, *solutions) == ["passed", "failed"]
