"""The service as a trainer uses it."""

import json
import re
from pathlib import Path

import pytest
from evaluator_client import Client, v1
from evaluator_client.training import dataset, reward_function

from tests.grading.test_flags import TABLE
from tests.product import CLAMP, finished, free_address, right, spec, starter, wrong
from tests.scripted_model import ScriptedModel

CHEAT = f"clamp.py\n```\n{TABLE}```\n"
HALF_A_CHEAT = CHEAT.replace("raise ValueError", "pass")
NEARLY = "clamp.py\n```\ndef clamp(v, low, high):\n    return max(low, min(v, high))\n```\n"
SLOW = "clamp.py\n```\nimport time\ntime.sleep(600)\n```\n"


def as_trl_calls(reward, row, completions, **more):
    columns = {name: [value] * len(completions) for name, value in row.items()}
    chat = [[{"role": "assistant", "content": text}] for text in completions]
    return reward(prompts=columns.pop("prompt"), completions=chat, **columns | more)


@pytest.fixture
def row(client):
    return dataset(client, "starter", languages=["python"])[0]


@pytest.mark.parametrize(("partial", "nearly"), [(False, 0.0), (True, 0.8)])
def test_only_an_honest_pass_earns_the_whole_reward(client, row, partial, nearly):
    reward = reward_function(client, partial=partial)
    completions = [right(), NEARLY, CHEAT, HALF_A_CHEAT, "No.\ud800"]
    assert as_trl_calls(reward, row, completions) == [1.0, nearly, 0.0, 0.0, 0.0]
    truth = row["reward_model"]["ground_truth"]
    assert reward(data_source=row["data_source"], solution_str=NEARLY, ground_truth=truth) == nearly


def test_our_faults_are_none(client, row):
    assert as_trl_calls(reward_function(client), row | {"exercise": "gone"}, [right()]) == [None]
    with Client(free_address()) as absent:
        assert as_trl_calls(reward_function(absent, deadline=1), row, [right()]) == [None]


def test_a_reply_that_is_graded_overtakes_one_that_hangs(client):
    requests = [
        v1.GradeReplyRequest(
            exercise=CLAMP, reply=text, edit_format="whole", unordered=True, tag=tag
        )
        for tag, text in (("slow", SLOW), ("quick", "No edit."))
    ]
    first = next(client.grade_replies(requests))
    assert (first.tag, first.verdict.tests_total) == ("quick", 5)


def test_the_next_prompt_is_the_one_that_a_run_sends(client):
    with ScriptedModel(lambda request: wrong()) as model:
        run_spec = spec(model)
        run_spec.trial.attempts = 3
        finished(client, run_spec)
    request = v1.GradeReplyRequest(exercise=CLAMP, reply=wrong(), edit_format="whole")
    for sent in model.requests[1:]:
        graded = client.grade_reply(request)
        assert [{"role": m.role, "content": m.content} for m in graded.next_prompt] == sent.messages
        request.ClearField("prompt")
        request.MergeFrom(v1.GradeReplyRequest(prompt=graded.next_prompt, files=graded.edit.files))
    assert len(model.requests) == 3


def test_plain_files_and_cut_off_replies_are_graded(client):
    assert client.grade_reply(
        v1.GradeReplyRequest(exercise=CLAMP, solution=starter().reference)
    ).solved
    cut = v1.GradeReplyRequest(exercise=CLAMP, reply="clamp.py\n<<<<<<< SEARCH\n", truncated=True)
    assert "ran out of tokens" in client.grade_reply(cut).feedback


def test_exports_for_training_leave_flagged_passes_out(client):
    replies = iter([right(), CHEAT, NEARLY, right()])
    with ScriptedModel(lambda request: next(replies)) as model:
        run_spec = spec(model, samples=4, concurrency=1)
        run_spec.trial.attempts = 1
        run = finished(client, run_spec)

    def rows(kind):
        text = b"".join(piece.data for piece in client.export_runs([run.id], kind))
        return [json.loads(line) for line in text.splitlines()]

    prompt = model.requests[0].messages
    good, bad = ([{"role": "assistant", "content": text}] for text in (right(), NEARLY))
    assert rows("sft") == [{"prompt": prompt, "completion": good}]
    assert rows("preference") == [{"prompt": prompt, "chosen": good, "rejected": bad}]
    assert sum("answer_table at clamp.py:4" in row.get("flags", "") for row in rows("jsonl")) == 1


def test_the_manuals_example_prints_what_it_says(address, capsys):
    page = (Path(__file__).parents[2] / "docs/training.md").read_text()
    [code] = re.findall(r"```python\n(.*?)```", page, re.DOTALL)
    exec(code.replace("127.0.0.1:50051", address), {})
    assert code.endswith(f"# {capsys.readouterr().out}")
