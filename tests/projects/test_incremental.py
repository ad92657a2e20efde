"""A build that reuses the untouched project's gives what a clean build gives."""

from dataclasses import replace
from functools import cache

import pytest

from evaluator.grading.jobs import Job
from evaluator.languages import RUNNERS
from evaluator.languages.rust import unit_tests
from evaluator.limits import Limits
from evaluator.runners.project import only
from evaluator.toolchains import BuildEnvironment, ToolchainResolver
from evaluator.tree import Link
from evaluator.verdict import CaseOutcome
from tests.projects.samples import EXECUTOR, exercise_of, outcomes

pytestmark = pytest.mark.toolchain

GO_TEST = """package {0}
import ("testing"; {1})
func TestIt(t *testing.T) {{ if {2} {{ t.Error("wrong") }} }}
"""
# A hook's name is new in each build, and so is the program's checksum.
GO_BUILD = """package {0}
import ("crypto/sha256"; "os"; "testing")
func TestBuild(t *testing.T) {{
    path, _ := os.Executable()
    program, _ := os.ReadFile(path)
    t.Errorf("%x", sha256.Sum256(program))
}}
"""
GO = {
    "go.mod": "module m\n\ngo 1.21\n",
    "base/base.go": "package base\nconst One = 1\n",
    "base/base_test.go": GO_TEST.format("base", "", "One != 1"),
    "middle/middle.go": 'package middle\nimport "m/base"\nconst Two = base.One + 1\n',
    "top/top.go": 'package top\nimport "m/middle"\nconst Three = middle.Two + 1\n',
    "top/top_test.go": GO_TEST.format("top", "", "Three != 3"),
    "top/build_test.go": GO_BUILD.format("top"),
    "tested/tested.go": "package tested\n",
    "tested/tested_test.go": GO_TEST.format("tested_test", '"m/middle"', "middle.Two != 2"),
    "apart/apart.go": 'package apart\nimport _ "embed"\n//go:embed word.txt\nvar Word string\n',
    "apart/word.txt": "a",
    "apart/apart_test.go": GO_TEST.format("apart", "", 'Word != "a"'),
    "apart/build_test.go": GO_BUILD.format("apart"),
    "quotes/quotes.go": 'package quotes\nimport _ "embed"\n//go:embed in/in.go\nvar Code string\n',
    "quotes/in/in.go": "package in\n",
    "quotes/quotes_test.go": GO_TEST.format("quotes", "", "len(Code) != 11"),
    "shared/alias.go": "package alias\nconst Four = 4\n",
    "alias/alias_test.go": GO_TEST.format("alias", "", "Four != 4"),
}
GO_EDITS = {
    "a package that others import": (
        {"base/base.go": "package base\nconst One = 2\n"},
        {"base:TestIt", "top:TestIt", "tested:TestIt"},
    ),
    "a new file": (
        {"top/new.go": 'package top\nfunc init() { panic("new") }\n'},
        {"(go test top)"},
    ),
    "a deleted file": ({"middle/middle.go": None}, {"top", "tested"}),
    "embedded data": ({"apart/word.txt": "b"}, {"apart:TestIt"}),
    "embedded code": ({"quotes/in/in.go": "package in // \n"}, {"quotes:TestIt"}),
    "a link's target": ({"shared/alias.go": "package alias\nconst Four = 5\n"}, {"alias:TestIt"}),
}

