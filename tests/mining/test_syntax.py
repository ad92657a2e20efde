"""Faults and signatures in each language, with no test run."""

import pytest

from evaluator.exercise import Exercise
from evaluator.grading.own_tests import OwnTests
from evaluator.mining.instructions import interface, new_tests, symptoms
from evaluator.mining.mutations import mutations
from evaluator.mining.signatures import definitions
from evaluator.suites.patches import write_patch
from evaluator.verdict import Case, CaseOutcome

BODY = '{\n log("é");\n if (ok) { go(); }\n if (a < b) { go(); }\n return a - b;\n}\n'
BARE = BODY.replace("(ok)", "ok").replace("(a < b)", "a < b")
FUNCTIONS = {
    "a.py": 'def f():\n log("é")\n if ok: go()\n if a < b: go()\n return a - b\n',
    "a.js": f"function f() {BODY}",
    "a.ts": f"function f(): number {BODY}",
    "a.java": f"class A {{ int f() {BODY}}}",
    "a.go": f"package a\nfunc f() int {BARE.replace(';', '')}",
    "a.rs": f"fn f() -> i32 {BARE}",
}


@pytest.mark.parametrize("path", FUNCTIONS)
def test_each_kind_of_fault_is_planted(path):
    source = FUNCTIONS[path]
    [logging] = [line for line in source.splitlines(keepends=True) if "log" in line]
    assert {(each.kind, each.text) for each in mutations(path, source, 0)} == {
        ("condition", source.replace("ok", "not ok" if path == "a.py" else "!ok")),
        ("condition", source.replace("a < b", "a >= b")),
        ("boundary", source.replace("a < b", "a <= b")),
        ("operand", source.replace("a - b", "a + b")),
        ("operand", source.replace("a - b", "b - a")),
        ("statement", source.replace(logging, "")),
    }


def test_the_seed_decides_the_order_and_a_fault_keeps_its_identity_when_lines_move():
    def identities(source, seed):
        return [each.identity for each in mutations("a.py", source, seed)]

    source = FUNCTIONS["a.py"]
    assert identities(source, 1) == identities(f"import os\n{source}", 1) != identities(source, 2)


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        (
            "a.py",
            "MOST: int = 3\nclass A(B):\n  def __init__(self, n=1):\n    # Secret\n    x = 1\n",
            [("MOST", "MOST: int"), ("A", "class A(B)"), ("A", "def __init__(self, n=1)")],
        ),
        (
            "a.js",
            "res.send = function (body) { secret() }\nconst f = (a) => secret\n",
            [("send", "res.send = function (body)"), ("f", "f = (a)")],
        ),
        (
            "a.ts",
            "export function f(\n  a: string,\n): number { return 1 }\ninterface O { n?: number }",
            [("f", "function f(a: string): number"), ("O", "interface O"), ("n", "n?: number")],
        ),
        (
            "a.go",
            "package a\ntype T struct {\n N int\n}\nfunc (t *T) F() error { return nil }\n",
            [("T", "T struct"), ("N", "N int"), ("F", "func (t *T) F() error")],
        ),
        (
            "a.rs",
            "enum E { A(u8) }\nimpl E { pub fn f(&self) -> u8 { 1 } }",
            [("E", "enum E"), ("A", "A(u8)"), ("E", "impl E"), ("f", "pub fn f(&self) -> u8")],
        ),
        (
            "a.c",
            "#define MOST 3\nchar *name(int a) { return 0; }\ntypedef struct { int n; } box;",
            [
                ("MOST", "#define MOST"),
                ("name", "char *name(int a)"),
                ("box", "typedef struct box"),
                ("n", "int n"),
            ],
        ),
        (
            "a.php",
            "<?php class A { public function __construct(int $a) { secret(); } }",
            [("A", "class A"), ("A", "public function __construct(int $a)")],
        ),
        (
            "a.kt",
            "data class A(val n: Int)\npublic fun <T> List<T>.up(by: () -> Int): Int = secret()\n",
            [
                ("A", "data class A(val n: Int)"),
                ("up", "public fun <T> List<T>.up(by: () -> Int): Int"),
            ],
        ),
        ("a.rb", "  def self.full?(n)\n    secret\n  end\n", [("full", "def self.full?(n)")]),
        (
            "A.java",
            "class A { static final int MOST = SECRET; int f(int a) { return 1; } }",
            [("A", "class A"), ("MOST", "static final int MOST"), ("f", "int f(int a)")],
        ),
    ],
)
def test_a_signature_has_no_body_and_no_value(path, source, expected):
    assert [(each.name, each.signature) for each in definitions(path, source)] == expected


