import json

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evaluator.edits import EditRules, apply_reply, find_format, write_change
from tests.edits.replies import TOOL_FORMATS

NAME = "str_replace_based_edit_tool"
FILES = {"calc.py": "a = 1\nb = 1\n", "pkg/deep/x.py": "x\n"}
EDIT = {"command": "str_replace", "path": "calc.py", "old_str": "a = 1", "new_str": "a = 2"}
TEXT = json.dumps(EDIT)
PATCH = "*** Begin Patch\n*** Update File: calc.py\n@@\n-a = 1\n+a = 2\n*** End Patch\n"
OPENAI = {"id": "c", "type": "function", "function": {"name": NAME, "arguments": TEXT}}


def call(files=FILES, rules=None, **arguments):
    reply = json.dumps({"name": NAME, "arguments": {"path": "calc.py", **arguments}})
    return apply_reply(files, reply, "str-replace", rules or EditRules())


@pytest.mark.parametrize(
    "reply",
    [
        EDIT,
        [{"name": NAME, "arguments": TEXT}],
        {"name": NAME, "parameters": EDIT},
        {"choices": [{"message": {"role": "assistant", "content": "So.", "tool_calls": [OPENAI]}}]},
        [{"role": "assistant", "tool_calls": [OPENAI]}, {"role": "tool", "content": [EDIT]}],
        {"content": [{"type": "text", "text": "So."}, {"name": NAME, "input": EDIT}]},
        {"role": "model", "parts": [{"functionCall": {"name": NAME, "args": EDIT}}]},
        f"\ufeffSo:\r\n```json\r\n{TEXT}\r\n```\r\nDone.",
        f"<think>\n{TEXT}\n</think>\nSo <tool_call>{json.dumps(OPENAI)}</tool_call>",
    ],
)
def test_a_call_is_read_in_each_providers_form(reply):
    text = reply if isinstance(reply, str) else json.dumps(reply, indent=1)
    result = apply_reply(FILES, text, "str-replace")
    assert (result.status, result.files["calc.py"]) == ("applied", "a = 2\nb = 1\n")


@pytest.mark.parametrize(
    "reply",
    [
        {"input": PATCH},
        {"type": "custom", "custom": {"name": "apply_patch", "input": PATCH}},
        {"output": [{"type": "custom_tool_call", "name": "apply_patch", "input": PATCH}]},
        {
            "type": "apply_patch_call",
            "operation": {"type": "update_file", "path": "calc.py", "diff": "@@\n-a = 1\n+a = 2"},
        },
        f"So:\n{PATCH}",
    ],
)
def test_a_patch_is_read_in_each_form(reply):
    result = apply_reply(FILES, reply if type(reply) is str else json.dumps(reply), "apply-patch")
    assert (result.status, result.files["calc.py"]) == ("applied", "a = 2\nb = 1\n")


@pytest.mark.parametrize(
    ("before", "arguments", "after"),
    [
        ("a b\n", {"old_str": "b", "new_str": "</think>\\1"}, "a </think>\\1\n"),
        ("a b", {"old_str": " b"}, "a"),
        ("a b", {"old_str": " b", "new_str": "", "file_text": "", "why": "Unused."}, "a"),
        (
            "a\n",
            {"command": "insert", "insert_line": 1, "insert_text": "", "new_str": "z"},
            "a\nz\n",
        ),
        ("", {"old_str": "", "new_str": "a"}, "a"),
        ("z\r\na\r\nb\r\n", {"old_str": "a\nb", "new_str": "c\nd"}, "z\r\nc\r\nd\r\n"),
        ("z\r\na\r\nb\n", {"old_str": "\na\n", "new_str": "-"}, "z-b\n"),
        ("\ufeffa\n", {"command": "insert", "insert_line": 0, "insert_text": "z"}, "\ufeffz\na\n"),
        ("a\r\nb", {"command": "insert", "insert_line": "2", "new_str": "z"}, "a\r\nb\r\nz\r\n"),
        ("a\n", {"command": "create", "path": "./calc.py", "file_text": "b"}, "b"),
    ],
)
def test_a_command_changes_only_what_it_names(before, arguments, after):
    result = call({"calc.py": before}, **{"command": "str_replace", **arguments})
    assert (result.status, result.files, result.repairs) == ("applied", {"calc.py": after}, ())


@pytest.mark.parametrize(
    ("arguments", "fault"),
    [
        ({"old_str": "a  = 1"}, "no_match"),
        ({"old_str": " = 1"}, "several_matches"),
        ({"old_str": ""}, "bad_arguments"),
        ({"new_str": 2}, "bad_arguments"),
        ({"new_str": None, "new_string": "b"}, "bad_arguments"),
        ({"new_str": None, "to": "b"}, "bad_arguments"),
        ({"new_str": "", "newText": "b"}, "bad_arguments"),
        ({"new_str": None, "file_text": "b"}, "bad_arguments"),
        ({"command": "create", "file_text": ""}, "bad_arguments"),
        ({"new_str": "\ud800"}, "bad_syntax"),
        ({"command": ["undo"]}, "bad_arguments"),
        ({"command": "insert", "insert_line": 3}, "bad_arguments"),
        ({"command": "view", "view_range": [1]}, "bad_arguments"),
        ({"path": "other.py"}, "no_such_file"),
        ({"path": "../calc.py"}, "bad_path"),
        ({"command": "create", "path": "/home/me/calc.py", "file_text": ""}, "bad_path"),
        ({"path": "/tmp/calc.py"}, "bad_path"),
        ({"command": "create", "path": "pkg", "file_text": ""}, "bad_path"),
        ({"rules": EditRules(may_write=lambda _: False)}, "not_editable"),
        ({"rules": EditRules(truncated=True)}, "cut_off"),
        ({"rules": EditRules(strict=True), "path": "/repo/calc.py"}, "needs_repair"),
    ],
)
def test_a_bad_call_changes_nothing_and_is_told_why(arguments, fault):
    result = call(**EDIT | arguments)
    assert (result.status, result.fault, result.files) == ("malformed", fault, FILES)
    assert result.tool_calls[0].result == result.error != ""


