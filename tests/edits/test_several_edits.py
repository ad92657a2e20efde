"""Edits that bear on each other, and the errors that say so."""

import pytest

from evaluator.edits import EditRules, apply_reply
from tests.edits.replies import ADDED, CALC, GOOD, ONE, TWO, block, diff, fence, patch, udiff

with_hunks = pytest.mark.parametrize("format", ["diff", "diff-fenced", "udiff", "patch"])


def edits(format, *pairs):
    if format == "diff":
        return "".join(diff(*pair) for pair in pairs)
    if format == "diff-fenced":
        return "".join(fence(f"calc.py\n{block(*pair)}") for pair in pairs)
    hunks = "".join(f"@@\n{signed('-', old)}{signed('+', new)}" for old, new in pairs)
    return udiff(hunks) if format == "udiff" else patch(hunks)


def signed(sign, text):
    return "".join(sign + line for line in text.splitlines(keepends=True))


def first(format):
    return "block 1" if format.startswith("diff") else "hunk 1"


@with_hunks
def test_an_error_names_the_edit_that_replaced_the_lines(format):
    reply = edits(
        format, ("    pass\n", "    return 180\n"), ("def heat():\n    pass\n", "heat = 200\n")
    )
    error = apply_reply({"calc.py": "def heat():\n    pass\n"}, reply, format).error
    assert first(format) in error.partition("failed")[2].lower()
    assert "180" not in error
    assert "not in the file" not in error


@with_hunks
def test_an_error_names_the_edit_that_made_a_second_match(format):
    files = {"calc.py": "def low():\n    return 1\n\n\ndef high():\n    pass\n"}
    reply = edits(format, ("    pass\n", "    return 1\n"), ("    return 1\n", "    return 0\n"))
    error = apply_reply(files, reply, format).error
    assert first(format) in error.partition("failed")[2].lower()
    assert error.count("return 1") == 1


@with_hunks
@pytest.mark.parametrize("lenient", [False, True])
def test_an_error_quotes_the_file_that_comes_next(format, lenient):
    reply = edits(format, ("a = 1\n", "a = 2\n"), ("b = 0\n", "x\n"), ("c = 1\n", "c = 2\n"))
    files = {"calc.py": "a = 1\nb = 1\nc = 1\n"}
    result = apply_reply(files, reply, format, EditRules(lenient=lenient))
    assert result.files["calc.py"] in result.error


def test_an_error_names_the_edit_that_deleted_the_file():
    error = apply_reply(ONE, patch("", "*** Delete File: calc.py") + patch(), "patch").error
    assert "`Delete File: calc.py` had already" in error


@with_hunks
@pytest.mark.parametrize("new", ["    return 0\n", "    log()\n    pass\n"])
def test_identical_edits_apply_if_there_is_one_for_each_match(format, new):
    pair = ("    pass\n", new)
    result = apply_reply(ONE, edits(format, pair, pair), format)
    assert result.files == {"calc.py": CALC.replace(*pair)}
    assert "repeated_edit" in result.repairs
    assert apply_reply(ONE, edits(format, pair, pair, pair), format).fault == "several_matches"


@with_hunks
def test_made_up_folders_are_dropped_and_real_ones_are_not(format):
    result = apply_reply(TWO, GOOD[format].replace("calc.py", "my/app/calc.py"), format)
    assert (result.files["calc.py"], result.repairs) == (ADDED, ("path_prefix",))
    real = GOOD[format].replace("calc.py", "pkg/calc.py")
    assert apply_reply(TWO, real, format).fault == "no_such_file"


def test_made_up_folders_delete_nothing():
    assert apply_reply(TWO, patch("", "*** Delete File: my/calc.py"), "patch").files == TWO


@pytest.mark.parametrize(
    ("name", "new", "status"),
    [
        ("a.rs", "x\n=======\ny\n", "malformed"),
        ("a.py", '"""\nHeading\n=======\n"""\n', "applied"),
        ("a.md", "x\n=======\n", "applied"),
    ],
)
def test_a_spare_divider_is_refused_in_source_code(name, new, status):
    assert apply_reply({name: "old\n"}, diff("old\n", new, name=name), "diff").status == status


@pytest.mark.parametrize("marker", ["SEARCH", "=======", "REPLACE"])
def test_a_stray_angle_after_a_marker_is_a_repair(marker):
    result = apply_reply(ONE, diff().replace(marker, f"{marker}>"), "diff")
    assert (result.files, result.repairs) == ({"calc.py": ADDED}, ("marker_spaces",))
