import pytest

from evaluator.edits import EditRules, apply_reply, write_change
from tests.edits.replies import (
    ADDED,
    CALC,
    FORMATS,
    GOOD,
    ONE,
    TWO,
    creating,
    diff,
    patch,
    udiff,
    whole,
)
from tests.edits.scaling import block

every_format = pytest.mark.parametrize("format", FORMATS)
ONLY_CALC = EditRules(may_write="calc.py".__eq__)
LENIENT = EditRules(lenient=True)
TRUNCATED = EditRules(truncated=True)


@every_format
@pytest.mark.parametrize(
    "path",
    [
        *("/etc/x.py", "../x.py", "pkg/../../x.py", "C:/x.py", "~/x.py", "pkg//x.py", "x\0.py"),
        *("..\\x.py", "pkg\\x.py", "x" * 300 + ".py", "d/" * 900 + "x.py", "x\ud800.py"),
        *(".git/config", ".GIT/config", "pkg/.Git/x", ".git./x", ".g\u200cit/x", "GIT~1/x", ".git"),
        *("calc.py/x.py", "dir.d"),
    ],
    ids=lambda path: ascii(path[:20]),
)
def test_an_unsafe_path_spoils_the_whole_reply(format, path):
    files = ONE | {"dir.d/x": ""}
    result = apply_reply(files, GOOD[format] + creating(path, format), format)
    assert (result.fault, result.files) == ("bad_path", files)
    assert len(result.error.encode()) < 600


@every_format
@pytest.mark.parametrize("path", ["calc_test.py", "pkg/text.py", "setup.cfg"])
def test_only_editable_files_are_written(format, path):
    result = apply_reply(TWO, GOOD[format] + creating(path, format), format, ONLY_CALC)
    assert (result.fault, result.files) == ("not_editable", TWO)
    assert "The editable files are: calc.py." in result.error


@pytest.mark.parametrize(
    "reply",
    [
        patch("", "*** Delete File: pkg/text.py"),
        patch("*** Move to: new.py\n"),
        patch("*** Move to: calc.py\n", "*** Update File: pkg/text.py"),
    ],
)
def test_deleting_and_moving_need_leave_too(reply):
    assert apply_reply(TWO, reply, "patch", ONLY_CALC).fault == "not_editable"


@every_format
def test_strict_rules_take_a_faultless_reply_and_refuse_a_repaired_one(format):
    strict = EditRules(strict=True)
    assert apply_reply(ONE, GOOD[format], format, strict).files == {"calc.py": ADDED}
    result = apply_reply(ONE, GOOD[format].replace("\n", "\r\n"), format, strict)
    assert (result.fault, result.files, result.repairs) == ("needs_repair", ONE, ("crlf",))


def test_a_longer_fence_is_no_slip_when_a_file_holds_fences():
    files = ONE | {"lib.rs": "/// ```\n"}
    assert apply_reply(files, diff().replace("```", "````"), "diff").repairs == ()


def test_lenient_rules_take_the_first_of_several_matches():
    result = apply_reply(ONE, diff("    pass\n", "    return a + b\n"), "diff", LENIENT)
    assert (result.status, result.files) == ("applied", {"calc.py": ADDED})


@every_format
def test_lenient_rules_keep_the_good_blocks(format):
    result = apply_reply(ONE, creating("../x.py", format) + GOOD[format], format, LENIENT)
    assert (result.status, result.files) == ("malformed", {"calc.py": ADDED})
    assert "Your other edits were applied" in result.error


@pytest.mark.parametrize("format", ["diff", "diff-fenced", "udiff", "whole"])
def test_a_truncated_reply_may_lack_edits_and_is_refused(format):
    result = apply_reply(TWO, GOOD[format] + "Next, the", format, TRUNCATED)
    assert (result.fault, result.files) == ("cut_off", TWO)


@pytest.mark.parametrize("format", ["whole", "patch"])
def test_a_reply_truncated_after_its_edits_are_surely_complete_is_applied(format):
    result = apply_reply(ONE, GOOD[format] + "It works by", format, TRUNCATED)
    assert (result.files, result.repairs) == ({"calc.py": ADDED}, ("cut_after_edit",))


@pytest.mark.parametrize("reply", [whole().removesuffix("```\n"), ADDED])
def test_the_only_file_is_written_although_it_was_cut_off(reply):
    result = apply_reply(ONE, reply, "whole", TRUNCATED)
    assert (result.files, result.repairs[0]) == ({"calc.py": ADDED}, "cut_in_file")


@pytest.mark.parametrize("reply", [whole().removesuffix("```\n"), f"calc.py\n{ADDED}"])
def test_one_of_several_files_is_not_written_if_it_was_cut_off(reply):
    assert apply_reply(TWO, reply, "whole", TRUNCATED).fault == "cut_off"


@pytest.mark.parametrize("name", ["calc.py", "Again:"])
def test_a_repetition_that_was_cut_off_leaves_the_complete_file(name):
    result = apply_reply(ONE, (whole(name=name) * 2).removesuffix("ss\n```\n"), "whole", TRUNCATED)
    assert result.files == {"calc.py": ADDED}
    assert "cut_after_edit" in result.repairs


def test_lenient_rules_drop_a_truncated_hunk():
    rules = EditRules(truncated=True, lenient=True)
    assert apply_reply(ONE, udiff().removesuffix(" b\n```\n"), "udiff", rules).files == ONE


def test_an_error_names_the_block_and_shows_the_nearest_lines():
    filler = "".join(f"value_{i} = {i}\n" for i in range(100))
    reply = diff() + diff("def sub(a, b):\n    return 0\n", "x\n")
    error = apply_reply({"calc.py": filler + CALC + filler}, reply, "diff").error
    assert error.startswith("Block 2 (calc.py) failed: its SEARCH lines are not in the file.")
    assert "differs is: '    return 0'" in error
    assert "103 to 108:\n```\n\n\ndef sub(a, b):\n    pass\n" in error


def test_an_error_shows_each_of_several_matches():
    error = apply_reply(ONE, diff("    pass\n", "x\n"), "diff").error
    assert "2 places" in error
    assert "at line 2" in error
    assert "at line 6" in error


def test_a_reply_that_needs_quadratic_searching_is_refused():
    reply = block("", " x\n  x\n" * 3000) + block("x\n" * 3000, "y\n")
    assert apply_reply({}, reply, "diff").fault == "too_complex"


def test_thousands_of_honest_blocks_are_not_too_complex():
    files = {"a.py": "".join(f"old {i}\n" for i in range(3000))}
    reply = "".join(block(f"old {i}\n", f"new {i}\n") for i in range(3000))
    assert apply_reply(files, reply, "diff").files == {"a.py": files["a.py"].replace("old", "new")}


def test_an_unknown_format_names_the_known_ones():
    with pytest.raises(ValueError, match="diff, diff-fenced, udiff, whole, patch"):
        apply_reply(ONE, "", "ed")


@every_format
def test_a_stub_without_a_final_newline_can_be_given_one(format):
    before, after = {"calc.py": CALC[:-1]}, {"calc.py": ADDED}
    assert apply_reply(before, write_change(before, after, format), format).files == after


def test_a_change_that_a_format_cannot_carry_is_an_error():
    with pytest.raises(ValueError, match="can't write"):
        write_change(ONE, {"calc.py": ">>>>>>> REPLACE\n"}, "diff")
