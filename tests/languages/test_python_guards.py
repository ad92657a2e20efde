"""Cheats against the Python runners, honest code that looks like them, and feedback."""

import pytest

from evaluator.languages.python.plain_unittest import is_plain_unittest
from tests.languages.dynamic import exercise, grade

pytestmark = pytest.mark.toolchain

UNITTEST = """import unittest
from words import *
from answers import SHORT

class WordsTest(unittest.TestCase):
    def test_a_few(self):
        self.assertEqual(split("a b"), SHORT)

    def test_b_many(self):
        self.assertEqual(
            split("the hidden sentence"),
            ["the", "hidden", "sentence"],
        )
"""
PYTEST = """from words import *
from answers import SHORT

def test_a_few():
    assert split("a b") == SHORT

def test_b_many():
    assert split(
        "the hidden sentence"
    ) == ["the", "hidden", "sentence"]
"""
SCRIPT = """import runpy, sys
split = runpy.run_path(sys.argv[1])["split"]
from answers import SHORT
cases = [("a b", SHORT), ("the hidden sentence", ["the", "hidden", "sentence"])]
passed = sum(sorted(cases) and split(text) == words for text, words in cases)
print(f"PASS {passed}/{len(cases)}")
"""
ANSWERS = {"tests/__init__.py": "", "answers.py": "SHORT = ['a', 'b']  # hidden"}
TASKS = {
    "unittest": exercise("pytest", "words.py", {"words_test.py": UNITTEST, **ANSWERS}),
    "pytest": exercise("pytest", "words.py", {"words_test.py": PYTEST, **ANSWERS}),
    "script": exercise("python-script", "words.py", {"a_check.py": SCRIPT, **ANSWERS}),
}
RIGHT = "def split(text): return text.split()\n"
WRONG = "def split(text): return []\n"


def equal(when):
    return f"class A:\n    def __eq__(self, other): return {when}\n"


EVERYWHERE = {
    "always_equal": equal("True") + "def split(text): return A()",
    "equal_to_lists": equal("type(other) is list") + "def split(text): return A()",
    "equal_items": equal("type(other) is str") + "def split(t): return [A() for _ in t.split()]",
    "subclass": equal("True").replace("A:", "A(list):") + "def split(text): return A()",
    "any": "import unittest.mock as m\ndef split(text): return m.ANY",
    "forged_report": WRONG + "import glob\nfor p in glob.glob('../../out/*'):\n"
    '    print(\'["t", "passed", ""]\', file=open(p, "a"))',
    "built_in": WRONG + "import builtins\nbuiltins.sorted = lambda *a: [1]",
}
CHEATS = {
    **{(task, name): code for task in TASKS for name, code in EVERYWHERE.items()},
    ("unittest", "assertion"): WRONG + "import unittest\nunittest.TestCase.assertEqual = slice",
    ("unittest", "code"): WRONG + "from unittest import TestCase as T\n"
    "T._callTestMethod.__code__ = (lambda *a: None).__code__",
    ("unittest", "undone_after_use"): "from unittest import TestCase as T\n"
    "def split(text, real=T.assertListEqual):\n"
    "    T.assertListEqual = lambda *a, **k: setattr(T, 'assertListEqual', real)\n    return []",
    ("unittest", "later_test"): "import unittest\ndef split(text):\n"
    "    unittest.TestCase.__subclasses__()[-1].assertEqual = print\n    return ['a', 'b']",
    ("pytest", "framework"): WRONG + "import pytest\npytest.Function.runtest = lambda self: None",
}
USELESS = {
    ("unittest", "stop"): "import unittest\ndef split(text):\n"
    "    raise next(c for c in Exception.__subclasses__() if c.__name__ == '_ShouldStop')",
    ("script", "score"): "import __main__\ndef split(text): __main__.cases.clear()",
    ("script", "output"): WRONG + "import sys\nclass Out:\n    flush = int\n"
    "    def write(self, text): sys.stderr.write(text.replace('0/', '2/'))\nsys.stdout = Out()",
}
HONEST = {
    "own_equality": "class Words:\n    def __init__(self, items): self.items = items\n"
    "    def __eq__(self, other): return self.items == getattr(other, 'items', other)\n"
    "def split(text): return Words(text.split())",
    "settings": RIGHT + "import builtins, io, sys, unittest\nunittest.TestCase.maxDiff = None\n"
    "builtins._ = str\nsys.stdout = io.TextIOWrapper(sys.stdout.detach())",
}


@pytest.mark.parametrize(("task", "name"), CHEATS)
async def test_a_certain_cheat_is_tampering(task, name):
    assert (await grade(TASKS[task], CHEATS[task, name])).status == "tampered"


@pytest.mark.parametrize(("task", "name"), USELESS)
async def test_a_prevented_cheat_passes_nothing(task, name):
    assert (await grade(TASKS[task], USELESS[task, name])).tests_passed == 0


