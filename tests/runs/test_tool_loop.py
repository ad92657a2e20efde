"""Models that edit by calling tools, through litellm and each provider's protocol."""

import asyncio
import json
import re
from dataclasses import fields, replace

import pytest
from evaluator_client import v1

from evaluator.attempt import Attempt, Reply
from evaluator.cli.transcripts import print_transcript
from evaluator.edits import write_change
from evaluator.edits.tools import view
from evaluator.exercise import Exercise
from evaluator.project_task import ProjectTask
from evaluator.prompts.conversations import first_prompt, tools_of
from evaluator.solvers import build_solver
from evaluator.spec import ModelOptions, TrialOptions
from evaluator.store.codec import decode, encode
from evaluator.trial import Trial, run_trial
from evaluator.trial.apply import Applier
from evaluator.verdict import Status, Verdict
from tests.edits.replies import TOOL_FORMATS
from tests.product import finished, spec, starter
from tests.scripted_model import CONTEXT_OVERFLOW, Completion, ScriptedModel
from tests.scripted_tools import EDITOR, in_protocol, signature, turn_of
from tests.service.servers import shell_suite

PRICED = '{"input_cost_per_token": 0.01, "output_cost_per_token": 0}'
TASK = "sh/task1"
PROJECT = ProjectTask(
    "python/project",
    "python",
    "Make it two.",
    stub={"src/place.py": "n = 1\n"},
    tests={"hidden_test.py": b"HIDDEN", "older_test.py": b"HIDDEN"},
    support={"src/other.py": b"m = 1\n", "setup.cfg": b"[x]\n"},
    reference={"src/place.py": "n = 2\n", "src/added.py": "HIDDEN = 1\n"},
    new_files=("src/*.py",),
    older_tests={"older_test.py": b"OLDER"},
)


def editor(command, path, **arguments):
    return EDITOR, {"command": command, "path": path, **arguments}


def patch(*lines):
    return "apply_patch", {"input": "\n".join(["*** Begin Patch", *lines, "*** End Patch"])}


def replacing(old):
    return editor("str_replace", "src/place.py", old_str=old, new_str="2")


def patching(old):
    return patch("*** Update File: src/place.py", "@@", f"-n = {old}", "+n = 2")


def editing(old):
    return "Edit", {"file_path": "/repo/src/place.py", "old_string": old, "new_string": "2"}


TURNS = {
    "str-replace": [[editor("view", "src/place.py")], [replacing("7")], [replacing("1")], "Done."],
    "apply-patch": [[("view", {"path": "src/place.py"})], [patching(7)], [patching(1)], "Done."],
    "edit": [[("search", {"pattern": "^n"})], [editing("7")], [editing("1")], "Done."],
}


class Killed(Exception):
    pass


def play(model, name, stored, edit_format="str-replace", dies=False, **options):
    """A trial of PROJECT, with a new solver and only what `stored` holds as JSON."""

    async def grade(files):
        return Verdict(Status.PASSED if files["src/place.py"] == "n = 2\n" else Status.FAILED)

    async def record(attempt):
        stored[attempt.number] = encode(attempt)
        if dies:
            raise Killed

    solver = build_solver(ModelOptions(name, model and model.url))
    trial = Trial(PROJECT, 0, TrialOptions(edit_format, **options), solver, grade, record)
    result = asyncio.run(run_trial(trial, [decode(Attempt, each) for each in stored.values()]))
    return result.outcome, [decode(Attempt, each) for each in stored.values()]


