"""Reads a JSON Lines file of replies that were made elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from evaluator.attempt import EditedFiles, Ending, Reply
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.solvers.replay import TrialKey
from evaluator.suites.json_lines import numbered_lines, parse_object
from evaluator.text import without_surrogates

_EXAMPLE = '{"exercise": "python/clamp", "reply": "..."}'
# Spreadsheets write 1 as "1" or 1.0, which pydantic takes. It would also take true, but not "True".
_Count = Annotated[int, BeforeValidator(str)]
_TaskId = Annotated[str, BeforeValidator(lambda id_: str(id_) if type(id_) is int else id_)]
_ANSWERS = ("reply", "solution", "completion")
"""The first that a line has counts."""


class _Line(BaseModel):
    exercise: str | None = None
    task_id: _TaskId | None = None
    reply: str | None = None
    solution: str | None = None
    completion: str | None = None
    sample: Annotated[_Count, Field(ge=0)] | None = None
    attempt: Annotated[_Count, Field(ge=1)] | None = None


_EXPECTED = {
    **dict.fromkeys(("exercise", "task_id", *_ANSWERS), f"a string, as in {_EXAMPLE}"),
    "sample": "a whole number from 0",
    "attempt": "a whole number from 1",
}


def read_replies(
    path: Path, exercise_of: Callable[[str], Exercise | None] = lambda _: None
) -> dict[TrialKey, tuple[Reply, ...]]:
    """Each trial's replies, in order. `sample` is 0 and `attempt` 1 unless a line gives them, but
    each further line of a `task_id` is the next sample. `exercise_of` is for lines of bare code."""
    found: dict[TrialKey, dict[int, tuple[int, Reply]]] = defaultdict(dict)
    samples: Counter[str] = Counter()
    for number, line in numbered_lines(path, "replies"):
        try:
            row, kind = _parse(line)
            name = (row.task_id if row.exercise is None else row.exercise) or ""
            name, attempt = name.strip(), row.attempt or 1
            reply = _reply(getattr(row, kind) or "", kind, name, exercise_of)
        except ValueError as error:
            raise _bad(f"{path}, line {number}: {error}") from None
        samples[name] += row.exercise is None and attempt == 1
        key = name, max(samples[name] - 1, 0) if row.sample is None else row.sample
        if attempt in found[key]:
            raise _bad(
                f"{path}, line {number}: line {found[key][attempt][0]} already has this reply "
                f'for {key[0]!r}; give it another "sample" or "attempt"'
            )
        found[key][attempt] = number, reply
    if not found:
        raise _bad(f"{path} holds no replies: write one a line, like {_EXAMPLE}")
    for attempts in found.values():
        for attempt, (number, _) in attempts.items():
            if attempt > 1 and attempt - 1 not in attempts:
                raise _bad(
                    f"{path}, line {number}: attempt {attempt} follows no attempt {attempt - 1}; "
                    "number each trial's attempts from 1"
                )
    return {key: tuple(a[n][1] for n in sorted(a)) for key, a in found.items()}


def _parse(line: str) -> tuple[_Line, str]:
    """The line, and which of `_ANSWERS` it has."""
    if (fields := parse_object(line)) is None:
        raise ValueError(f"not a JSON object; write one a line, like {_EXAMPLE}")
    given = [key for key in _ANSWERS if key in fields]
    kind = next((key for key in given if fields[key] is not None), given[0] if given else None)
    # The other keys may be another tool's, and hold anything.
    name = "exercise" if "exercise" in fields or "task_id" not in fields else "task_id"
    keys = (name, kind or "reply", "sample", "attempt")
    try:
        row = _Line.model_validate({key: fields.get(key) for key in keys})
    except ValidationError as error:
        raise _wrong(str(error.errors()[0]["loc"][0])) from None
    if fields.get(name) is None:
        raise _wrong(name)
    if kind is None:
        raise _wrong("reply" if name == "exercise" else "completion")
    return row, kind


def _reply(text: str, kind: str, name: str, exercise_of: Callable[[str], Exercise | None]) -> Reply:
    """A `solution` is the whole file, and a `completion` what follows the task's prompt in it."""
    text = without_surrogates(text)
    if not text.strip():
        return Reply(text, ending=Ending.EMPTY)
    if kind == "reply" or (exercise := exercise_of(name)) is None:
        return Reply(text)
    if len(exercise.stub) != 1:
        raise ValueError(f'{exercise.id} has several files, so give a "reply", not a "{kind}"')
    [(answer, stub)] = exercise.stub.items()
    prompt = stub[: int(exercise.options.get("prompt_length", len(stub)))]
    return Reply(text, payload=EditedFiles({answer: text if kind == "solution" else prompt + text}))


def _wrong(key: str) -> ValueError:
    return ValueError(f'"{key}" must be {_EXPECTED[key]}')


def _bad(message: str) -> InputError:
    return InputError(message, "replies")
