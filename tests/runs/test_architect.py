"""An architect describes the change, and an editor makes it."""

import pytest
from evaluator_client import v1

from evaluator.cli.format_table import print_format_tables
from tests.analysis.made_runs import MadeRuns, trials
from tests.product import cli, finished, spec
from tests.scripted_model import BAD_KEY, Completion, ScriptedModel
from tests.scripted_tools import EDITOR, in_protocol
from tests.service.servers import configured, echo, refusal, shell_suite

TASK = "sh/task1"


@pytest.fixture
def pair(tmp_path, monkeypatch):
    monkeypatch.setenv("FIRST_KEY", "the-architects-key")

    def asked(architect, editor, **options):
        made = spec(architect, suite=shell_suite(tmp_path), exercises=())
        made.model.api_key_env, made.model.temperature = "FIRST_KEY", 0.5
        made.model.params_json = '{"input_cost_per_token": 0.01, "output_cost_per_token": 0}'
        made.editor.CopyFrom(v1.EditorOptions(model="openai/ed", api_base=editor.url, **options))
        return made

    return asked


@pytest.mark.toolchain
def test_each_model_has_its_own_conversation_key_options_and_usage(client, pair):
    with (
        ScriptedModel(lambda request: f"<think>Hm.</think>Echo {2 - request.turn}!") as architect,
        ScriptedModel(lambda request: echo(1 if "Echo 1!" in request.last else 2)) as editor,
    ):
        run = finished(client, pair(architect, editor, max_tokens=99))
        again = finished(client, v1.RunSpec(regrade=run.id))
    assert (run.model, run.summary.solved, again.summary.solved) == (
        "openai/gpt-4o + openai/ed",
        1,
        1,
    )
    assert len(architect.requests) == len(editor.requests) == 2
    assert not next(client.list_trials(again.id)).note
    named = [run.conditions[n] for n in ("edit_format", "editor_model", "editor_edit_format")]
    assert named == ["architect", "openai/ed", "whole"]
    planning, editing = architect.requests[1], editor.requests[1]
    assert planning.messages[2]["content"] == "Echo 2!" and "did not pass" in planning.last
    assert editing.turn == 0 and "echo 2" in editing.last
    assert not any(text in editing.text for text in ("Print the number", "Hm.", "did not pass"))
    assert "architects-key" in str(planning.headers) and "architects" not in str(editing.headers)
    assert (editing.body["max_tokens"], editing.body.get("temperature")) == (99, None)
    summary = run.summary
    assert (summary.usage.prompt_tokens, summary.editor_usage.prompt_tokens) == (400, 200)
    assert (summary.architect_usage.cost, summary.unpriced_replies) == (2, 2)
    assert not summary.editor_usage.HasField("cost")


def test_the_plan_is_stored_before_an_editor_that_calls_tools_is_asked(client, pair, tmp_path):
    with (
        ScriptedModel(lambda _: "Echo 1.") as architect,
        ScriptedModel(lambda _: BAD_KEY) as editor,
    ):
        run = finished(client, pair(architect, editor, edit_format="str-replace"))
        assert run.error.startswith("The editor: ") and "`editor.api_key_env`" in run.error
        [path] = client.get_exercise(str(tmp_path), TASK).files
        call = EDITOR, {"command": "create", "path": path, "file_text": "echo 1\n"}
        editor.script = in_protocol([[call], "Done."])
        assert client.wait(client.resume_run(run.id).id).summary.solved_first_attempt == 1
    assert len(architect.requests) == 1 and editor.requests[-1].turn == 1
    steps = client.get_trial(run.id, TASK).attempts[0].transcript.reply.steps
    assert [step.role for step in steps] == ["architect", "editor", "editor"]
    assert "Echo 1." in steps[1].prompt[-1].content


def test_the_architect_edits_nothing_and_without_a_plan_no_editor_is_asked(client, pair):
    plans = (echo(1), Completion("<think>So", "length"))
    with (
        ScriptedModel(lambda request: plans[request.turn]) as architect,
        ScriptedModel(lambda _: "No.") as editor,
    ):
        summary = finished(client, pair(architect, editor)).summary
    assert (summary.causes, len(editor.requests)) == ({"reasoning_exhausted": 1}, 1)


def test_under_aiders_protocol_the_editor_mends_its_own_edit(client, pair):
    bad = "<<<<<<< SEARCH\nnothing\n=======\necho 1\n>>>>>>> REPLACE\n"
    with (
        ScriptedModel(lambda _: "Echo 1.") as architect,
        ScriptedModel(lambda r: bad if r.turn < 2 else bad.replace("nothing\n", "")) as editor,
    ):
        asked = pair(architect, editor, edit_format="diff")
        asked.trial.protocol = v1.PROTOCOL_AIDER
        assert finished(client, asked).summary.solved_first_attempt == 1
    assert (len(architect.requests), len(editor.requests)) == (1, 3)
    assert "Echo 1." in editor.requests[2].text and editor.requests[2].body["temperature"] == 0


def test_a_servers_rules_cover_the_editor(tmp_path, monkeypatch):
    monkeypatch.setenv("OWN_KEY", "a-key")
    config = """
    [[models]]
    name = "a"
    model = "openai/a"
    api_base = "http://127.0.0.1:9/a"
    [[models]]
    name = "b"
    model = "openai/b"
    api_base = "http://127.0.0.1:9/b"
    api_key_env = "OWN_KEY"
    """
    with configured(tmp_path, config) as client:
        asked = {"model": {"model": "a"}, "editor": {"model": "b"}}
        editor = client.create_run(asked, validate_only=True).spec.editor
        assert (editor.model, editor.api_base[-1], editor.api_key_env) == (
            "openai/b",
            "b",
            "OWN_KEY",
        )
        for switch, fields in {
            "allow_api_base": {"model": "b", "api_base": "http://127.0.0.1:9/c"},
            "allow_api_key_env": {"model": "a", "api_key_env": "OWN_KEY"},
            "allow_any_param": {"model": "b", "params_json": '{"mirostat": 1}'},
            "allow_any_model": {"model": "openai/c", "api_base": ""},
        }.items():
            assert switch in str(refusal(client.create_run, asked | {"editor": fields}))


def test_several_formats_are_set_side_by_side(address, tmp_path):
    formats = ("--edit-format", "whole", "--edit-format", "apply-patch")
    done = cli("run", shell_suite(tmp_path), *formats, "--server", address)
    table = done.stdout.partition("Which format suits")[2].splitlines()
    assert [row.split()[-2:] for row in table if row.startswith(formats[1::2])] == [["1", "1"]] * 2
    assert "Every difference in solve rate is within noise." in table


def test_the_table_says_which_format_is_better(capsys):
    made = MadeRuns()
    outcomes = {"diff": "u" * 12 + "s" * 8, "whole": "s" * 20, "str-replace": "s" * 19 + "u"}
    runs = [made.add("m", trials(o), conditions={"edit_format": f}) for f, o in outcomes.items()]
    print_format_tables(made, runs)
    said = capsys.readouterr().out
    assert "whole solves more than diff, by more than noise: +60.0 points" in said
    assert "more than str-replace" not in said and "Every other difference" in said