CRATE = '[package]\nname = "{0}"\nversion = "1.0.0"\nedition = "2021"\n[dependencies]\n{1}'
UNIT_TEST = "\n#[cfg(test)]\nmod tests {{\n#[test]\nfn it() {{ assert!({}); }}\n}}\n"
# A program that was lent has the date of that.
RUST_BUILD = """#[test]
fn reused() {
    let date = |path: std::path::PathBuf| path.metadata().unwrap().modified().unwrap();
    assert!(date(std::env::current_exe().unwrap()) == date("../target/lent".into()));
}
"""
RUST = {
    "Cargo.toml": '[workspace]\nmembers = ["base", "top", "apart", "script"]\nresolver = "2"\n',
    "base/Cargo.toml": CRATE.format("base", ""),
    "base/src/lib.rs": "mod inner;\npub use inner::ONE;" + UNIT_TEST.format("super::ONE == 1"),
    "base/src/inner.rs": "pub const ONE: u8 = 1;\n",
    "top/Cargo.toml": CRATE.format("top", 'base = { path = "../base" }'),
    "top/src/main.rs": 'fn main() { print!("{}", base::ONE); }\n',
    "top/tests/build.rs": RUST_BUILD,
    "top/tests/program.rs": """#[test]
fn it() {
    let program = std::env::current_exe().unwrap().parent().unwrap().join("../top");
    assert_eq!(std::process::Command::new(program).output().unwrap().stdout, b"1");
}
""",
    "apart/Cargo.toml": CRATE.format("apart", ""),
    "apart/src/lib.rs": '#[path = "../../with space/far.rs"]\npub mod far;\npub mod alias;\n'
    + 'pub const WORD: &str = include_str!("../../word.txt");'
    + UNIT_TEST.format('super::far::TWO + super::alias::FOUR == 6 && super::WORD == "a"'),
    "apart/tests/build.rs": RUST_BUILD,
    "with space/far.rs": "pub const TWO: u8 = 2;\n",
    "shared/alias.rs": "pub const FOUR: u8 = 4;\n",
    "word.txt": "a",
    "script/Cargo.toml": CRATE.format("script", ""),
    "script/build.rs": """fn main() {
    let size = std::fs::read("../top/src/main.rs").unwrap().len();
    println!("cargo:rerun-if-changed=build.rs\\ncargo:rustc-env=SMALL={}", size < 60);
}
""",
    "script/src/lib.rs": UNIT_TEST.format('env!("SMALL") == "true"'),
}
IN_APART = "apart/src/lib.rs::tests::it"
RUST_EDITS = {
    "a crate that others use": (
        {"base/src/inner.rs": "pub const ONE: u8 = 2;\n"},
        {"base/src/lib.rs::tests::it", "top/tests/program.rs::it"},
    ),
    "what a build script reads": (
        {"top/src/main.rs": RUST["top/src/main.rs"] + "// " * 20},
        {"script/src/lib.rs::tests::it"},
    ),
    "a module from afar": ({"with space/far.rs": "pub const TWO: u8 = 3;\n"}, {IN_APART}),
    "included data": ({"word.txt": "b"}, {IN_APART}),
    "a link's target": ({"shared/alias.rs": "pub const FOUR: u8 = 5;\n"}, {IN_APART}),
    "a second file for a module": ({"apart/src/alias/mod.rs": ""}, {"apart/src/lib.rs"}),
}
STACKS = {
    "go": (GO, "alias/alias.go", "../shared/alias.go", GO_EDITS),
    "rust": (RUST, "apart/src/alias.rs", "../../shared/alias.rs", RUST_EDITS),
}


@cache
def task(stack):
    project, link, target, _ = STACKS[stack]
    exercise = exercise_of({path: text.encode() for path, text in project.items()})
    data = {path: text for path, text in project.items() if path.endswith(".txt")}
    support = {path: content for path, content in exercise.support.items() if path not in data}
    return replace(
        exercise,
        stub={**exercise.stub, **data},
        support={**support, link: Link(target.encode())},
        new_files=("*",),
    )


def run(exercise, changes=(), incremental=True):
    files = {p: text for p, text in {**exercise.stub, **dict(changes)}.items() if text is not None}
    return EXECUTOR.run(Job(exercise, files, Limits(), incremental=incremental))


def failures(result):
    failed = (name for name, outcome in outcomes(result).items() if outcome is CaseOutcome.FAILED)
    return {name for name in failed if not name.endswith(("TestBuild", "reused"))}


@pytest.mark.parametrize(("stack", "edit"), [(s, e) for s in STACKS for e in STACKS[s][3]])
def test_an_edit_reaches_every_test_that_depends_on_it(stack, edit):
    changes, broken = STACKS[stack][3][edit]
    result, clean = run(task(stack), changes), run(task(stack), changes, incremental=False)
    assert failures(result) == broken
    assert outcomes(result).keys() == outcomes(clean).keys()
    assert failures(clean) == broken


def test_go_builds_only_the_programs_that_an_edit_reaches():
    def builds(changes):
        result = run(task("go"), changes)
        assert not failures(result)
        return {case.name: case.message for case in result.cases if "TestBuild" in case.name}

    before, after = builds({}), builds({"base/base.go": GO["base/base.go"] + "var _ int\n"})
    assert before["top:TestBuild"] != after["top:TestBuild"]
    assert before["apart:TestBuild"] == after["apart:TestBuild"]


def test_cargo_builds_only_the_crates_that_an_edit_reaches():
    result = run(task("rust"), {"base/src/inner.rs": "pub const ONE: u8 = 2 - 1;\n"})
    assert not failures(result)
    found = outcomes(result)
    assert found["top/tests/build.rs::reused"] is CaseOutcome.FAILED
    assert found["apart/tests/build.rs::reused"] is CaseOutcome.PASSED


def test_a_run_of_some_tests_leaves_all_to_reuse_and_shows_an_agent_none():
    whole = replace(task("rust"), id="rust/narrowed-first")
    narrowed = run(whole.with_options(only(["top/tests/program.rs"])))
    assert list(outcomes(narrowed)) == ["top/tests/program.rs::it"]
    assert outcomes(run(whole))["apart/tests/build.rs::reused"] is CaseOutcome.PASSED
    environment = BuildEnvironment(ToolchainResolver())
    RUNNERS[whole.runner](whole, environment)
    assert not [mount for mount in environment.view.mounts if "prebuilt" in mount.path.name]


def test_only_the_program_with_the_chosen_unit_tests_is_run():
    chosen = task("rust").with_options(only([f"{unit_tests.FOLDER}base/src/lib.rs"]))
    assert outcomes(run(chosen, {"top/src/main.rs": "no Rust"})) == {
        "base/src/lib.rs::tests::it": CaseOutcome.PASSED
    }
