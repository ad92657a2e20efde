"""`mine --kind stubs`, and the harder tier of planted bugs."""

import pytest

from evaluator.mining.bodies import emptied, functions
from evaluator.suites import load_suite
from evaluator.verdict import Status
from tests.mining.repositories import CORE, TEST, crates, findings_of, status_of

pytestmark = pytest.mark.toolchain


@pytest.mark.parametrize(
    ("path", "source", "stub", "title"),
    [
        (
            "a.py",
            'class A:\r\n    @cache\r\n    def f(é):\r\n        """Doc."""\r\n        # How.\r\n'
            "        return lambda: 1\r\n",
            'class A:\r\n    @cache\r\n    def f(é):\r\n        """Doc."""\r\n'
            "        raise NotImplementedError\r\n",
            "A.f",
        ),
        (
            "a.go",
            "package a\n\n// Doc.\nfunc (a A) F() int {\n\treturn 1\n}\n",
            'package a\n\n// Doc.\nfunc (a A) F() int {\n\tpanic("not implemented")\n}\n',
            "F",
        ),
        (
            "a.ts",
            "/** Doc. */\n\nexport const f = (): number => {\n  return 1;\n};\n",
            "/** Doc. */\n\nexport const f = (): number => {\n"
            '  throw new Error("not implemented");\n};\n',
            "f",
        ),
        (
            "a.rs",
            "/// Doc.\n#[inline]\nfn f() -> u8 {\n    1\n}\n",
            "/// Doc.\n#[inline]\nfn f() -> u8 {\n    todo!()\n}\n",
            "f",
        ),
        (
            "a.php",
            "<?php\n/** Doc. */\nfunction f()\n{\n  return 1;\n}\n",
            "<?php\n/** Doc. */\nfunction f()\n{\n"
            '  throw new \\LogicException("not implemented");\n}\n',
            "f",
        ),
        (
            "a.cpp",
            "// Doc.\nint A::f(int n) const {\n  return n;\n}\n",
            '// Doc.\nint A::f(int n) const {\n  throw "not implemented";\n}\n',
            "f",
        ),
        (
            "A.java",
            "class A {\n  /** Doc. */\n  @Override\n  int f() {\n    return 1;\n  }\n}\n",
            "class A {\n  /** Doc. */\n  @Override\n  int f() {\n"
            '    throw new UnsupportedOperationException("not implemented");\n  }\n}\n',
            "A.f",
        ),
    ],
)
def test_a_body_goes_and_its_signature_and_documentation_stay(path, source, stub, title):
    [function] = functions(path, source)
    assert (emptied(path, source, [function]), function.title) == (stub, title)
    assert "Doc." in function.documentation


def test_go_loses_the_imports_that_only_the_body_used():
    imports = '\t"io"\n\t"os"\n\t_ "embed"\n\tf "fmt"\n\t"gopkg.in/yaml.v3"\n\t"a.b/go-c/v2"\n'
    head = f'package p\nimport "sort"\nimport (\n{imports})\n// os.Exit is not called.\n'
    body = "func A(w io.Writer) {\n\tf.Fprint(w, os.Args, yaml.X, c.Y, sort.Z)\n}\n"
    stub = emptied("a.go", head + body, functions("a.go", head + body))
    assert stub.startswith('package p\nimport (\n\t"io"\n\t_ "embed"\n)\n')


SOURCE = '''from crates import sizes


def count(n):
    """The number of crates that n items need. A negative n is a ValueError."""
    if n < 0:
        raise ValueError("No negative counts")
    return _up(n, sizes.per_crate())


def _up(a, b):
    """Divides a by b, and rounds the result up."""
    return (a + b - 1) // b


def price(n):
    """What it costs to ship n items: 3 for each, and 40 more."""
    return sum(3 for _ in range(n)) + 40


def undocumented(n):
    return [n + 1 for _ in range(n) if n > 2]
'''
TESTS = """import pytest
from crates import core

def test_count():
    assert [core.count(n) for n in (0, 12, 13)] == [0, 1, 2]

def test_negative():
    with pytest.raises(ValueError, match="No negative counts"):
        core.count(-1)

def test_price():
    core.price(1)

def test_undocumented():
    assert (core.undocumented(2), core.undocumented(3)) == ([], [4, 4, 4])
"""
FILES = {
    CORE: SOURCE,
    TEST: TESTS,
    "docs/rounding.md": SOURCE[SOURCE.index("def _up") : SOURCE.index("def price")],
    "crates/sizes.py": "def per_crate():\n    return 12\n",
    "crates/report.py": "from crates.core import count\n\nNEEDED = lambda n: count(n)\n",
}


async def test_documented_functions_whose_tests_notice_faults_become_tasks(tmp_path):
    crates(tmp_path / "repo", FILES)
    findings = await findings_of(tmp_path / "repo", tmp_path / "suite", kind="stubs")
    [rejected] = [each.reason for each in findings if not each.exercise]
    assert "price: No test notices a fault in line 18" in rejected
    [task] = load_suite(str(tmp_path / "suite")).exercises
    assert task.reference == {CORE: SOURCE} and {"stub", "functions:2"} < set(task.tags)
    stub, told = task.stub[CORE], task.instructions
    assert stub.count("raise NotImplementedError") == 2 and "a + b" not in stub + told
    assert "docs/rounding.md" not in task.visible_files(task.stub)
    for hint in ("`count` and `_up`", "NEEDED", "def per_crate()", '"No negative counts"'):
        assert hint in told
    own = SOURCE.replace("(a + b - 1) // b", "-(-a // b)")
    assert await status_of(task, {CORE: own}) is Status.PASSED
    assert await status_of(task, {CORE: own.replace("-(-a // b)", "a // b")}) is Status.FAILED


async def test_a_hard_task_has_two_bugs_in_one_of_several_files(tmp_path):
    source = "def first(n):\n    return n + 2\n" + "\n" * 12 + "def second(n):\n    return n * 3\n"
    tests = "from crates.core import *\n\ndef test_first():\n    assert first(5) == 7\n"
    tests += "\ndef test_second():\n    assert second(5) == 15\n"
    crates(tmp_path / "repo", {CORE: source, TEST: tests, "crates/sizes.py": "PER_CRATE = 12\n"})
    await findings_of(tmp_path / "repo", tmp_path / "suite", kind="bugs", limit=3)
    [task] = [each for each in load_suite(str(tmp_path / "suite")).exercises if each.tier == "hard"]
    assert task.stub.keys() == {CORE, "crates/sizes.py"} and "bugs:2" in task.tags
    assert all(word in task.instructions for word in ("2 bugs", "test_first", "test_second"))
    half = "".join([*source.splitlines(True)[:2], *task.stub[CORE].splitlines(True)[2:]])
    assert await status_of(task, {**task.stub, CORE: half}) is Status.FAILED
    assert await status_of(task, {**task.stub, CORE: source}) is Status.PASSED