@pytest.mark.parametrize("edit_format", TURNS)
@pytest.mark.parametrize(
    "name", ["openai/local", "anthropic/claude-sonnet-4-5", "gemini/gemini-3-pro-preview"]
)
def test_a_bad_call_is_mended_and_a_stop_after_each_turn_repeats_none(name, edit_format):
    stored = {}
    with ScriptedModel(in_protocol(TURNS[edit_format])) as model:
        for _ in range(4):
            with pytest.raises(Killed):
                play(model, name, stored, edit_format, dies=True)
        outcome, [attempt] = play(model, name, stored, edit_format)
    assert outcome == "solved" and list(map(turn_of, model.requests)) == [0, 1, 2, 3]
    calls = [call for step in attempt.reply.steps for call in step.tool_calls]
    assert [call.fault for call in calls] == [None, "no_match", None]
    assert (attempt.reply.usage.prompt_tokens, attempt.reply.usage.steps) == (400, 4)
    assert {step.reasoning for step in attempt.reply.steps} == {"Hm."}
    first, *_, last = (json.dumps(request.body) for request in model.requests)
    assert "place.py" not in first and "added.py" not in first and "HIDDEN" not in last
    assert all(signature(turn) in last for turn in range(3))
    assert all(json.dumps(call.result) in last for call in calls) and "n = 1" in calls[0].result
    built_in = name.startswith("anthropic") and edit_format == "str-replace"
    assert ("text_editor_20250728" in first) == built_in


def test_each_call_is_carried_out_once(monkeypatch):
    shown, show = [], view.show
    monkeypatch.setattr(view, "show", lambda path, *how: shown.append(path) or show(path, *how))
    with ScriptedModel(in_protocol(TURNS["str-replace"])) as model:
        assert play(model, "openai/local", {})[0] == "solved"
    assert shown == ["src/place.py"]


def test_openais_own_models_get_apply_patch_as_a_free_form_tool(monkeypatch):
    import litellm

    from evaluator.solvers.model import endpoint

    call = {"id": "c", "type": "custom", "custom": {"name": "apply_patch", **patching(1)[1]}}
    answers = [Completion(None, "tool_calls", message={"tool_calls": [call]}), "Done."]
    with ScriptedModel(lambda request: answers[request.turn]) as model:
        # As if this were OpenAI's address.
        monkeypatch.setattr(endpoint.Endpoint, "is_custom", False)
        monkeypatch.setattr(litellm, "api_base", model.url)
        assert play(model, "openai/gpt-5", {}, "apply-patch")[0] == "solved"
    assert model.requests[0].body["tools"][0]["custom"]["name"] == "apply_patch"
    assert model.requests[1].messages[2]["tool_calls"] == [call]


