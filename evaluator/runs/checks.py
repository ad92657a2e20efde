"""Refuses options that make no sense, and exercises that cannot be graded."""

import math
import textwrap

from evaluator.edits import format_names
from evaluator.errors import BrokenExerciseError, InputError
from evaluator.options import GradeOptions
from evaluator.solvers.prompting import check_templates
from evaluator.store import Pace, RunSpec
from evaluator.verdict import Validation

MOST_TRIALS = 200_000
_LONGEST_TEXT = 200


def check_spec(spec: RunSpec) -> None:
    check_format(spec.trial.edit_format)
    check_count(spec.trial.attempts, "attempts", 100)
    check_count(spec.samples, "samples", MOST_TRIALS)
    check_count(spec.model.max_tokens, "max_tokens")
    _check_seconds(spec.model.request_timeout, "request_timeout")
    if (value := spec.model.temperature) is not None and not 0 <= value < math.inf:
        raise _wrong("temperature", "0 or more", value)
    for field, text in (("label", spec.label), ("name", spec.name)):
        if len(text) > _LONGEST_TEXT:
            message = f"The {field} is too long: keep it to {_LONGEST_TEXT} characters."
            raise InputError(message, field)
    if len(spec.stated) > 32 or any(len(k + v) > _LONGEST_TEXT for k, v in spec.stated.items()):
        raise InputError(f"State at most 32 conditions of {_LONGEST_TEXT} characters.", "stated")
    if spec.agent and not spec.agent.command.strip():
        raise InputError("--agent is empty. Give a shell command or a preset's name.", "agent")
    check_grading(spec.grading)
    check_pace(spec.pace)
    if spec.trial.templates:
        check_templates(spec.trial.templates)


def check_one_solver(spec: RunSpec) -> None:
    """Of a request. The stored spec of a regrade also names its original's agent."""
    given = [name for name in ("agent", "replies", "imported", "regrade") if getattr(spec, name)]
    if len(given) > 1:
        raise InputError(f"Give only one of {' and '.join(given)}.", given[1])


def check_pace(pace: Pace) -> None:
    check_count(pace.concurrency, "concurrency", 1024)
    check_count(pace.jobs, "jobs", 1024)
    if pace.max_cost is not None and not pace.max_cost > 0:
        raise _wrong("max_cost", "more than 0", pace.max_cost)


def check_grading(options: GradeOptions) -> None:
    _check_seconds(options.test_timeout, "test_timeout")


def check_format(name: str | None) -> None:
    if name is not None and name not in format_names():
        message = f"There is no edit format {name!r}. Use one of: {', '.join(format_names())}."
        raise InputError(message, "edit_format")


def check_count(value: int | None, field: str, most: int | None = None) -> None:
    if value is not None and not 1 <= value <= (most or value):
        raise _wrong(field, f"from 1 to {most}" if most else "1 or more", value)


def require_gradable(check: Validation) -> None:
    if not check.gradable:
        why = textwrap.shorten(check.detail, 200, placeholder=" ...")
        raise BrokenExerciseError(
            f"{check.exercise} cannot be graded (`evaluator validate` says more): {why}"
        )


def _check_seconds(value: float | None, field: str) -> None:
    if value is not None and not 0 < value < math.inf:
        raise _wrong(field, "a number of seconds above 0", value)


def _wrong(field: str, wanted: str, value: float) -> InputError:
    return InputError(f"--{field.replace('_', '-')} must be {wanted}, not {value:g}.", field)
