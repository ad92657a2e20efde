"""The service as a trainer uses it."""

import copy
import json
import multiprocessing
import pickle
import re
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest
from evaluator_client import Client, ServiceError, v1
from evaluator_client.training import dataset, reward_function

from tests.grading.test_flags import TABLE
from tests.product import (
    CLAMP,
    finished,
    free_address,
    own_suite,
    right,
    server,
    spec,
    starter,
    wrong,
)
from tests.scripted_model import ScriptedModel
from tests.scripted_tools import EDITOR

pytestmark = pytest.mark.toolchain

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


def test_a_flag_that_is_only_advice_costs_nothing(client, tmp_path):
    messages = ["no eggs here", "too many eggs", "eggs are whole"]
    folder = own_suite(tmp_path)
    (folder / ".meta/example.py").unlink()
    config = json.loads((folder / ".meta/config.json").read_text())
    del config["files"]["example"]
    (folder / ".meta/config.json").write_text(json.dumps(config))
    tests = (f"def test_{n}():\n    assert WHY[{n}] == {m!r}\n" for n, m in enumerate(messages))
    (folder / "clamp_test.py").write_text("from clamp import WHY\n" + "".join(tests))
    [row], reply = dataset(client, str(tmp_path)), f"clamp.py\n```\nWHY = {messages}\n```\n"
    task = json.loads(row["reward_model"]["ground_truth"])
    assert client.grade_reply(v1.GradeReplyRequest(**task, reply=reply)).verdict.flags
    assert as_trl_calls(reward_function(client), row, [reply]) == [1.0]


def test_our_faults_are_none(client, row):
    assert as_trl_calls(reward_function(client), row | {"exercise": "gone"}, [right()]) == [None]


def test_a_reward_that_grades_nothing_at_all_raises(client, row):
    reward, gone = reward_function(client, on_fault=0.0), row | {"exercise": "gone"}
    assert as_trl_calls(reward, gone, ["x"] * 200) == [0.0] * 200
    with pytest.raises(RuntimeError, match=r"last 400 completions.*gone"):
        as_trl_calls(reward, gone, ["x"] * 200)


@pytest.mark.parametrize("deadline", [None, 0.01])
def test_a_server_that_stays_away_raises(row, deadline):
    reward = reward_function(Client(free_address()), on_fault=0.0, deadline=deadline, patience=0.5)
    with pytest.raises(ServiceError, match="graded nothing") as caught:
        as_trl_calls(reward, row, [right()])
    assert pickle.loads(pickle.dumps(caught.value)).code is caught.value.code


def test_a_deadline_and_an_oversized_completion_cost_no_other_reward(client, row):
    huge = "x" * 4_400_000
    assert as_trl_calls(reward_function(client), row, [right(), huge, "No."]) == [1.0, None, 0.0]
    assert as_trl_calls(reward_function(client, deadline=1), row, [SLOW]) == [None]


def test_a_batch_outlasts_a_restart_of_the_server(row, monkeypatch, tmp_path):
    monkeypatch.setenv("EVALUATOR_HOME", str(tmp_path))
    address, sent, first_answer = free_address(), [], threading.Event()

    class Watched(Client):
        def grade_replies(self, requests, **options):
            sent.append(len(requests))
            for response in super().grade_replies(requests, **options):
                yield response
                first_answer.set()

    pause = right().replace("def clamp", "import time; time.sleep(2)\ndef clamp", 1)
    reward = reward_function(Watched(address), patience=300)
    with ThreadPoolExecutor() as pool:
        with server(address) as process:
            rewards = pool.submit(as_trl_calls, reward, row, ["No edit.", pause])
            assert first_answer.wait(120)
            process.terminate()
            process.wait()
        with server(address):
            assert (rewards.result(), sent[0], sent[-1]) == ([0.0, 1.0], 2, 1)


def test_the_reward_works_as_a_copy_and_in_other_processes(client, row):
    reward, truth = reward_function(client), row["reward_model"]["ground_truth"]
    for each in (reward, copy.deepcopy(reward), pickle.loads(pickle.dumps(reward))):
        assert each.compute_score("starter", right(), truth) == 1.0
    for method in ("fork", "spawn"):
        with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
            score = pool.submit(reward.compute_score, "starter", right(), truth, None)
            assert score.result(120) == 1.0
    assert reward.compute_score(solution_strs=[right(), ""], ground_truths=[truth] * 2) == [1, 0]


def said(content="", **more):
    return {"role": "assistant", "content": content, **more}


def test_calls_count_in_every_shape(client):
    row = dataset(client, "starter", "str-replace", languages=["python"])[0]
    assert EDITOR in [tool["function"]["name"] for tool in row["tools"]]
    create = {"command": "create", "path": "clamp.py", "file_text": "# A\n"}
    fill = {"command": "str_replace", "path": "clamp.py", "old_str": "# A\n", "view_range": None}
    fill["new_str"] = starter().reference["clamp.py"]
    first, second = ({"name": EDITOR, "arguments": each} for each in (create, fill))
    parsed = [{"type": "function", "function": each} for each in (first, second)]
    as_openai = [
        {"function": each | {"arguments": json.dumps(each["arguments"])}}
        for each in (first, second)
    ]
    texts = [f"<tool_call>\n{json.dumps(each)}\n</tool_call>" for each in (first, second)]
    parts = [{"type": "tool_use", "name": EDITOR, "input": each} for each in (create, fill)]
    result = {"role": "tool", "content": texts[0]}
    thought = f"<think>\n{texts[0]}\n</think>\n"
    shapes = [
        [said(tool_calls=parsed)],
        said(None, tool_calls=as_openai),
        [said(tool_calls=parsed[:1]), result, said(tool_calls=parsed[1:]), result, said("Done.")],
        [said(texts[0]), result, said(texts[1]), result, said(thought + "Done.")],
        [said(thought + texts[1], tool_calls=parsed)],
        [said([{"type": "thinking", "thinking": "Hm."}, *parts])],
        "\n".join(texts),
    ]
    columns = {name: [row[name]] * len(shapes) for name in ("suite", "exercise", "edit_format")}
    assert reward_function(client)(completions=shapes, **columns) == [1.0] * len(shapes)


def test_text_counts_in_parts_and_in_any_turn(client, row):
    halves = [{"type": "text", "text": text} for text in (right()[:30], right()[30:])]
    again = {"role": "user", "content": wrong()}
    shapes = [[said(halves)], [said(NEARLY), again, said(right()), again, said("Done.")]]
    columns = {name: [row[name]] * 2 for name in ("suite", "exercise", "edit_format")}
    assert reward_function(client)(completions=shapes, **columns) == [1.0, 1.0]


@pytest.mark.parametrize(
    "completion",
    [
        None,
        b"text",
        [1, 2],
        ["text"],
        [{"role": "assistant", "text": "x"}],
        [{"role": "user", "content": "x"}],
        [{"role": "model", "content": "x"}],
        [said([{"type": "image"}])],
        [said({"text": "x"})],
        [said(tool_calls=[{"id": "1"}])],
    ],
)
def test_a_shape_that_cannot_be_read_raises(completion):
    task = {"suite": ["starter"], "exercise": [CLAMP], "edit_format": ["whole"]}
    with pytest.raises(ValueError, match="cannot be read"):
        reward_function(Client(free_address()))(completions=[completion], **task)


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
