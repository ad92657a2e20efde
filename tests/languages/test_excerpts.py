"""Failures get the statement that failed, and lose repeated frames."""

import pytest

from evaluator.grading.excerpts import add_statements
from evaluator.runners.traces import fold_repeats

# The statement is between the marks, and the framework names the line with the arrow.
SOURCES = {
    "a_test.py": "def test():\n    x = 1\n«    check(\n        f(')'),  # <-\n    )»\n    y = 2\n",
    "b_test.py": "def test():\n«    with raises(E):  # <-\n        f()»\n    y = 2\n",
    "a.spec.js": "it('a', () => {\n  a();\n«  expect(() => {\n    f();\n  }).toThrow(); // <-»\n})",
    "a.test.ts": "it('a', () => {\n«  expect(f<A>(1))\n    .toBe(2); // <-»\n  b();\n});",
    "a_test.go": "package a\nfunc T() {\n  a()\n«  if f() != 1 {\n    t.Fail() // <-\n  }»\n}\n",
    "tests/a.rs": "fn t() {\n    a();\n«    assert_eq!( // <-\n        f(),\n        1\n    );»\n}",
    "ATest.java": "class A { void t() {\n  a();\n«  assertThat(f())\n    .isTrue(); // <-»\n} }",
    "a_test.cpp": 'TEST_CASE("a") {\n  a();\n«  REQUIRE(f() == // <-\n    1);»\n  b();\n}',
    "a.php": "<?php\na();\n«check(\n  f(), // <-\n);»\nb();\n",
    "a.unknown": "a\n«b <-»\nc",
}


@pytest.mark.parametrize("path", SOURCES)
def test_the_whole_statement_is_quoted_with_its_place(path):
    marked = SOURCES[path]
    source = marked.replace("«", "").replace("»", "")
    line, first = (marked.partition(mark)[0].count("\n") + 1 for mark in ("<-", "«"))
    message = f"wrong\n  at /some/folder/{path}:{line}:3"
    before, place, quoted = add_statements(message, {path: source}).partition(f"{path}:{first}:\n")
    assert (before, bool(place)) == (f"{message}\n\n", True)
    assert quoted.split() == marked.partition("«")[2].partition("»")[0].split()


@pytest.mark.parametrize("place", ['"t/a.py", line 2', "a.py(2)", "./t/a.py on line 2", "(a.py:2)"])
def test_places_are_found_as_runtimes_write_them(place):
    assert add_statements(place, {"t/a.py": "a()\nb()\n"}) == f"{place}\n\nt/a.py:2:\n    b()"


@pytest.mark.parametrize("place", ["data.py:1", "a.py:0", "a.py:9"])
def test_other_places_add_nothing(place):
    assert add_statements(place, {"a.py": "a()\n"}) == place


def test_a_message_cannot_ask_for_the_whole_file():
    message = " ".join(f"a.py:{line}" for line in range(1, 50))
    assert (
        add_statements(message, {"a.py": "".join(f"secret({n})\n" for n in range(50))}).count(
            "secret"
        )
        == 2
    )


def test_repeated_frames_are_folded_and_repeated_values_are_not():
    frames = "even()\n  a.go:3\nodd()\n  a.go:7\n"
    folded = fold_repeats(f"overflow\n{frames * 500}test")
    assert folded == f"overflow\n{frames}  [the 4 lines above repeat many more times]\ntest"
    assert fold_repeats("[0, 0]\n" * 9) == "[0, 0]\n" * 9