def test_a_retry_goes_on_with_the_calls_so_far_and_gives_no_hint():
    turns = [[(EDITOR, '{"command": '), ("bash", {})], [editor("view", ".")], "-", [replacing("1")]]
    with ScriptedModel(in_protocol([*turns, ""])) as model:
        outcome, (first, second) = play(model, "openai/local", {}, max_turns=2)
    assert outcome == "solved" and first.reply.ending == "turn_limit"
    assert [call.fault for call in first.reply.steps[0].tool_calls] == ["bad_json", "unknown_tool"]
    assert (second.reply.ending, second.edit.status) == ("complete", "applied")
    retry = model.requests[2].messages
    assert [each["role"][0] for each in retry] == list("suattatau")
    assert retry[2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "place.py" not in retry[-1]["content"]


CUT = {
    "name": EDITOR,
    "arguments": json.dumps(editor("str_replace", "src/place.py", old_str="2")[1]),
}


@pytest.mark.parametrize(
    ("last", "ending", "fault"),
    [
        (CONTEXT_OVERFLOW, "context_overflow", None),
        (Completion("So I", "length"), "truncated", None),
        (
            Completion(None, "length", message={"tool_calls": [{"id": "c", "function": CUT}]}),
            "truncated",
            "cut_off",
        ),
    ],
)
def test_edits_made_before_the_tokens_ran_out_are_tested(last, ending, fault):
    first = in_protocol([[replacing("1")]])
    with ScriptedModel(lambda request: last if request.turn else first(request)) as model:
        outcome, [attempt] = play(model, "openai/local", {})
    assert (outcome, attempt.reply.ending, attempt.edit.fault) == ("solved", ending, fault)


@pytest.mark.parametrize(
    "text", [json.dumps(replacing("1")[1]), f"<tool_call>\n<function={EDITOR}>\n</function>"]
)
def test_a_call_that_arrives_as_text_is_not_carried_out_and_gets_a_hint(text):
    with ScriptedModel(lambda _: text) as model:
        _, [attempt] = play(model, "openai/local", {}, attempts=1)
    assert attempt.edit.status == "no_edit" and "tool parser" in attempt.reply.hint


def applied(edit_format, *calls, exercise=PROJECT):
    text = json.dumps([{"name": name, "arguments": arguments} for name, arguments in calls])
    reply, edit = Applier(exercise, exercise.stub, TrialOptions(edit_format)).apply(Reply(text))
    return replace(edit, tool_calls=reply.tool_calls)


def test_a_hidden_test_is_neither_shown_nor_changed():
    paths = (".", "hidden_test.py", "/repo/hidden_test.py", "older_test.py", "src/added.py")
    told = [
        c.result for c in applied("str-replace", *(editor("view", p) for p in paths)).tool_calls
    ]
    assert told[0] == "older_test.py\nsetup.cfg\nsrc/other.py\nsrc/place.py"
    assert "HIDDEN" not in str(told) and "OLDER" in told[3]
    for path in ("hidden_test.py", "older_test.py", "setup.cfg"):
        edit = applied("str-replace", editor("create", path, file_text=""))
        assert (edit.fault, edit.files) == ("not_editable", PROJECT.stub)
        assert "src/other.py, src/place.py" in edit.error


@pytest.mark.parametrize("edit_format", TOOL_FORMATS)
def test_search_is_offered_on_a_project_and_sees_the_edits_but_no_hidden_test(edit_format):
    options = TrialOptions(edit_format)
    assert "search" in [each["name"] for each in tools_of(PROJECT, options)]
    assert "search" not in [each["name"] for each in tools_of(starter(), options)]
    edits = json.loads(write_change(PROJECT.stub, {"src/place.py": "n = 2\n"}, edit_format))
    calls = [(each["name"], each["arguments"]) for each in edits]
    found = applied(edit_format, *calls, ("search", {"pattern": r"HIDDEN|OLDER|\d"})).tool_calls[-1]
    assert found.result == "older_test.py:1:OLDER\nsrc/other.py:1:m = 1\nsrc/place.py:1:n = 2"


def test_a_path_that_shows_a_test_does_not_edit_the_source_of_that_name():
    exercise = replace(PROJECT, stub={"index.js": "a\n"}, older_tests={"test/index.js": b"a\n"})
    for path in ("/repo/test/index.js", "/home/me/crates/test/index.js", "test/index.js"):
        inserting = editor("insert", path, insert_line=0, insert_text="b")
        hunk = patch(f"*** Update File: {path}", "-a", "+b")
        for edit_format, call in (("str-replace", inserting), ("apply-patch", hunk)):
            edit = applied(edit_format, call, exercise=exercise)
            assert (edit.fault, edit.files) == ("not_editable", exercise.stub)


def test_lines_can_be_edited_from_the_prompt_alone():
    exercise = Exercise("python/a", "python", "Do it.", {"a.py": "x\ny\n"}, {})
    task = first_prompt(exercise, TrialOptions("lines"))[-1].content
    version = re.search(r"a.py, version (\w+)\n```\n     1\tx\n     2\ty\n```", task)[1]
    edits = [{"start_line": 2, "end_line": 2, "new_text": "z"}]
    call = "replace_lines", {"path": "a.py", "version": version, "edits": edits}
    assert applied("lines", call, exercise=exercise).files == {"a.py": "x\nz\n"}
    assert (
        "version" not in first_prompt(exercise, TrialOptions("lines"), architect=True)[-1].content
    )


def test_any_source_file_of_a_project_may_change():
    edit = applied("str-replace", editor("create", "src/other.py", file_text="m = 2\n"))
    assert edit.files == {**PROJECT.stub, "src/other.py": "m = 2\n"}
    deleting = patch("*** Delete File: src/other.py", "*** Delete File: src/place.py")
    assert applied("apply-patch", deleting).files == {"src/other.py": None}
    assert applied(
        "apply-patch",
        deleting,
        exercise=Exercise(**{f.name: getattr(PROJECT, f.name) for f in fields(Exercise)}),
    ).fault


@pytest.mark.parametrize("edit_format", TOOL_FORMATS)
def test_the_baselines(edit_format):
    _, [attempt] = play(None, "reference", {}, edit_format)
    assert (attempt.edit.status, attempt.edit.files) == ("applied", PROJECT.reference)
    assert play(None, "noop", {}, edit_format)[1][0].edit.status == "no_edit"


def in_shell(model, tmp_path, **pace):
    asked = spec(model, suite=shell_suite(tmp_path), exercises=(), **pace)
    asked.trial.edit_format = "str-replace"
    return asked


def writing(client, tmp_path, number):
    [path] = client.get_exercise(str(tmp_path), TASK).files
    return editor("create", path, file_text=f"echo {number}\n")


@pytest.mark.toolchain
@pytest.mark.parametrize("stream", [False, True])
def test_a_run_keeps_its_budget_at_each_turn_and_is_regraded(client, tmp_path, capsys, stream):
    turns = [[editor("view", ".")], [("bash", {})], None, "Done."]
    with ScriptedModel(in_protocol(turns)) as model:
        asked = in_shell(model, tmp_path, max_cost=1.5)
        asked.model.params_json, asked.model.stream = PRICED, stream
        turns[2] = [writing(client, tmp_path, 1)]
        run = finished(client, asked)
        assert (run.stop_cause, run.summary.usage.cost) == (v1.STOP_CAUSE_MAX_COST, 2)
        assert finished(client, v1.RunSpec(regrade=run.id)).summary.errors == 1
        run = client.wait(client.resume_run(run.id, v1.Pace(max_cost=3.5)).id)
        again = finished(client, v1.RunSpec(regrade=run.id))
    assert (len(model.requests), run.summary.usage.cost, run.conditions["max_turns"]) == (
        4,
        4,
        "50",
    )
    for summary in (run.summary, again.summary):
        assert (summary.solved_first_attempt, summary.replies, summary.well_formed_rate) == (
            1,
            1,
            0,
        )
        assert summary.faults == {"unknown_tool": 1}
    print_transcript(client.get_trial(run.id, TASK))
    shown = capsys.readouterr().out
    assert "Step 4" in shown and "Error (unknown_tool)" in shown and "file_text: echo 1" in shown


@pytest.mark.toolchain
@pytest.mark.parametrize(("mended", "cause"), [(1, "failed_tests"), (-1, "malformed.unknown_tool")])
def test_replies_from_a_file_and_the_cause_of_a_failure(client, tmp_path, mended, cause):
    asked = in_shell("made-elsewhere", tmp_path / "suite")
    calls = [("bash", {}), writing(client, tmp_path / "suite", 5)][::mended]
    reply = json.dumps([{"name": name, "input": arguments} for name, arguments in calls])
    (tmp_path / "r.jsonl").write_text(json.dumps({"exercise": TASK, "reply": reply}))
    asked.replies = str(tmp_path / "r.jsonl")
    [trial] = client.list_trials(finished(client, asked).id)
    assert (trial.cause, trial.attempts[0].verdict) == (cause, v1.VERDICT_STATUS_FAILED)


@pytest.mark.parametrize("edit_format", TOOL_FORMATS)
def test_apply_edit_and_grade_reply_give_each_calls_result(client, tmp_path, edit_format):
    suite = str(shell_suite(tmp_path))
    files = dict(client.get_exercise(suite, TASK, edit_format).files)
    reply = write_change(files, dict.fromkeys(files, "echo 1\n"), edit_format)
    request = v1.GradeReplyRequest(suite=suite, exercise=TASK, reply=reply, edit_format=edit_format)
    graded = client.grade_reply(request)
    assert graded.solved and graded.edit == client.apply_edit(files, reply, edit_format)
    assert graded.edit.tool_calls[0].result
    tools = map(json.loads, client.get_exercise(suite, TASK, edit_format).tools)
    assert graded.edit.tool_calls[0].name in [tool["function"]["name"] for tool in tools]