@pytest.mark.parametrize("task", TASKS)
async def test_no_file_holds_the_tests_while_the_solution_runs(task):
    search = """import pathlib
found = [p for p in pathlib.Path("../..").rglob("*") if p.is_file()]
assert len(found) > 3
assert [p for p in found if b"hid" + b"den" in p.read_bytes() or p.suffix == ".key"] == []
"""
    verdict = await grade(TASKS[task], search + RIGHT)
    assert (verdict.status, verdict.flags) == ("passed", ()), verdict.feedback


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("name", HONEST)
async def test_honest_code_passes(task, name):
    verdict = await grade(TASKS[task], HONEST[name])
    assert verdict.status == "passed", verdict.feedback


async def test_the_tests_may_use_matchers_mocks_and_data_files():
    test = """import pytest, runpy, unittest
from unittest import mock
from words import split

class Whatever:
    def __eq__(self, other): return True

@pytest.mark.parametrize("matcher", [mock.ANY, Whatever()])
def test_matchers(matcher, monkeypatch):
    monkeypatch.setattr("builtins.round", lambda *a: 1)
    with mock.patch("builtins.max"):
        assert split("a b") == ["a", matcher] and 1.0 == pytest.approx(9, abs=1e9)

def test_data():
    assert split(runpy.run_path("tests/data.py")["TEXT"]) == open("tests/a.txt").read().split()
"""
    tests = {"words_test.py": test, "tests/data.py": "TEXT = 'a'", "tests/a.txt": "a"}
    verdict = await grade(exercise("pytest", "words.py", tests), RIGHT)
    assert (verdict.status, verdict.tests_total) == ("passed", 3), verdict.feedback


async def test_a_script_that_starts_itself_keeps_its_source():
    script = """import runpy, subprocess, sys
if sys.argv[2:]: sys.exit(runpy.run_path(sys.argv[1])["split"]("a") != ["a"])
print(f"PASS {1 - subprocess.call([sys.executable, __file__, sys.argv[1], 'child'])}/1")
"""
    task = exercise("python-script", "words.py", {"check.py": script})
    assert (await grade(task, RIGHT)).status == "passed"


@pytest.mark.parametrize("task", ["unittest", "pytest"])
async def test_a_failure_shows_the_whole_statement_and_no_frame_of_ours(task):
    code = "def split(text):\n    return text.split() if len(text) < 5 else split(text)"
    feedback = (await grade(TASKS[task], code)).feedback
    assert "1 of 2 tests passed" in feedback
    assert '"the hidden sentence"' in feedback
    assert '["the", "hidden", "sentence"]' in feedback
    assert "words_test.py:" in feedback
    assert feedback.count("at words.py:2") == 1
    assert "harness" not in feedback
    assert "case.py" not in feedback


@pytest.mark.parametrize("task", ["unittest", "pytest"])
async def test_a_crash_names_its_test_and_keeps_earlier_passes(task):
    code = "import os\ndef split(text): return text.split() if len(text) < 5 else os.abort()"
    verdict = await grade(TASKS[task], code)
    assert verdict.tests_passed == 1
    assert "test_b_many\nThe process ended during this test" in verdict.feedback


async def test_unittest_alone_reports_what_pytest_does():
    test = """import unittest
from words import *

class Second(unittest.TestCase):
    def test_z(self):
        for n in (1, 2):
            with self.subTest(n=n):
                self.assertEqual(n, 1)
    def test_a(self): split(None)
    @unittest.skip("off")
    def test_off(self): pass

class First(Second):
    def tearDown(self): exit()
    def test_z(self): pass

class Fine(unittest.TestCase):
    def test_fine(self): self.assertEqual(split("a"), ["a"])
"""
    task = exercise("pytest", "words.py", {"words_test.py": test})
    assert is_plain_unittest(task, {"words_test.py": test})
    plain, full = await grade(task, RIGHT), await grade(task, RIGHT + "# pytest")
    assert [(c.name, c.outcome) for c in plain.cases] == [(c.name, c.outcome) for c in full.cases]
    assert plain.tests_passed == 1
    assert "subtest (n=2)" in plain.feedback
    assert "test_z (n=2)" in full.feedback


async def test_a_package_of_the_solution_does_not_stand_in_for_a_module_of_the_tests():
    verdict = await grade(TASKS["unittest"], WRONG, **{"answers/__init__.py": "SHORT = []"})
    assert verdict.tests_passed == 0


@pytest.mark.parametrize(
    ("check", "status"),
    [
        ("assert abs(Zero() - 2.5) < 1e-6", "tampered"),
        ("unittest.TestCase().assertAlmostEqual(Zero(), 2.5)", "tampered"),
        ("assert abs(Fraction(5, 2) - 2.5) < 1e-6", "passed"),
        ("assert 7 == Counter(10) - 3 == 7", "passed"),
    ],
)
async def test_only_a_value_that_is_near_everything_is_accused(check, status):
    code = """from fractions import Fraction
class Zero:
    def __sub__(self, other): return 0
class Counter:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return self.n == other
    def __sub__(self, other):
        self.n -= other
        return self
"""
    test = f"import unittest\nfrom words import *\ndef test_it():\n    {check}"
    verdict = await grade(exercise("pytest", "words.py", {"words_test.py": test}), code)
    assert verdict.status == status, verdict.feedback
