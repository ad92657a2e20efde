"""Nothing that a solver sees holds the answer, and a task's own tests count."""

import json

import pytest

from evaluator.grading.own_tests import OwnTests
from evaluator.mining.copies import built_from, new_code, unspoilt, without_code
from evaluator.tree import Link
from tests.mining.repositories import (
    CORE,
    ROUNDED_UP,
    TEST,
    commit,
    crates,
    findings_of,
    round_up,
    status_of,
    task_of,
)

pytestmark = pytest.mark.toolchain

INDEX = "exports.count = function (items) {\n  return Math.ceil(items / 12) + 0;\n};\n"
NODE = {
    "package.json": json.dumps({"name": "crates", "scripts": {"test": "node --test"}}),
    "index.js": INDEX,
    "test/index.js": "const { test } = require('node:test'), assert = require('node:assert');\n"
    "test('rounds up', () => assert.equal(require('../index.js').count(13), 2));\n",
}


def showing(exercise, text):
    files = exercise.visible_files(exercise.stub)
    return [path for path, data in files.items() if text.encode() in data]


async def test_a_planted_bug_has_no_sound_copy_in_any_folder(tmp_path):
    copies = {
        "dist/crates.js": f"// built\n{INDEX}",
        "public/bundle.js": f"// built\n{INDEX}",
        "dist/crates.min.js": "exports.count=function(t){return Math.ceil(t/12)+0};",
        "dist/crates.js.map": json.dumps({"sourcesContent": [INDEX]}),
        "docs/how.md": f"It works so:\n\n```js\n{INDEX}```\n",
    }
    commit(tmp_path / "repo", "Start", {**NODE, **copies, "README.md": "Call `count`.\n"})
    findings = await findings_of(tmp_path / "repo", tmp_path / "suite", kind="bugs", limit=1)
    exercise = await task_of(tmp_path / "repo", tmp_path / "suite", kind="bugs")
    assert showing(exercise, "Math.ceil") == ["index.js"]
    assert "README.md" in exercise.support
    assert {path for path, _ in findings[-1].omissions} == copies.keys()
    loading = {"index.js": "module.exports = require('./dist/crates.js');\n"}
    assert await status_of(exercise, loading) != "passed"


async def test_no_bug_is_planted_where_the_tests_need_a_sound_copy(tmp_path):
    test = NODE["test/index.js"].replace("../index", "../dist/crates")
    commit(tmp_path / "repo", "Start", {**NODE, "dist/crates.js": INDEX, "test/dist.js": test})
    findings = await findings_of(tmp_path / "repo", tmp_path / "suite", kind="bugs")
    assert not any(each.exercise for each in findings)
    assert any("The tests need dist/crates.js" in each.reason for each in findings)


async def test_a_link_to_the_source_has_the_bug_too(tmp_path):
    (repo := tmp_path / "repo").mkdir()
    (repo / "alias.py").symlink_to(CORE)
    test = "import alias\n\ndef test_alias():\n    assert alias.count(24) == 2\n"
    crates(repo, {**ROUNDED_UP, "tests/test_alias.py": test})
    exercise = await task_of(repo, tmp_path / "suite", kind="bugs")
    assert (exercise.support["alias.py"], exercise.left_out) == (Link(CORE.encode()), ())
    assert not showing(exercise, ROUNDED_UP[CORE])


async def test_a_test_of_a_converted_file_counts(tmp_path):
    test = "def test_crlf():\n    assert open('tests/a.http', 'rb').read() == b'GET\\r\\n'\n"
    files = {".gitattributes": "*.http eol=crlf\n", "tests/a.http": "GET\n"}
    crates(tmp_path / "repo", {**files, "tests/test_http.py": test})
    round_up(tmp_path / "repo")
    assert (await task_of(tmp_path / "repo", tmp_path / "suite")).left_out == ()


async def test_source_and_tests_that_are_named_like_build_files_are_what_they_are(tmp_path):
    def project(port):
        return {
            "src/db.config.js": f"exports.port = () => {port};\n",
            "test/db.config.spec.js": NODE["test/index.js"].splitlines()[0]
            + f"\ntest('port', () => assert.equal(require('../src/db.config').port(), {port}));\n",
        }

    commit(tmp_path / "repo", "Start", {**NODE, **project(1)})
    commit(tmp_path / "repo", "Use the usual port", project(5432))
    exercise = await task_of(tmp_path / "repo", tmp_path / "suite")
    assert list(exercise.stub) == ["src/db.config.js"]
    assert not showing(exercise, "5432")
    assert "5432" not in exercise.instructions


