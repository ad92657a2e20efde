from dataclasses import replace

import pytest

from evaluator.attempt import EditedFiles, Ending, Outcome, Reply
from evaluator.edits import write_change
from evaluator.errors import BrokenExerciseError, SetupError, SolverError
from evaluator.exercise import Exercise
from evaluator.solvers import ReplaySolver, build_solver
from evaluator.spec import ModelOptions, TrialOptions, TrialProtocol
from evaluator.trial import Trial, run_trial
from evaluator.trial.apply import Applier
from evaluator.verdict import Status, Verdict
from tests.edits.replies import FORMATS
from tests.scripted_model import ScriptedModel

STUB, WRONG, RIGHT = ({"a.py": f"x = {n}\n"} for n in range(3))
EXERCISE = Exercise("python/a", "python", "Make x two.", STUB, {"a_test.py": b""}, {}, RIGHT)
AIDER = TrialOptions(protocol=TrialProtocol.AIDER)


def change(before, after):
    return Reply(write_change(before, after, "diff"))


MALFORMED = change({"a.py": "absent\n"}, RIGHT)


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALUATOR_HOME", str(tmp_path))


class Rig:
    """Stands in for the store and the grader, and logs each call."""

    def __init__(self, *replies, solver=None, options=None, exercise=EXERCISE, passing=RIGHT):
        self.solver = solver or ReplaySolver({(exercise.id, 0): replies})
        self.passing, self.stored, self.log = passing, {}, []
        self.trial = Trial(exercise, 0, options or TrialOptions(), self, self.grade, self.record)

    @property
    def attempts(self):
        return list(self.stored.values())

    async def run(self):
        return await run_trial(self.trial, self.attempts)

    async def answer(self, request):
        self.log.append("ask")
        return await self.solver.answer(request)

    async def grade(self, files):
        self.log.append("grade")
        if files == self.passing:
            return Verdict(Status.PASSED, 1, 1)
        return Verdict(Status.FAILED, 0, 1, feedback="x is not two")

    async def record(self, attempt):
        self.log.append("judged" if attempt.verdict else "reply")
        self.stored[attempt.number, attempt.turn] = attempt


@pytest.mark.parametrize("edit_format", FORMATS)
async def test_the_reference_solves_in_every_format(edit_format):
    options = TrialOptions(edit_format, strict=True)
    rig = Rig(solver=build_solver(ModelOptions("reference")), options=options)
    assert (await rig.run()).outcome is Outcome.SOLVED
    assert rig.log == ["ask", "reply", "grade", "judged"]
    assert "-x = 0\n+x = 2\n" in rig.attempts[0].edit.diff


async def test_a_missing_reference_is_our_fault():
    exercise = replace(EXERCISE, reference=None)
    with pytest.raises(BrokenExerciseError, match="no reference"):
        await Rig(solver=build_solver(ModelOptions("reference")), exercise=exercise).run()


async def test_a_model_gets_its_failure_back_without_its_reasoning():
    first = change(STUB, WRONG).text
    replies = [f"Well.\n<thinking>musing</thinking>\n{first}", change(WRONG, RIGHT).text]
    with ScriptedModel(lambda request: replies[request.turn]) as model:
        rig = Rig(solver=build_solver(ModelOptions("openai/x", model.url)))
        assert (await rig.run()).outcome is Outcome.SOLVED
    retry = model.requests[1]
    assert retry.messages[:2] == model.requests[0].messages
    assert first.strip() in retry.messages[2]["content"]
    assert "musing" not in retry.text
    assert "x is not two" in retry.last
    assert "x = 1" in retry.last
    assert "-x = 1\n+x = 2\n" in rig.attempts[1].edit.diff


async def test_a_malformed_reply_runs_no_tests_and_gets_the_edit_error():
    rig = Rig(MALFORMED, change(STUB, RIGHT))
    assert (await rig.run()).outcome is Outcome.SOLVED
    first, second = rig.attempts
    assert (first.verdict.status, rig.log.count("grade")) == (Status.NOT_RUN, 1)
    assert first.edit.error.strip() in second.prompt[-1].content


