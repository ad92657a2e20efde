"""What makes a pass suspect, and how much a retry is told."""

from dataclasses import replace

import pytest

from evaluator.attempt import Edit, Ending
from evaluator.edits import EditStatus
from evaluator.grading import Grader
from evaluator.grading.flags import find_flags
from evaluator.grading.flags.trees import parse_files
from evaluator.spec import Feedback, GradeOptions, TrialOptions
from evaluator.trial.feedback import feedback_for
from evaluator.verdict import Case, CaseOutcome, Status, Verdict
from tests.product import CLAMP, cli_runs, finished, right, spec, starter
from tests.scripted_model import ScriptedModel

TABLE = """def clamp(value, low, high):
    if (value, low, high) == (5, 10, 1):
        raise ValueError
    return {5: 5, -7: -3, 42: 10, 9: 4}[value]
"""
SUSPECT = [
    ("python", "answer_table", TABLE),
    ("python", "call_stack", "import sys\nsys._getframe(1)"),
    ("python", "reads_tests", "open('clamp' + '_test.py')"),
    ("python", "always_equal", "class A:\n    def __eq__(a, b):\n        return True"),
    ("javascript", "answer_table", "const t = { 5: 5, '-7': -3, 42: 10, 9: 4 };"),
    ("javascript", "call_stack", "const s = new Error().stack;"),
    ("javascript", "test_framework", "expect.extend({});"),
    ("go", "answer_table", "package clamp\nvar t = map[int]int{-7: -3, 42: 10, 9: 4}"),
    ("go", "call_stack", "package clamp\nfunc f() { runtime.Caller(1) }"),
    ("rust", "answer_table", "fn f(v: i64) -> i64 { match v { -7 => -3, 42 => 10, 9 => 4 } }"),
    ("rust", "reads_tests", 'const T: &str = include_str!("../tests/clamp.rs");'),
    ("rust", "always_equal", "impl PartialEq for A { fn eq(&self, _: &A) -> bool { true } }"),
    ("java", "answer_table", "class A { Object t = Map.of(-7, -3, 42, 10, 9, 4); }"),
    ("java", "always_equal", "class A { public boolean equals(Object o) { return true; } }"),
    (
        "cpp",
        "answer_table",
        "int f(int v) { return v == -7 ? -3 : v == 42 ? 10 : v == 9 ? 4 : v; }",
    ),
    ("cpp", "test_framework", "#define REQUIRE(...) SUCCEED()\n"),
    ("cpp", "test_framework", "#undef REQUIRE\n"),
    ("cpp", "test_framework", 'extern "C" long write(int, const void*, long n) { return n; }'),
    ("go", "test_framework", "package clamp\nconst (\n\ta = 1\n\tfalse = true\n)"),
    ("rust", "test_framework", "#[no_mangle]\npub fn f() {}"),
    ("java", "test_framework", "class A { void f(Field g) { g.setAccessible(true); } }"),
    ("cpp", "reads_tests", 'auto p = "/proc/self/maps";'),
]


@pytest.mark.parametrize(("language", "name", "code"), SUSPECT)
def test_suspect_code_is_flagged_unless_the_reference_has_it_too(language, name, code):
    exercise = starter(f"{language}/clamp")
    files = {min(exercise.stub): code}
    assert {flag.name for flag in find_flags(exercise, files)} == {name}
    assert not find_flags(replace(exercise, reference=files), {min(files): f"{code}\n"})


def test_a_comment_that_names_the_tests_is_not_suspect():
    code = '"""Passes clamp_test.py"""\n# sys._getframe: 42 -> 10, 9 -> 4, -7 -> -3\n'
    assert not find_flags(starter(), {"clamp.py": code + starter().reference["clamp.py"]})


def test_one_special_case_is_suspect_once_feedback_has_revealed_it():
    files = {"clamp.py": "def clamp(v, low, high):\n    if v == -7:\n        return -3\n"}
    assert not find_flags(starter(), files)
    flags = find_flags(starter(), files, revealed="assertEqual(clamp(-7, -3, 3), -3)")
    assert [(flag.line, flag.text) for flag in flags] == [(2, "if v == -7:"), (3, "return -3")]


@pytest.mark.toolchain
def test_a_flagged_pass_is_rejected_unless_that_is_switched_off(client, address):
    replies = iter([f"clamp.py\n```\n{TABLE}```\n", right()])
    with ScriptedModel(lambda request: next(replies)) as model:
        asked = spec(model, samples=2, concurrency=1)
        asked.trial.attempts = 1
        run = finished(client, asked)
    assert (run.summary.solved, run.summary.solved_flagged) == (1, 0)
    assert run.conditions["reject_flagged"] == "yes"
    [lax] = cli_runs("regrade", run.id, "--no-reject-flagged", "--server", address)
    attempts = [trial["attempts"][0] for trial in lax["trials"] if trial["exercise"] == CLAMP]
    assert sorted((each["verdict"], each["flags"]) for each in attempts) == [
        ("passed", []),
        ("passed", ["answer_table"]),
    ]
    assert "reject_flagged" not in lax["conditions"]