async def test_a_commit_is_quoted_neither_by_its_message_nor_by_a_file_that_came_before(tmp_path):
    crates(tmp_path / "repo", {"notes/plan.txt": f"To do:\n\n{ROUNDED_UP[CORE]}"})
    round_up(
        tmp_path / "repo", message="Round crates up\n\nThat is `(n+11)//12`, as count(13) shows."
    )
    exercise = await task_of(tmp_path / "repo", tmp_path / "suite")
    assert exercise.instructions.startswith("Round crates up\n\nThat is `[…]`, as count(13) shows.")
    assert not showing(exercise, "+ 11")


@pytest.mark.parametrize("unable", ["raise OSError('no database')", "pytest.skip('no database')"])
async def test_a_commit_whose_own_test_cannot_run_makes_no_task(tmp_path, unable):
    """Only the import tells before from after."""
    crates(tmp_path / "repo")
    test = "import pytest\nfrom crates.core import GUARD\n\n"
    files = {
        CORE: "GUARD = True\n" + ROUNDED_UP[CORE],
        TEST: test + ROUNDED_UP[TEST].replace("assert core.count(13) == 2", unable),
    }
    round_up(tmp_path / "repo", files)
    finding, _ = await findings_of(tmp_path / "repo", tmp_path / "suite")
    assert finding.reason.startswith(
        f"Its own tests fail or are skipped here: {TEST}::test_one_over"
    )


@pytest.mark.parametrize(
    ("old", "new", "test"),
    [
        ("func TestA(t *T) {\n}\n", "func (s *Suite) TestB() {\n}\n", "auth: TestSuite/TestB"),
        ("it('a', () => {\n})\n", "it('does b', async () => {\n})\n", "t.js: parser does b"),
        ("void a() {\n}\n", "@Test void b() {\n}\n", "com.x.ParserTest.b"),
        ("fun a() {\n}\n", "@Test fun `does b`() {\n}\n", "com.x.ParserTest.does b()"),
        ("#[test]\nfn a() {}\n", "#[test]\nfn b() {}\n", "tests::b"),
    ],
)
def test_a_new_test_is_known_by_its_name_in_each_stack(old, new, test):
    own = OwnTests.of({"t": old.encode()}, {"t": (old + new).encode()})
    assert own.lacking({"a", "TestA"}, {test, "other"}, set()) == {test}
    assert not own.lacking({test}, {"a", "TestA", "t.js: a"}, set())


def test_a_changed_test_must_count_only_if_no_other_of_the_commit_does():
    old = "def test_a():\n    assert 1\ndef test_b():\n    assert 1\ndef test_c():\n    assert 1\n"
    own = OwnTests.of({"t.py": old.encode()}, {"t.py": old.replace("1", "2", 2).encode()})
    assert not own.lacking({"t.py::test_a"}, {"t.py::test_b"}, set())
    assert own.lacking({"t.py::test_c"}, {"t.py::test_b[1]"}, set()) == {"t.py::test_b[1]"}


def test_a_like_function_is_no_copy_and_a_librarys_bundle_is_not_ours():
    faulty = INDEX.replace("/ 12", "* 12")
    files = {
        "like.js": b"exports.pages = function (rows) {\n  return Math.ceil(rows / 50);\n};\n",
        "dist/other.js": b"function each(t){return t.length}",
    }
    assert unspoilt("index.js", INDEX, faulty, files) == []
    assert built_from("index.js", INDEX, files, {"dist/other.js": b""}) == []


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.py", "# Gives the `(crate, count)` pairs left over.\nx = f(a, b) + g(c)"),
        ("a.py", '"""Gives the `(crate, count)` pairs left over."""\nx = f(a, b) + g(c)'),
        ("a.js", "/** Gives the `(crate, count)` pairs left over. */\nx = f(a, b) + g(c)"),
    ],
)
def test_prose_that_a_comment_repeats_stays_in_a_message(path, source):
    code, message = new_code({path: source}, []), "Gives the (crate, count) pairs left over"
    assert without_code(f"{message}: x = f(a, b) + g(c)", code) == f"{message}: […]"
