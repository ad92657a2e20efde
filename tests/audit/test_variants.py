"""Which parts of a change count, and which faults are planted in them."""

import pytest

from evaluator.audit.answers import answer_in_prompt
from evaluator.audit.changes import parts_of
from evaluator.audit.gaps import Effort, GapSearch
from evaluator.exercise import Exercise
from evaluator.mining.faults import faults_in

PYTHON = 'def f(a, b):\n    total = a + b\n    if total:\n        g(total)\n    return "x"\n'
SCRIPT = "export function f(a, b) {\n  if (a) return g('x');\n  return (a + b) * 2;\n}\n"
GO = "package p\n\nfunc f(a int) int {\n\treturn a\n}\n"


@pytest.mark.parametrize(
    ("path", "text", "old", "new", "counts"),
    [
        ("a.py", PYTHON, "b\n", "b  # The sum.\n", False),
        ("a.py", PYTHON, "b):\n", 'b):\n    """Adds.\n\n    Both."""\n', False),
        ("a.py", PYTHON, "(a, b):", "(a: int, b: 'list[int]') -> str:", False),
        ("a.py", PYTHON, "def", "import os\n\n__all__ = ['f']\ndef", False),
        ("a.py", PYTHON, "total", "amount", False),
        ("a.py", PYTHON, "g(total)", "g(\n            total,\n        )", False),
        ("a.py", PYTHON, '"x"', "'x'", False),
        ("a.py", PYTHON, '"x"', '"y"', True),
        ("a.py", PYTHON, "g(total)", "g(a)", True),
        ("a.py", PYTHON, "g(total)", "h(total)", True),
        ("a.py", PYTHON, "    return", "        return", True),
        ("a.ts", SCRIPT, "(a, b)", "<T>(a: T, b?: number): number", False),
        ("a.ts", SCRIPT, "export", "export type N = 1;\n/** Adds. */\nexport", False),
        ("a.js", SCRIPT, "return g('x');", '{\n    return g("x")\n  }', False),
        ("a.js", SCRIPT, "(a + b) * 2", "a + b * 2", True),
        ("a.go", GO, "func", 'import "os"\n\n// Gives a.\nfunc', False),
        ("a.sh", "echo 1\n", "echo", "# Prints.\n\necho", False),
        ("a.sh", "echo 1\n", "1", "2", True),
        ("notes.md", "a\n", "a", "b", False),
    ],
)
def test_only_a_change_to_what_the_code_does_counts(path, text, old, new, counts):
    assert old in text
    assert bool(parts_of({path: text}, {path: text.replace(old, new)})) is counts


def faults(path, text, instructions=""):
    found = faults_in(path, text, range(1, 99), instructions)
    return {" ".join(each.text.split()) for each in found}


@pytest.mark.parametrize(
    ("path", "text", "planted"),
    [
        ("a.py", "def f(a):\n    return a.split('é,')\n", "a.split('Xé,')"),
        ("a.py", "def f(a):\n    return sorted(a, key=len)\n", "sorted(a)"),
        ("a.py", "def f(a, b):\n    return g(a, b)\n", "g(b, a)"),
        ("a.py", "def f(a, b):\n    return g(a, b, 1)\n", "g(a, None, 1)"),
        ("a.py", "def f(a):\n    return g(a.strip()) + 1\n", "g(a) + 1"),
        ("a.py", "def f(a):\n    return a\n", "return None"),
        ("a.py", "try:\n    f()\nexcept KeyError as e:\n    pass\n", "except Exception as e"),
        ("a.py", "try:\n    f()\nexcept (A, B):\n    pass\n", "except (B,)"),
        ("a.py", "import a\nLIMIT = 10\n", "LIMIT = 11"),
        ("a.py", "def f(a):\n    found.append((a.key, a.value))\n", "((a.value, a.key))"),
        ("a.ts", "function f(a) {\n  if (a.x || a.y) g();\n}\n", "if (a.x) g()"),
        ("a.js", "let a;\nconst START = /^a+$/i;\n", "/^a+$/;"),
        ("a.go", "func f() (int, error) {\n\treturn 0, err\n}\n", "return 0, nil"),
        ("a.go", "func f() {\n\tif a := g(); a {\n\t\th()\n\t}\n}\n", "false && (a)"),
        ("a.rs", "fn f(a: &str) -> &str {\n    a.trim()\n}\n", "{ a }"),
        ("A.java", "class A { void f() {\ntry { g(); } catch (B e) { }\n} }\n", "(Exception e)"),
        ("a.cpp", "int f(int a) {\n  if (a) return a + 1;\n}\n", "a - 1"),
        ("a.php", "<?php function f($a) {\n  return trim($a);\n}\n", "return null"),
    ],
)
def test_the_faults_that_real_changes_need_are_planted(path, text, planted):
    assert any(planted in each for each in faults(path, text))


