"""Reads a JSON Lines file of replies that were made elsewhere."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from evaluator.attempt import Ending, Reply
from evaluator.errors import InputError
from evaluator.solvers.replay import TrialKey
from evaluator.text import decode_prose, without_bom, without_surrogates

_EXAMPLE = '{"exercise": "python/clamp", "reply": "..."}'
# Spreadsheets write 1 as "1" or 1.0, which pydantic takes. It would also take true, but not "True".
_Count = Annotated[int, BeforeValidator(str)]


class _Line(BaseModel):
    exercise: str
    reply: str
    sample: Annotated[_Count, Field(ge=0)] | None = None
    attempt: Annotated[_Count, Field(ge=1)] | None = None


_EXPECTED = {
    "exercise": f"a string, as in {_EXAMPLE}",
    "reply": f"a string, as in {_EXAMPLE}",
    "sample": "a whole number from 0",
    "attempt": "a whole number from 1",
}


def read_replies(path: Path) -> dict[TrialKey, tuple[Reply, ...]]:
    """Each trial's replies, in order. `sample` is 0 and `attempt` 1 unless a line gives them."""
    found: dict[TrialKey, dict[int, tuple[int, Reply]]] = defaultdict(dict)
    for number, line in _lines(path):
        try:
            key, attempt, reply = _parse(line)
        except ValueError as error:
            raise _bad(f"{path}, line {number}: {error}") from None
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


def _lines(path: Path) -> Iterator[tuple[int, str]]:
    try:
        text = decode_prose(path.read_bytes(), str(path), "replies")
    except OSError as error:
        raise _bad(f"cannot read {path}: {error.strerror}; name a JSON Lines file") from None
    for number, line in enumerate(text.split("\n"), 1):
        # Files that were joined with `cat` have a BOM in the middle.
        if line := without_bom(line).strip():
            yield number, line


def _parse(line: str) -> tuple[TrialKey, int, Reply]:
    try:
        # pydantic's own JSON parser refuses a lone surrogate.
        row = _Line.model_validate(json.loads(line))
    except (ValueError, RecursionError) as error:
        if isinstance(error, ValidationError) and (place := error.errors()[0]["loc"]):
            raise ValueError(f'"{place[0]}" must be {_EXPECTED[str(place[0])]}') from None
        raise ValueError(f"not a JSON object; write one a line, like {_EXAMPLE}") from None
    text = without_surrogates(row.reply)
    ending = Ending.COMPLETE if text.strip() else Ending.EMPTY
    return (row.exercise.strip(), row.sample or 0), row.attempt or 1, Reply(text, ending=ending)


def _bad(message: str) -> InputError:
    return InputError(message, "replies")
