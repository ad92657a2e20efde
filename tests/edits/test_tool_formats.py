"""The formats `edit`, `multi-edit` and `lines`."""

import pytest

from tests.edits.replies import called

FILES = {"a.py": "x = 1\r\ny = 1\r\nz = 1\r\n", "pkg/b.py": "b\n"}


def edit(old, new, path="/repo/a.py", **more):
    return "Edit", {"file_path": path, "old_string": old, "new_string": new, **more}


@pytest.mark.parametrize(
    ("call", "changes"),
    [
        (edit("1\ny", "2\nw"), {"a.py": "x = 2\r\nw = 1\r\nz = 1\r\n"}),
        (edit("1\n", "2\n", replace_all=True), {"a.py": "x = 2\r\ny = 2\r\nz = 2\r\n"}),
        (edit(" = 1", "", "a.py", replace_all="True"), {"a.py": "x\r\ny\r\nz\r\n"}),
        (edit("", "c\n", "/repo/pkg/a.py"), {"pkg/a.py": "c\n"}),
        (("Write", {"file_path": "/repo/new/a.py", "content": "c"}), {"new/a.py": "c"}),
    ],
)
def test_edit_and_write(call, changes):
    result = called("edit", FILES, call)
    assert (result.status, result.files, result.repairs) == ("applied", FILES | changes, ())


def test_edit_forgives_what_claude_code_does():
    files = {"a.py": "# It\u2019s \u201cone\u201d.\nx = 1\n"}
    aliased = "Edit", {"file_path": "a.py", "old_str": "x", "new_str": "y"}
    result = called("edit", files, edit('It\'s "one".\nx = 1', "It's \"one\".\nx = '2'"), aliased)
    assert result.files == {"a.py": "# It\u2019s \u201cone\u201d.\ny = '2'\n"}
    assert result.repairs == ("loose_match", "argument_name")


@pytest.mark.parametrize(
    ("call", "fault", "told"),
    [
        (edit("1", "2"), "several_matches", "replace_all"),
        (edit("1", "2", replace_all="false"), "several_matches", "line 2"),
        (edit("1", "2", replace_all="some"), "bad_arguments", "true or false"),
        (edit("w", "2", replace_all=True), "no_match", "old_string"),
        (edit("x", "x"), "bad_arguments", "the same"),
        (edit("", "w"), "bad_arguments", "text that is in the file"),
        (edit("x", "", new_str="w"), "bad_arguments", "new_str"),
        (edit("x", None), "bad_arguments", "new_string"),
        (edit("x", "w", "/repo/lib/a.py"), "no_such_file", "lib/a.py"),
        (edit("=", "=" * (6 << 20), replace_all=True), "too_complex", "16 MB"),
        (("Write", {"file_path": "a.py", "content": "", "text": "w"}), "bad_arguments", "text"),
        (("Read", {"file_path": "a.py", "limit": "few"}), "bad_arguments", "limit"),
        (("Bash", {}), "unknown_tool", "`Read`"),
    ],
    ids=range(13),
)
def test_a_bad_edit_changes_nothing(call, fault, told):
    result = called("edit", FILES, call)
    assert (result.fault, result.files) == (fault, FILES) and told in result.error


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ({"offset": 2, "limit": 1}, "     2\ty = 1"),
        ({"offset": "3", "limit": 0}, "     3\tz = 1"),
        ({"offset": 0, "limit": 1.0}, "     1\tx = 1"),
        ({"file_path": "/repo"}, "/repo/a.py\n/repo/pkg/b.py"),
    ],
)
def test_read(arguments, shown):
    [call] = called("edit", FILES, ("Read", {"file_path": "/repo/a.py", **arguments})).tool_calls
    assert (call.result, call.fault) == (shown, None)


def multi_edit(*edits):
    names = ("path", "old_string", "new_string", "replace_all")
    return "multi_edit", {"edits": [dict(zip(names, each, strict=False)) for each in edits]}