async def test_a_test_cannot_be_edited():
    rig = Rig(change(STUB, RIGHT | {"a_test.py": "pass\n"}), options=TrialOptions(attempts=1))
    assert (await rig.run()).outcome is Outcome.UNSOLVED
    assert (rig.attempts[0].edit.fault, rig.attempts[0].edit.files) == (
        "not_editable",
        STUB,
    )


async def test_a_reply_that_was_all_reasoning_is_told_so():
    rig = Rig(Reply("", ending=Ending.REASONING_EXHAUSTED), MALFORMED)
    await rig.run()
    said, told = rig.attempts[1].prompt[-2:]
    assert said.content
    assert "ran out of tokens" in told.content


@pytest.mark.parametrize(("options", "outcome"), [(None, "unsolved"), (AIDER, "solved")])
async def test_noop_solves_a_passing_stub_only_under_the_aider_protocol(options, outcome):
    rig = Rig(solver=build_solver(ModelOptions("noop")), options=options, passing=STUB)
    assert (await rig.run()).outcome == outcome


async def test_the_aider_protocol_gives_three_mending_turns_an_attempt_and_then_tests():
    rig = Rig(*[MALFORMED] * 9, options=AIDER)
    assert (await rig.run()).outcome is Outcome.UNSOLVED
    assert list(rig.stored) == [(number, turn) for number in (1, 2) for turn in range(4)]
    assert [a.verdict.status for a in rig.attempts] == (["not_run"] * 3 + ["failed"]) * 2


async def test_the_aider_protocol_keeps_the_good_blocks_of_a_malformed_reply():
    partly = Reply(f"{change(STUB, WRONG).text}\n{MALFORMED.text}")
    rig = Rig(partly, change(WRONG, RIGHT), options=AIDER)
    assert (await rig.run()).outcome is Outcome.SOLVED
    assert list(rig.stored) == [(1, 0), (1, 1)]
    assert "+x = 1" in rig.attempts[0].edit.diff


@pytest.mark.parametrize("options", [TrialOptions(attempts=3), AIDER])
@pytest.mark.parametrize("writes", range(1, 7))
async def test_a_trial_stopped_after_any_write_goes_on_and_repeats_nothing(options, writes):
    replies = MALFORMED, change(STUB, WRONG), change(WRONG, RIGHT)
    whole, broken = Rig(*replies, options=options), Rig(*replies, options=options)
    await whole.run()

    async def record_then_stop(attempt):
        await broken.record(attempt)
        if broken.log.count("reply") + broken.log.count("judged") == writes:
            raise SetupError("stopped")

    with pytest.raises(SetupError):
        await run_trial(replace(broken.trial, record=record_then_stop))
    assert (await broken.run()).outcome is Outcome.SOLVED
    assert (broken.log, broken.attempts) == (whole.log, whole.attempts)


async def test_a_missing_first_reply_is_an_error_and_a_missing_retry_ends_the_trial():
    with pytest.raises(SolverError, match="no reply for python/a"):
        await Rig().run()
    result = await Rig(change(STUB, WRONG)).run()
    assert (result.outcome, result.note) == ("unsolved", "There is no reply for the retry.")


async def test_an_agents_files_are_graded_without_those_that_it_may_not_write():
    left = RIGHT | {"a_test.py": "", "../b.py": "", "b.txt": ""}
    replies = (
        Reply(change(STUB, RIGHT).text, payload=EditedFiles(STUB)),
        Reply(MALFORMED.text, payload=EditedFiles(left)),
    )
    rig = Rig(*replies, exercise=replace(EXERCISE, new_files=("*.py",)))
    assert (await rig.run()).outcome is Outcome.SOLVED
    assert [attempt.edit.status for attempt in rig.attempts] == ["no_edit", "applied"]


def test_a_missing_php_tag_is_a_repair_and_malformed_if_strict():
    exercise = Exercise("php/a", "php-script", "Do it.", {"a.php": ""}, {}, edit_format="whole")
    reply = Reply("a.php\n```php\necho 1;\n```\n")
    _, edit = Applier(exercise, exercise.stub, TrialOptions()).apply(reply)
    assert edit.files["a.php"].startswith("<?php")
    assert len(edit.repairs) == 1
    _, edit = Applier(exercise, exercise.stub, TrialOptions(strict=True)).apply(reply)
    assert (edit.status, edit.fault, edit.files) == ("malformed", "needs_repair", exercise.stub)
