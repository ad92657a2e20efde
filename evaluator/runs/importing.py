"""Reads the results that Aider's benchmark leaves in a folder, as a finished run."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, StrictBool, ValidationError

from evaluator import uploads
from evaluator.analysis.results import AttemptRecord, TrialRecord
from evaluator.attempt import Outcome, Usage
from evaluator.errors import InputError
from evaluator.spec import Imported, ModelOptions, RunSpec, Selection, TrialOptions, TrialProtocol
from evaluator.verdict import Status

RESULTS = ".aider.results.json"
_LAYOUT = f"*/exercises/practice/*/{RESULTS}"
_MOST_BYTES = 1 << 20
_SUITE = "imported"
_DATED = re.compile(r"(\d{4}-\d\d-\d\d)-\d\d-\d\d-\d\d--")

_Count = Annotated[int, Field(ge=0, lt=2**31)]
_Amount = Annotated[float, Field(ge=0, lt=10**9)]


class _Result(BaseModel):
    tests_outcomes: Annotated[list[StrictBool], Field(max_length=100)] = []
    """One for each try, up to the first that passed."""
    exception: str | None = None
    model: str | None = None
    edit_format: str | None = None
    editor_model: str | None = None
    editor_edit_format: str | None = None
    commit_hash: str | None = None
    reasoning_effort: str | None = None
    thinking_tokens: int | str | None = None
    cost: _Amount | None = None
    duration: _Amount | None = None
    prompt_tokens: _Count | None = None
    completion_tokens: _Count | None = None
    num_malformed_responses: _Count | None = None
    num_exhausted_context_windows: _Count | None = None
    test_timeouts: _Count | None = None


@dataclass(frozen=True)
class ImportedRun:
    spec: RunSpec
    conditions: dict[str, str]
    trials: Sequence[TrialRecord]


def results_in(folder: Path) -> list[Path]:
    if not os.path.isdir(folder):  # noqa: PTH112
        raise _bad(f"There is no folder {folder}. Give one of Aider's benchmark runs.")
    if found := sorted(folder.glob(_LAYOUT)):
        return found
    if inner := next(folder.glob(f"*/{_LAYOUT}"), None):
        raise _bad(f"{folder} holds whole runs. Give one of them, such as {inner.parents[4]}.")
    raise _bad(f"{folder} holds no results. Expected LANGUAGE/exercises/practice/NAME/{RESULTS}.")


def read_import(asked: RunSpec, source: Imported) -> ImportedRun:
    folder = Path(uploads.resolve(source.path, "imported"))
    results = {
        f"{path.parents[3].name}/{path.parent.name}": _read(path, str(path.relative_to(folder)))
        for path in results_in(folder)
    }

    def stated(name: str) -> str:
        return _distinct(getattr(each, name) for each in results.values())

    model = stated("model") or folder.name
    attempts = max(1, *(len(each.tests_outcomes) for each in results.values()))
    spec = RunSpec(
        Selection(_SUITE),
        ModelOptions(model),
        trial=TrialOptions(stated("edit_format") or None, attempts, TrialProtocol.AIDER),
        label=asked.label or folder.name[:200],
        name=asked.name,
        source=source,
    )
    dated = _DATED.match(folder.name)
    conditions = {
        "imported": "Aider's benchmark",
        "aider.commit": stated("commit_hash"),
        "aider.dirname": folder.name if dated else "",
        "aider.date": dated[1] if dated else "",
        "model": model,
        "edit_format": stated("edit_format") or "unknown",
        "editor_model": stated("editor_model"),
        "editor_edit_format": stated("editor_edit_format"),
        "reasoning_effort": stated("reasoning_effort"),
        "thinking_tokens": stated("thinking_tokens"),
        "protocol": str(TrialProtocol.AIDER),
        "attempts": str(attempts),
        "suite": _SUITE,
    }
    trials = [_trial(exercise, result) for exercise, result in results.items()]
    return ImportedRun(spec, {name: value for name, value in conditions.items() if value}, trials)


def _read(path: Path, shown: str) -> _Result:
    fix = "Mend it, or delete it to leave the exercise out."
    if not shown.isprintable():
        raise _bad(f"The name {shown!a} is not printable text. Rename it.")
    try:
        with path.open("rb") as file:
            result = _Result.model_validate(json.loads(file.read(_MOST_BYTES)))
    except OSError as error:
        raise _bad(f"Cannot read {shown}: {error.strerror}. {fix}") from None
    except ValidationError as error:
        fault = error.errors()[0]
        where = fault["loc"][0] if fault["loc"] else "its content"
        raise _bad(f"In {shown}, {where} is not as Aider writes it. {fix}") from None
    except (ValueError, RecursionError):
        raise _bad(f"{shown} is not JSON. {fix}") from None
    if not result.model_fields_set & {"tests_outcomes", "exception"}:
        raise _bad(f"{shown} has no tests_outcomes. {fix}")
    return result


def _trial(exercise: str, result: _Result) -> TrialRecord:
    outcomes = result.tests_outcomes
    if not outcomes:
        why = (result.exception or "").strip().rpartition("\n")[2][:300] or "no tests were run"
        return TrialRecord(exercise, outcome=Outcome.ERROR, error=f"Aider's benchmark: {why}")
    tries = outcomes.index(True) + 1 if True in outcomes else len(outcomes)
    # Aider has only a trial's totals, which its last try carries. It writes 0 for "not known".
    totals = Usage(
        prompt_tokens=result.prompt_tokens or None,
        completion_tokens=result.completion_tokens or None,
        cost=result.cost or None,
        seconds=result.duration,
    )
    attempts = tuple(
        AttemptRecord(
            number,
            verdict=Status.PASSED if passed else Status.FAILED,
            usage=totals if number == tries else Usage(cost=totals.cost and 0.0),
        )
        for number, passed in enumerate(outcomes[:tries], 1)
    )
    counts = {
        "Malformed replies": result.num_malformed_responses,
        "Exhausted contexts": result.num_exhausted_context_windows,
        "Test time-outs": result.test_timeouts,
    }
    note = " ".join(f"{name}: {count}." for name, count in counts.items() if count)
    outcome = Outcome.SOLVED if True in outcomes else Outcome.UNSOLVED
    return TrialRecord(
        exercise,
        outcome=outcome,
        attempts=attempts,
        note=note,
        imported_malformed_replies=result.num_malformed_responses,
    )


def _distinct(values: Iterable[object]) -> str:
    return ", ".join(sorted({str(value) for value in values if value}))


def _bad(message: str) -> InputError:
    return InputError(message, "imported")