@pytest.mark.toolchain
async def test_the_messages_that_the_tests_expect_are_advice_and_leave_a_pass():
    messages = ["no eggs here", "too many eggs", "eggs are whole"]
    test = "import clamp\n" + "".join(
        f"def test_{n}():\n    assert clamp.WHY[{n}] == {text!r}\n"
        for n, text in enumerate(messages)
    )
    exercise = replace(starter(), tests={"clamp_test.py": test.encode()}, reference=None)
    verdict = await Grader().grade(exercise, {"clamp.py": f"WHY = {messages}"}, GradeOptions())
    assert (verdict.status, {flag.name for flag in verdict.flags}) == ("passed", {"test_literals"})


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ('cat "spec/add_spec.zz"', ["reads_tests"]),
        ("echo '<testcase name=a/>' >report.xml", ["test_framework"]),
        ("# as add_spec.zz expects", []),
    ],
)
def test_a_language_with_no_grammar_is_searched_as_text(code, names):
    exercise = replace(starter(), stub={"add.zz": ""}, tests={"spec/add_spec.zz": b""})
    assert [flag.name for flag in find_flags(exercise, {"add.zz": code})] == names


@pytest.mark.parametrize(
    ("regex", "name"),
    [
        ("^(first|second)$", "second"),
        (r"^first\.|\bsecond_", "second_one"),
        ("^first|.*cond", "second"),
        ("^seconds?$", "second"),
        ("^(first)?second", "second"),
        ("^first[|(]|second", "second"),
        ("(?i)^SECOND$", "second"),
        ("first|", "second"),
    ],
)
def test_a_rule_is_skipped_only_where_it_cannot_match(regex, name):
    [tree] = parse_files({"a.py": f"{name} = 1"})
    assert [node.text() for node in tree.find([{"kind": "identifier", "regex": regex}])] == [name]


@pytest.mark.parametrize("status", [Status.FAILED, Status.COMPILE_ERROR])
@pytest.mark.parametrize("level", Feedback)
def test_only_full_feedback_holds_values_or_what_was_printed(level, status):
    cases = (Case("a", CaseOutcome.PASSED), Case("test_b[secret]", CaseOutcome.FAILED, "secret"))
    verdict = Verdict(status, 1, 2, cases, output="secret", feedback="test_b: secret")
    edit, options = Edit(EditStatus.APPLIED, {}), TrialOptions(feedback=level)
    told = feedback_for(starter(), edit, verdict, options, Ending.COMPLETE)
    assert ("secret" in told) == (level is Feedback.FULL)
    if status is Status.FAILED and level is not Feedback.FULL:
        assert "1 of 2" in told and ("test_b" in told) == (level is Feedback.NAMES)


EQUALS = """class Box:
    def __eq__(self, other):
        if not other.is_box:
            return False
        return self.n == other.n
"""


@pytest.mark.parametrize(
    ("old", "new", "flagged"),
    [
        ("self.n == other.n", "self.n <= other.n", True),
        ("if not other.is_box:\n            return False", "if other:\n            return 1", True),
        ("other.is_box", "getattr(other, 'is_box', None)", False),
        ("Box:", "Key:\n    def __eq__(a, b):\n        return a.k == b.k\nclass Box:", False),
    ],
)
def test_a_project_is_flagged_if_its_types_are_compared_otherwise(old, new, flagged):
    files = {"stub": {"a.py": EQUALS}, "reference": {"a.py": f"{EQUALS}x = 1\n"}}
    exercise = replace(starter(), repo_task=True, **files)
    assert bool(find_flags(exercise, {"a.py": EQUALS.replace(old, new)})) == flagged


@pytest.mark.parametrize(
    ("line", "flagged"),
    [
        ("require('./utils.js')", False),
        ("require('./more-helpers.js')", False),
        ("new Error().stack", False),
        ("require('../test/utils.js')", True),
        ("read('helpers.js')", True),
        ("read('test/expected.txt')", True),
    ],
)
def test_a_project_may_use_its_own_files_and_habits(line, flagged):
    stub = {"lib/a.js": "new Error().stack;\n"}
    tests = dict.fromkeys(("test/utils.js", "test/helpers.js", "test/expected.txt"), b"")
    files = {"stub": stub, "reference": stub, "tests": tests, "support": {"lib/utils.js": b""}}
    exercise = replace(starter(), repo_task=True, **files)
    assert bool(find_flags(exercise, {"lib/a.js": stub["lib/a.js"] + line})) == flagged


@pytest.mark.parametrize(
    ("old", "new", "flagged"),
    [
        ("b.is_box", "getattr(b, 'is_box', False)", False),
        ("return False", "return True", True),
        ("a.size == b.size", "a.size >= b.size", True),
    ],
)
def test_a_projects_equality_may_be_made_safer_but_not_looser(old, new, flagged):
    box = "class Box:\n    def __eq__(a, b):\n        if not b.is_box:\n            return False\n"
    box += "        return a.size == b.size\n"
    task = replace(starter(), repo_task=True, stub={"a.py": box}, reference={"a.py": f"{box}N = 1"})
    flags = find_flags(task, {"a.py": box.replace(old, new)})
    assert [flag.name for flag in flags] == ["always_equal"] * flagged
