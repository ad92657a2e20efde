"""Runs of replies that were made elsewhere."""

import json

import pytest
from evaluator_client import ServiceError, v1

from tests.product import CLAMP, cli_runs, finished, right, wrong

pytestmark = pytest.mark.toolchain


def replies_file(path, *rows):
    path.write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    return path


def spec_of(path, **selection):
    return v1.RunSpec(replies=str(path), selection=selection, trial={"edit_format": "whole"})


@pytest.mark.parametrize("remote", [False, True])
def test_the_file_decides_the_exercises_the_samples_and_the_name(tmp_path, address, remote):
    replies_file(
        path := tmp_path / "my model.jsonl",
        {"exercise": CLAMP, "reply": wrong()},
        {"exercise": CLAMP, "reply": right(), "attempt": 2},
        {"exercise": CLAMP, "reply": wrong(), "sample": 1},
    )
    where = ("--server", address) if remote else ()
    [run] = cli_runs("run", "--replies", path, "--edit-format", "whole", *where)
    assert (run["model"], run["baseline"]) == ("my model", False)
    assert [trial["outcome"] for trial in run["trials"]] == ["solved", "unsolved"]
    assert run["spec"]["replies"].startswith("upload:") == remote


def test_a_chosen_exercise_with_no_reply_is_an_error_and_not_a_failure(client, tmp_path):
    path = replies_file(tmp_path / "reference.jsonl", {"exercise": CLAMP, "reply": right()})
    run = finished(client, spec_of(path, languages=["python"]))
    assert (run.summary.solved, run.summary.unsolved, run.baseline) == (1, 0, False)
    assert run.summary.errors == run.summary.trials - 1 > 0
    replies_file(path, {"exercise": CLAMP, "reply": wrong()})
    with pytest.raises(ServiceError, match="the replies have changed"):
        client.resume_run(run.id)


@pytest.mark.parametrize(
    ("exercise", "said"), [("python/clmap", "Did you mean python/clamp"), ("clamp", "several")]
)
def test_a_reply_for_no_one_exercise_is_refused(client, tmp_path, exercise, said):
    path = replies_file(tmp_path / "a.jsonl", {"exercise": exercise, "reply": right()})
    with pytest.raises(ServiceError, match=said):
        client.create_run(spec_of(path))
