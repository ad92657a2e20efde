"""A bundle: runs with all their trials and attempts, as gzipped JSON Lines.

The first line is the header. Each run's line is followed by a line for each of its trials. A bundle
is untrusted input, so its scores are never read: they are counted anew from its attempts.
"""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field

from evaluator.analysis.rates import score
from evaluator.analysis.results import AttemptRecord, TrialRecord
from evaluator.attempt import Attempt, Outcome
from evaluator.errors import InputError
from evaluator.paths import is_plain_relative
from evaluator.spec import MOST_TRIALS, Imported
from evaluator.spec.codec import spec_from_plain, spec_to_plain
from evaluator.spec.options import check
from evaluator.store.codec import build, encode
from evaluator.store.records import Run, State, StopCause
from evaluator.verdict import Status

VERSION = 1
MOST_BYTES = 1 << 30
"""Once unpacked."""
_LONGEST_LINE = 128 << 20
_FORMAT = "evaluator-bundle"


@dataclass(frozen=True)
class BundledRun:
    run: Run
    trials: Sequence[tuple[TrialRecord, Sequence[Attempt]]]


class _RunLine(BaseModel):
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
        run = each.run
        lines.append(
            {name: getattr(run, name, None) for name in _RunLine.model_fields}
            | {"spec": spec_to_plain(run.spec), "trials": len(each.trials)}
            | {"create_time": run.create_time.isoformat()}
            | {"end_time": run.end_time and run.end_time.isoformat()}
        )
        lines += ({"trial": replace(t, attempts=()), "attempts": a} for t, a in each.trials)
    return gzip.compress("".join(f"{encode(line)}\n" for line in lines).encode(), 6, mtime=0)


def read_bundle(path: Path) -> list[BundledRun]:
    """Raises `InputError`."""
    try:
        with gzip.open(path) as file:
            return list(_runs(_lines(file), path.name))
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise _refusal(path.name, "is not a bundle, or was cut short") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "source") from None
    except (ValueError, TypeError, LookupError, ArithmeticError, RecursionError) as error:
        raise damaged(path.name, error) from None


def damaged(name: str, error: Exception) -> InputError:
    return _refusal(name, f"is damaged ({' '.join(str(error).split())[:150]})")


def _refusal(name: str, problem: str) -> InputError:
    return InputError(
        f"{name} {problem}. Make it with `evaluator export --format bundle`.", "source"
    )


def _lines(file: gzip.GzipFile) -> Iterator[Any]:
    while line := file.readline(_LONGEST_LINE):
        if len(line) == _LONGEST_LINE or file.tell() > MOST_BYTES:
            raise InputError(
                f"A bundle may unpack to {MOST_BYTES >> 20} MiB, and one trial to "
                f"{_LONGEST_LINE >> 20} MiB. Export fewer runs at a time.",
                "source",
            )
        yield json.loads(line)


def _runs(lines: Iterator[Any], name: str) -> Iterator[BundledRun]:
    header = next(lines, None)
    if not (isinstance(header, dict) and header.get("format") == _FORMAT):
        raise _refusal(name, "is not a bundle")
    if header["version"] != VERSION:
        raise InputError(
            f"{name} is a bundle of version {header['version']!r:.20}, and this evaluator reads "
            f"version {VERSION}. Upgrade evaluator.",
            "source",
        )
    count = 0
    for line in lines:
        count += 1
        yield _run(_RunLine.model_validate(line), lines)
    if not 0 < count == header["runs"]:
        raise ValueError("runs are missing")


def _run(line: _RunLine, rest: Iterable[Any]) -> BundledRun:
    spec, trials = spec_from_plain(line.spec), [_trial(row) for row in islice(rest, line.trials)]
    if len({(trial.exercise, trial.sample) for trial, _ in trials}) != line.trials:
        raise ValueError("trials are missing or repeated")
    needed = {"suite", "edit_format"}
    if not isinstance(spec.source, Imported):
        needed.add("exercises")
    # The format may be that of a plugin which is not installed here.
    check(replace(spec, trial=replace(spec.trial, edit_format=None)))
    if missing := needed - line.conditions.keys():
        raise ValueError(f"the condition {min(missing)} is missing")
    run = Run(
        line.id,
        spec,
        State.INTERRUPTED if line.state.active else line.state,
        line.conditions,
        *score([trial for trial, _ in trials], spec.trial),
        line.create_time.astimezone(UTC),
        line.end_time and line.end_time.astimezone(UTC),
        line.seconds,
        line.error and str(line.error),
        line.stop_cause,
    )
    return BundledRun(run, trials)


def _trial(row: Any) -> tuple[TrialRecord, Sequence[Attempt]]:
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
