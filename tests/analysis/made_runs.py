"""Runs of any size and content, made without a model or a sandbox, and read like a service's."""

import json
import random
from dataclasses import asdict, replace
from datetime import UTC, datetime, timedelta
from itertools import combinations, product

from evaluator_client import to_dict, v1

from evaluator.analysis import publishing
from evaluator.analysis.comparison import compare_runs, with_significance
from evaluator.analysis.documents import Document
from evaluator.analysis.rates import score
from evaluator.analysis.results import AttemptRecord, TrialRecord
from evaluator.attempt import Attempt, Edit, EditedFiles, Message, Outcome, Reply, Step, Usage
from evaluator.edits import EditStatus, ToolCall
from evaluator.service.convert import run_message
from evaluator.service.documents import run_document, trial_documents
from evaluator.spec.codec import build_spec
from evaluator.store import Run, State
from evaluator.store.bundle import BundledRun
from evaluator.verdict import Case, CaseOutcome, Flag, Status, Verdict

LANGUAGES = ("cpp", "go", "java", "javascript", "python", "rust")
SECRET = "test_of_the_hidden_kind"
USAGE = Usage(100, 20, cost=0.01, seconds=2, tokens_per_second=10)


def attempt(number, passed, text="reply", output="output", prompt="prompt", usage=USAGE):
    diff = "--- a/a.py\n+++ b/a.py\n@@ -1 +1 @@\n-old\n+" + text.replace("\n", "\n+")
    cases = () if passed else (Case("test_one", CaseOutcome.FAILED, "expected 1, got 2"),)
    return Attempt(
        number,
        0,
        (Message("user", prompt),),
        Reply(text, usage=usage),
        Edit(EditStatus.APPLIED, {"a.py": text}, diff),
        Verdict(Status.PASSED if passed else Status.FAILED, 5 if passed else 3, 5, cases, output),
    )


def informed_retry(secret=SECRET):
    """A failed attempt by tool calls, then a flagged pass that quotes the tests wherever it can."""
    arguments = json.dumps({"path": "a.py", "new_str": "one\ntwo"})
    call = ToolCall("1", "str_replace", arguments, "Edited a.py.")
    first, names = attempt(1, False, output=secret), (secret,)
    steps, hint = (Step("First I edit.", tool_calls=(call,)),), "Raise `model.max_tokens`."
    cases = (Case(secret, CaseOutcome.FAILED, secret),)
    first = replace(
        first,
        reply=replace(first.reply, steps=steps, hint=hint),
        verdict=replace(first.verdict, cases=cases, broken=names, left_out=names),
        feedback=secret,
    )
    line = f"if x == '{secret}'"
    retry, call = attempt(2, True, line, secret, secret), ToolCall(*names * 4)
    step = Step(secret, secret, (call,), prompt=(Message("user", secret),))
    flags = (Flag("test_literal", "a.py", 1, line),)
    return first, replace(
        retry,
        reply=replace(retry.reply, reasoning=secret, steps=(step,), payload=EditedFiles({}, names)),
        verdict=replace(retry.verdict, flags=flags, fixed=names, left_out=names),
    )


def trial(exercise, *attempts, error=None, **more):
    solved = attempts and attempts[-1].verdict.status is Status.PASSED
    outcome = Outcome.ERROR if error else Outcome.SOLVED if solved else Outcome.UNSOLVED
    records = tuple(map(AttemptRecord.of, attempts))
    record = TrialRecord(exercise, outcome=outcome, error=error, attempts=records, tests_total=5)
    return replace(record, **{"tests_unseen": True} | more), list(attempts)


def trials(pattern):
    """A letter for each exercise: solved, unsolved or error."""
    kinds = {"s": [attempt(1, True)], "u": [attempt(1, False), attempt(2, False)], "e": []}
    return [
        trial(f"python/e{index:03}", *kinds[letter], error="down" if letter == "e" else None)
        for index, letter in enumerate(pattern)
    ]


class MadeRuns:
    """Has the client's calls that read runs."""

    def __init__(self):
        self._runs, self._trials, self.bundled = {}, {}, []

    def add(self, name, made, day=0, conditions=None, **spec):
        run_id, spec = f"run{len(self._runs)}", build_spec({"name": name, **spec})
        spec = replace(spec, model=replace(spec.model, model="openai/made"))
        known = {"suite": "made", "edit_format": "diff", "version": "1", **(conditions or {})}
        when = datetime(2026, 1, 5, tzinfo=UTC) + timedelta(days=day)
        scores = score([record for record, _ in made], spec.trial)
        run = Run(run_id, spec, State.SUCCEEDED, known, *scores, when)
        self.bundled.append(BundledRun(run, made))
        self._runs[run_id] = run_message(run)
        self._trials[run_id] = made
        return self._runs[run_id]

    def get_run(self, run_id):
        return self._runs[run_id]

    def compare_runs(self, run_ids, worst_case=False):
        pairs = combinations(map(self._document, run_ids), 2)
        found = with_significance([compare_runs(a, b, worst_case) for a, b in pairs])
        return [v1.Comparison(**asdict(each)) for each in found]

    def compared(self, *runs):
        """As `compare --json` prints them."""
        found = self.compare_runs(run.id for run in runs)
        return to_dict(v1.CompareRunsResponse(comparisons=found))

    def documents(self, hide_tests: bool = False) -> list[Document]:
        documents = [self._document(run_id) for run_id in self._runs]
        publishing.prepare(documents, hide_tests)
        return documents

    def _document(self, run_id):
        run = self._runs[run_id]
        made = [(each, None if run.spec.imported else told) for each, told in self._trials[run_id]]
        return run_document(run, trial_documents(made))


def season(runs: int, exercises: int, words: int = 0, samples: int = 1) -> MadeRuns:
    """Three models, run in turn over months. `words` sizes each prompt, reply and test output."""
    dice, made = random.Random(1), MadeRuns()
    vocabulary = ["".join(dice.choices("abcdefghilmnoprstu", k=5)) for _ in range(400)]

    def text():
        return "\n".join(" ".join(dice.choices(vocabulary, k=10)) for _ in range(words // 10))

    names = sorted(f"{LANGUAGES[n % 6]}/task-{n:03}" for n in range(exercises))
    prompts = {name: text() for name in names}
    for index in range(runs):
        skill, found = 0.2 + index % 3 * 0.2 + index * 0.02, []
        usage = replace(USAGE, cost=0.002 * 9 ** (index % 3) + index / 999, seconds=9 + 4 * index)
        for name, sample in product(names, range(samples)):
            first = attempt(1, dice.random() < skill, text(), text(), prompts[name], usage)
            retry = attempt(2, dice.random() < skill / 2, text(), text(), text(), usage)
            tried = (first, retry) if first.verdict.cases else (first,)
            found.append(trial(name, *tried, sample=sample))
        made.add(f"made-{'abc'[index % 3]}", found, day=index * 25, samples=samples)
    return made