@pytest.mark.parametrize(
    "message",
    [
        "test_a.py:3: in test_a\n    check()\nlib/core.py:9: in secret\n    secret()\nE  Boom",
        "…/site-packages/core/a.py:9: in secret\n    secret()\n    ^^^^^^^^\nE  Boom",
        "Boom\n    at secret (lib/core.js:9:1)\n    at next (node:internal/x:1:1)",
        "thread 'a' panicked at src/core.rs:9:1:\nBoom\nstack backtrace:\n 0: secret",
        "panic: Boom\n\ngoroutine … [running]:\nlib.secret()\n\tlib/core.go:9",
    ],
)
def test_a_symptom_does_not_name_the_place(message):
    paths = [f"lib/core.{suffix}" for suffix in ("py", "js", "rs", "go")]
    failure = Case("test_a", CaseOutcome.FAILED, f"test/index.js:4:\n    statement()\n{message}")
    text = symptoms([failure], [*paths, "index.js"], ["test/index.js"])
    assert "statement()" in text
    assert "test_a" in text
    assert "Boom" in text
    assert "core" not in text
    assert "secret" not in text


def test_symptoms_are_of_different_tests_before_other_parameters_of_one():
    names = ["test_a[1]", "test_a[2]", "test_a[3]", "test_b[1]"]
    text = symptoms([Case(name, CaseOutcome.FAILED, "Boom") for name in names], ["a.py"], [])
    assert [line for line in text.splitlines() if line in names] == [names[0], names[3], names[1]]


@pytest.mark.parametrize(
    ("line", "counted", "shown"),
    [
        ("def test_up(n, to):", "tests/test_a.py::test_up[1.5-2]", "test_up"),
        ("func TestUp(t *testing.T) {", "a/b:TestUp/1.5_to_2", "TestUp"),
        ("fn rounds_up() {", "src/lib.rs::tests::rounds_up", "rounds_up"),
        ("void roundsUp(int n) {", "a.RoundTest.roundsUp(int)[2]", "roundsUp"),
        ("it('goes up', () => {", "test/a.js: round() goes up", "round() goes up"),
        ("it(`${n} gives ${to}`, () => {", "test/a.js: round() 1.5 gives 2", None),
        ("def test_left_out():", "tests/test_a.py::test_older", None),
    ],
)
def test_a_new_test_is_named_without_its_file_or_its_parameters(line, counted, shown):
    text = new_tests(OwnTests.of({}, {"test": line.encode()}).new_names([counted]))
    assert text.splitlines()[3:-1] == ([shown] if shown else [])


def test_a_condition_in_c_is_reversed_inside_its_brackets():
    found = mutations("a.c", "int f(int *p) {\n  if (!p) return 0;\n  return *p;\n}\n", 0)
    assert [each.text.split("\n")[1] for each in found if each.kind == "condition"] == [
        "  if (p) return 0;"
    ]


def test_what_a_file_only_imports_is_no_name_or_text_that_the_tests_need():
    source = "'use strict'\nvar { parse } = require('content-type')\nvar NAME = 'plain words'\n"
    task = Exercise("javascript/a", "jest", "", {"a.js": ""}, {}, reference={"a.js": source})
    told = interface(task, write_patch({}, {"t.js": source.encode()}))
    assert "NAME" in told
    assert "plain words" in told
    assert not any(each in told for each in ("parse", "strict", "content-type"))