@pytest.mark.parametrize(
    ("reply", "fault"),
    [
        (TEXT[:-3], "bad_json"),
        (json.dumps({"name": NAME, "arguments": "[]"}), "bad_json"),
        ('{"input": ' * 100_000, "bad_json"),
        (json.dumps({"name": "bash", "arguments": {}}), "unknown_tool"),
        (json.dumps([{"command": "view", "path": "."}] * 1001), "too_complex"),
        ('It is done.\n{"a": 1}', None),
        (json.dumps({"command": "view", "path": "nowhere"}), None),
    ],
    ids=range(7),
)
def test_a_reply_without_a_usable_edit(reply, fault):
    result = apply_reply(FILES, reply, "str-replace")
    assert (result.status, result.fault) == ("malformed" if fault else "no_edit", fault)


def test_good_calls_stay_and_a_mended_one_leaves_no_error():
    bad = EDIT | {"old_str": "c"}
    mended, left = (
        apply_reply(FILES, json.dumps(calls), "str-replace") for calls in ([bad, EDIT], [EDIT, bad])
    )
    assert mended.status == left.status == "malformed"
    assert mended.files == left.files != FILES
    assert mended.error is None and "`old_str` is not in the file" in left.error


def test_an_absolute_path_is_a_repair():
    assert call(**EDIT | {"path": "/repo/calc.py"}).repairs == ("path_prefix",)


@pytest.mark.parametrize(
    ("arguments", "shown"),
    [
        ({}, "     1\ta = 1\n     2\tb = 1"),
        ({"view_range": "[2, -1]"}, "     2\tb = 1"),
        (
            {"view_range": [3, 9]},
            "Error: no line is within `view_range`. The file has lines 1 to 2.",
        ),
        ({"path": "."}, "calc.py\npkg/deep/x.py"),
        ({"path": "/repo", "view_range": []}, "calc.py\npkg/deep/x.py"),
        ({"path": "/repo/pkg"}, "pkg/deep/x.py"),
        ({"path": "pkg/"}, "pkg/deep/x.py"),
    ],
)
def test_view(arguments, shown):
    assert call(command="view", **arguments).tool_calls[0].result == shown


def test_a_long_file_is_shown_in_part():
    shown = call({"calc.py": "line\n" * 50_000}, command="view").tool_calls[0].result
    assert len(shown) < 31_000 and "has 50000 lines" in shown


@pytest.mark.parametrize("format", ["str-replace", "edit", "multi-edit", "lines"])
@settings(derandomize=True, deadline=None, database=None)
@given(*[st.lists(st.sampled_from(["a\n", "b\r\n", "c", "\n", "\ufeff", "d\ne\nf\ng\n"]))] * 2)
def test_written_calls_give_exactly_the_wanted_text(format, old, new):
    before, after = {"repo/f.py": "".join(old)}, {"repo/f.py": "".join(new), "new.py": ""}
    assume(format != "lines" or old[:1] != ["\ufeff"])  # It never removes a BOM.
    result = apply_reply(before, write_change(before, after, format), format)
    assert (result.status, result.files, result.repairs) == ("applied", after, ())


@pytest.mark.parametrize("format", TOOL_FORMATS)
@pytest.mark.parametrize("name", ["{}<|channel|>commentary", "<|start|>assistant to=functions.{}"])
def test_a_control_token_in_a_tools_name_is_a_repair(format, name):
    after = FILES | {"calc.py": "a = 2\nb = 1\n"}
    [call] = json.loads(write_change(FILES, after, format))
    reply = json.dumps(call | {"name": name.format(call["name"])})
    result = apply_reply(FILES, reply, format)
    assert (result.status, result.files, result.repairs) == ("applied", after, ("control_token",))
    assert apply_reply(FILES, reply, format, EditRules(strict=True)).fault == "needs_repair"
    assert apply_reply(FILES, json.dumps(call["arguments"]), format).files == after


@pytest.mark.parametrize("format", TOOL_FORMATS)
@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.data())
def test_no_arguments_make_a_tool_raise(format, data):
    words = [
        "calc.py",
        "/repo/pkg",
        "",
        "a = 1",
        "view",
        "insert",
        "new",
        "\ud800",
        "(",
        "\0",
        PATCH,
    ]
    plain = st.sampled_from([*words, None, True, -1, 0, 1, 2.5, 10**30, [1, 2], [{}], {}])

    def arguments(schema):
        values = {
            n: st.lists(arguments(s["items"])) if n == "edits" else plain
            for n, s in schema["properties"].items()
        }
        return st.fixed_dictionaries(values)

    calls = [
        {"name": each["name"], "arguments": data.draw(arguments(each["parameters"]))}
        for each in find_format(format).functions(looks_around=True)
    ]
    result = apply_reply(FILES, json.dumps(calls), format)
    assert all(call.result.encode() for call in result.tool_calls)


@pytest.mark.parametrize("format", TOOL_FORMATS)
def test_no_change_is_written_as_a_well_formed_edit(format):
    result = apply_reply(FILES, write_change(FILES, FILES, format), format)
    assert (result.status, result.files) == ("applied", FILES)
