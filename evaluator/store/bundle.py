"""A bundle: runs with all their trials and attempts, as gzipped JSON Lines.

The first line is the header. Each run's line is followed by a line for each of its trials. A bundle
is untrusted input, so its scores are never read: they are counted anew from its attempts.
"""

import gzip
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from evaluator.analysis.rates import score
from evaluator.analysis.results import AttemptRecord, TrialRecord
from evaluator.attempt import Attempt, Outcome
from evaluator.errors import InputError
from evaluator.paths import is_plain_relative
from evaluator.plain import build
from evaluator.spec import MOST_TRIALS, Imported
from evaluator.spec.codec import spec_from_plain, spec_to_plain, without_keys
from evaluator.spec.options import check
from evaluator.store.codec import encode
from evaluator.store.json_lines import Lines
from evaluator.store.records import Run, State, StopCause
from evaluator.store.trials import Key, WholeTrial, key_of
from evaluator.store.upgrades import OlderRun, upgraded_spec
from evaluator.verdict import Status

VERSION = 2
_MOST_TAGS = 10_000
"""Each has a score of its own."""
_FORMAT = "evaluator-bundle"
_DAMAGE = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class BundledRun:
    run: Run
    trials: Iterable[WholeTrial]


@dataclass
class _RunLine:
    id: Annotated[str, Field(pattern="^[0-9a-f]{12}$")]
    spec: dict[str, Any]
    state: State
    conditions: dict[str, str]
    create_time: datetime
    end_time: datetime | None
    seconds: Annotated[float, Field(ge=0, lt=10**10)]
    error: Any
    stop_cause: StopCause | None
    trials: Annotated[int, Field(ge=1, le=MOST_TRIALS)]


def write_bundle(runs: Sequence[BundledRun]) -> bytes:
    lines: list[object] = [{"format": _FORMAT, "version": VERSION, "runs": len(runs)}]
    for each in runs:
        run, trials = each.run, list(each.trials)
        lines.append(
            {field.name: getattr(run, field.name, None) for field in fields(_RunLine)}
            | {"spec": spec_to_plain(without_keys(run.spec)), "trials": len(trials)}
            | {"create_time": run.create_time.isoformat()}
            | {"end_time": run.end_time and run.end_time.isoformat()}
        )
        lines += ({"trial": replace(t, attempts=()), "attempts": a} for t, a in trials)
    return gzip.compress("".join(f"{encode(line)}\n" for line in lines).encode(), 6, mtime=0)


def read_bundle(
    path: Path,
    check_run: Callable[[Run], object],
    check_trial: Callable[[TrialRecord, list[Attempt]], object],
) -> Iterator[BundledRun]:
    """Checks the whole bundle, or raises `InputError`. Then it is read again, so that only one
    trial is held at a time: take all of a run's trials before the next run."""

    def checked(trials: Iterable[WholeTrial]) -> Iterator[TrialRecord]:
        for trial, attempts in trials:
            check_trial(trial, attempts)
            yield trial

    with _faults_named(path):
        for each in _runs(path):
            summary, breakdown = score(checked(each.trials), each.run.spec.trial)
            check_run(replace(each.run, summary=summary, breakdown=breakdown))
    return _runs(path)


@contextmanager
def _faults_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise _refusal(path.name, "is not a bundle, or was cut short") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "source") from None
    except _DAMAGE as error:
        cause = " ".join(str(error)[:1000].split())[:150]
        raise _refusal(path.name, f"is damaged ({cause})") from None


def _refusal(name: str, problem: str) -> InputError:
    return InputError(
        f"{name} {problem}. Make it with `evaluator export --format bundle`.", "source"
    )


def _runs(path: Path) -> Iterator[BundledRun]:
    with _faults_named(path), gzip.open(path) as file:
        lines = Lines(file.readline)
        header = lines.read()
        if not (isinstance(header, dict) and header.get("format") == _FORMAT):
            raise _refusal(path.name, "is not a bundle")
        if header["version"] not in (1, VERSION):
            raise InputError(
                f"{path.name} is a bundle of version {header['version']!r:.20}, and this "
                f"evaluator reads up to {VERSION}. Upgrade evaluator.",
                "source",
            )
        count = 0
        while (plain := lines.read(kept=True)) is not None:
            count += 1
            line = build(_RunLine, plain)
            older = None
            if header["version"] == 1:
                line = replace(line, spec=upgraded_spec(line.spec))
                older = OlderRun(spec_from_plain(line.spec), line.conditions)
                error = older.error(line.error and str(line.error))
                line = replace(line, conditions=older.conditions, error=error)
            yield BundledRun(_run(line), _trials(lines, line.trials, path, older))
        if not 0 < count == header["runs"]:
            raise ValueError("runs are missing")


def _run(line: _RunLine) -> Run:
    """With no score yet."""
    spec = spec_from_plain(line.spec)
    needed = {"suite", "edit_format"}
    if not isinstance(spec.source, Imported):
        needed.add("exercises")
    # The format may be that of a plugin which is not installed here.
    check(replace(spec, trial=replace(spec.trial, edit_format=None)))
    if missing := needed - line.conditions.keys():
        raise ValueError(f"the condition {min(missing)} is missing")
    return Run(
        line.id,
        without_keys(spec),
        State.INTERRUPTED if line.state.active else line.state,
        line.conditions,
        *score((), spec.trial),
        line.create_time.astimezone(UTC),
        line.end_time and line.end_time.astimezone(UTC),
        line.seconds,
        line.error and str(line.error),
        line.stop_cause,
    )


def _trials(lines: Lines, count: int, path: Path, older: OlderRun | None) -> Iterator[WholeTrial]:
    keys: set[Key] = set()
    tags: set[str] = set()
    with _faults_named(path):
        for _ in range(count):
            if (row := lines.read()) is None:
                raise ValueError("trials are missing")
            if older:
                row["trial"] = older.trial(row["trial"])
                row["attempts"] = map(older.attempt, row["attempts"])
            trial, attempts = _trial(row)
            if key_of(trial) in keys:
                raise ValueError("trials are repeated")
            keys.add(key_of(trial))
            tags.update(trial.tags)
            if len(tags) > _MOST_TAGS:
                raise ValueError(f"a run has more than {_MOST_TAGS} tags")
            yield trial, attempts


def _trial(row: Any) -> WholeTrial:
    attempts = [build(Attempt, each) for each in row["attempts"]]
    trial = replace(
        build(TrialRecord, row["trial"]), attempts=tuple(map(AttemptRecord.of, attempts))
    )
    turns = [(each.number, each.turn) for each in attempts]
    if turns != sorted(set(turns)):
        raise ValueError("attempts are out of order")
    paths = [path for each in attempts if each.edit for path in each.edit.files]
    if not (
        re.fullmatch(r"[^/]+/.+", trial.exercise)
        and all(map(is_plain_relative, [trial.exercise, *paths]))
    ):
        raise ValueError("a path leads out of its folder")
    passed = any(each.verdict is Status.PASSED for each in trial.attempts)
    if trial.graded and passed != (trial.outcome is Outcome.SOLVED):
        raise ValueError(f"the outcome of {trial.exercise} is not that of its attempts")
    return trial, attempts