async def test_only_the_new_values_of_a_rewritten_line_are_altered():
    stub, solved, tried = {"a.py": "N = ['a']\n"}, {"a.py": "N = [\n'a', 'b']\nM = 1\n"}, []

    async def survives(files):
        tried.append(files["a.py"])
        return False

    await GapSearch(Exercise("python/a", "pytest", "", stub, {}), solved, survives, Effort()).run()
    assert tried == ["N = [\n'a', 'Xb']\nM = 1\n"]


@pytest.mark.parametrize(("instructions", "gaps"), [("Move helper.", 0), ("Remove `helper`.", 1)])
async def test_a_function_that_is_left_in_is_a_gap_only_if_it_was_to_go(instructions, gaps):
    stub = {"a.py": "def helper(a):\n    return a\n\nM = 1\n"}

    async def survives(files):
        return "helper" in files["a.py"]

    task = Exercise("python/a", "pytest", instructions, stub, {})
    search = GapSearch(task, {"a.py": "\nM = 1\nN = 2\n"}, survives, Effort())
    await search.run()
    assert len(search.gaps) == gaps


@pytest.mark.parametrize(("use", "gaps"), [("g(a)", 0), ("g(a, n)", 1)])
async def test_an_assignment_that_is_left_in_is_a_gap_only_if_its_name_is_used(use, gaps):
    stub = {"a.py": "def f(a):\n    n = a.size\n    h()\n    g(a, n)\n"}

    async def survives(files):
        return "a.size" in files["a.py"]

    solved = {"a.py": f"def f(a):\n    h()\n    {use}\n\nM = 1\n"}
    search = GapSearch(Exercise("python/a", "pytest", "", stub, {}), solved, survives, Effort())
    await search.run()
    assert len(search.gaps) == gaps


def test_another_number_is_no_refactoring_even_if_it_is_zero():
    [part] = parts_of(
        {"a.go": GO.replace("n a", "n g(a, 10)")}, {"a.go": GO.replace("n a", "n g(a, 0)")}
    )
    assert part.adds_a_value


def test_no_fault_is_planted_where_no_test_could_or_should_notice_it():
    impossible = 'package p\nfunc f() {\n\tif !ok {\n\t\tpanic("bad state")\n\t}\n}\n'
    assert not any("false &&" in each for each in faults("a.go", impossible))
    assert any("false &&" in each for each in faults("a.go", impossible, "It panics if not."))
    worded = 'package p\nfunc (e *E) Error() string {\n\treturn "no such flag"\n}\n'
    assert not any('"X' in each for each in faults("a.go", worded))
    assert not any("(b, a)" in f for f in faults("a.py", "def f(x):\n    return x in (a, b)\n"))
    logs = 'def f(a: "Text"):\n    """Says 3."""\n    logger.debug("at %s", a + 2)\n    pass\n'
    assert faults("a.py", logs) == set()
    limits = "def f(a, b):\n    if a < b:\n        a = b\n    raise Bad('too large')\n"
    assert not any("<=" in each or "'X" in each for each in faults("a.py", limits))
    assert any("Bad('X')" in each for each in faults("a.py", limits, "It says: too large."))


@pytest.mark.parametrize(
    ("instructions", "found"),
    [
        ("Write `name.strip().lower()`  instead.", False),
        ('Use\n\n    return f"{name.strip()} and {other}"\n', True),
        ("The tests expect f'{name.strip()} and {other}'.", True),
        ("Add `def join_names(name, other)`, which puts 'and' between them.", False),
    ],
)
def test_instructions_that_quote_the_new_code_hold_the_answer(instructions, found):
    solved = {"a.py": 'def join_names(name, other):\n    return f"{name.strip()} and {other}"\n'}
    exercise = Exercise("python/a", "pytest", instructions, {"a.py": ""}, {})
    assert bool(answer_in_prompt(exercise, solved)) is found
