"""What a path means, a folder's view, and `search`."""

import pytest

from evaluator.edits.tools import tool_format
from tests.edits.replies import called

NAME = "str_replace_based_edit_tool"
PATHS = ("index.js", "crates/index.js", "app/main.py", "main.py")


@pytest.mark.parametrize(
    ("asked", "meant"),
    [
        ("/index.js", "index.js"),
        ("/testbed/crates/index.js", "crates/index.js"),
        ("/workspace/index.js", "index.js"),
        ("/workspace/shop/index.js", "index.js"),
        ("/home/me/crates/crates/index.js", "crates/index.js"),
        ("/app/main.py", "app/main.py"),
        ("/app/app/main.py", "app/main.py"),
        ("/repo/lib/index.js", None),
        ("/home/me/crates/main.py", None),
        ("/tmp/index.js", None),
        ("lib/index.js", None),
    ],
)
def test_a_path_means_the_same_file_to_every_command(asked, meant):
    files = {path: f"in {path}\n" for path in PATHS}
    calls = [{"command": "view"}, {"command": "insert", "insert_line": 0, "insert_text": "x"}]
    calls = [(NAME, each | {"path": asked}) for each in calls]
    result = called("str-replace", files, ("search", {"pattern": "in", "path": asked}), *calls)
    assert [path for path in files if result.files[path] != files[path]] == [meant] * bool(meant)
    for call in result.tool_calls[:2]:
        assert call.result.endswith(f"in {meant}") if meant else call.result.startswith("Error")
    written = called("edit", files, ("Write", {"file_path": asked, "content": ""})).files
    assert {path for path in files if not written[path]} <= {meant}


def test_the_view_of_a_large_project_reaches_its_source():
    sources = ["src/shop/cart.py", "src/main/java/org/example/shop/Cart.java", "src/test/A.java"]
    others = [f"{top}/{n % 40}/{n:060}.md" for top in ("docs", ".github") for n in range(2000)]
    files = dict.fromkeys(sources + others, "")
    shown = called("apply-patch", files, ("view", {"path": "."})).tool_calls[0].result.split("\n")
    assert {*sources, ".github/"} < set(shown) and len(shown) < 300


def search(files, pattern, **more):
    [call] = called("edit", files, ("search", {"pattern": pattern, **more})).tool_calls
    assert call.fault is None
    return call.result


FILES = {"a.py": "\ufeffdef f(é):\r\n\r\n    f(f)\r\n", "pkg/b.py": "F\nf", "c.bin": "f\0"}


@pytest.mark.parametrize(
    ("pattern", "more", "found"),
    [
        (r"^def \w+\(.\):$", {}, "a.py:1:def f(é):"),
        (r"\bf\b", {"path": ""}, "a.py:1:def f(é):\na.py:3:    f(f)\npkg/b.py:2:f"),
        ("(?i)^f", {"path": "/repo/pkg/"}, "pkg/b.py:1:F\npkg/b.py:2:f"),
        ("^$", {}, "a.py:2:"),
        (r"F\sf", {}, "No match was found."),
    ],
)
def test_search_gives_each_matching_line_once(pattern, more, found):
    assert search(FILES, pattern, **more) == found


def test_what_is_no_pattern_is_searched_as_text():
    note, found = search(FILES, "def f(").split("\n")
    assert "plain text" in note and found == "a.py:1:def f(é):"


def test_line_numbers_hold_in_a_large_file_and_a_long_line_is_cut_around_its_match():
    text = "filler\n" * 30_000 + "x" * 900 + "needle" + "x" * 900 + "\nneedle\n"
    long, short = search({"a": text}, "needle").split("\n")
    assert long.startswith("a:30001:…x") and "needle" in long and len(long) < 220
    assert short == "a:30002:needle"


def test_a_flood_of_matches_is_cut_short_and_names_further_files():
    rows = search({f"{n:03}.py": "x\n" * 100 for n in range(300)}, "x").split("\n")
    assert "009.py:15:x" in rows and "[more in 040.py]" in rows and len(rows) < 250


@pytest.mark.parametrize("pattern", ["(a+)+$", "(a|aa)*c", "(.*a){30}c", "((a{900}){900}){900}"])
def test_a_pattern_that_would_backtrack_for_ever_comes_back(pattern):
    assert search({"a": "a" * 5000 + "b"}, pattern).endswith("No match was found.")


def test_a_search_that_is_out_of_time_says_so_and_is_no_fault(monkeypatch):
    monkeypatch.setattr(tool_format, "_SECONDS_AN_ATTEMPT", -1)
    assert "was stopped" in search(FILES, "f")