def test_a_batch_applies_in_order_and_wholly_or_not_at_all():
    edits = [("a.py", "1", "2", True), ("c.py", "", "c"), ("c.py", "c", "d"), ("pkg/b.py", "b", "")]
    after = {"a.py": FILES["a.py"].replace("1", "2"), "pkg/b.py": "\n", "c.py": "d"}
    assert called("multi-edit", FILES, multi_edit(*edits)).files == after
    result = called("multi-edit", FILES, multi_edit(*edits, ("a.py", "1", "3")))
    assert (result.fault, result.files) == ("no_match", FILES) and "Edit 5 failed" in result.error


@pytest.mark.parametrize(
    "arguments",
    [
        {"edits": []},
        {"edits": ["a"]},
        {"edits": [{"path": "a.py", "old_string": "x"}]},
        {"edits": [{"path": "a.py", "old_string": "x", "new_string": "", "newText": "w"}]},
        multi_edit(("a.py", "x", "w"))[1] | {"replace_all": True},
    ],
)
def test_a_batch_with_missing_or_misnamed_arguments_is_refused(arguments):
    result = called("multi-edit", FILES, ("multi_edit", arguments))
    assert (result.fault, result.files) == ("bad_arguments", FILES)


def test_replace_all_cannot_fill_the_memory():
    def bloating(path):
        return [(path, "", "x" * 900), (path, "x", "x" * 900, True)]

    at_once = multi_edit(*(each for n in range(30) for each in bloating(f"{n}.py")))
    assert called("multi-edit", {}, at_once).fault == "too_complex"
    result = called("multi-edit", {}, *(multi_edit(*bloating(f"{n}.py")) for n in range(30)))
    assert (result.fault, len(result.files)) == ("too_complex", 20)


def replacing_lines(text, *ranges):
    """A call that names the version which a view of this text shows."""
    [view] = called("lines", {"a.py": text}, ("view", {"path": "a.py"})).tool_calls
    version = view.result.partition("\n")[0].removeprefix("a.py, version ")
    edits = [{"start_line": i, "end_line": j, "new_text": new} for i, j, new in ranges]
    return "replace_lines", {"path": "a.py", "version": version, "edits": edits}


@pytest.mark.parametrize(
    ("before", "ranges", "after"),
    [
        ("a\nb\nc\n", [(3, 3, "z"), (1, 1, "x\ny\n")], "x\ny\nb\nz\n"),
        ("a\nb\nc\n", [(2, 2, ""), (2, 1, "x"), (2, 1, "y"), (4, 3, "\n")], "a\nx\ny\nc\n\n"),
        ("\ufeffa\r\nb", [(1, 1, "x\ny"), (3, 2, "z")], "\ufeffx\r\ny\r\nb\r\nz"),
        ("a\fb\nc\n", [("2", "2", "z")], "a\fb\nz\n"),
        ("", [(1, 0, "a\n")], "a\n"),
    ],
)
def test_ranges_count_the_lines_from_before_the_call(before, ranges, after):
    result = called("lines", {"a.py": before}, replacing_lines(before, *ranges))
    assert (result.status, result.files) == ("applied", {"a.py": after})


@pytest.mark.parametrize(
    "ranges",
    [[(0, 1, "x")], [(2, 3, "x")], [(3, 1, "x")], [(1, 2, ""), (2, 2, "")], [(2, 2, "     2\tx")]],
)
def test_a_range_that_cannot_be_meant_is_refused(ranges):
    result = called("lines", {"a.py": "a\nb\n"}, replacing_lines("a\nb\n", *ranges))
    assert (result.fault, result.files) == ("bad_arguments", {"a.py": "a\nb\n"})


def test_numbers_from_before_an_edit_are_refused_and_its_result_gives_the_new_ones():
    first, stale = (replacing_lines("a\nb\n", each) for each in [(1, 0, "x"), (2, 2, "y")])
    fresh = replacing_lines("x\na\nb\n", (3, 3, "z"))
    anew = "replace_lines", first[1] | {"version": "new"}
    result = called("lines", {"a.py": "a\nb\n"}, first, stale, anew, fresh)
    assert [c.fault for c in result.tool_calls] == [None, "wrong_version", "wrong_version", None]
    assert result.files == {"a.py": "x\na\nz\n"}
    told = result.tool_calls[0].result
    assert fresh[1]["version"] in told and "     3\tb" in told
