"""The exercise of one line of a JSON Lines file."""

import hashlib
import marshal
from dataclasses import MISSING, fields
from functools import cached_property
from typing import TYPE_CHECKING

from evaluator.exercise import Exercise

_WITHOUT_REFERENCES = 2
"""The last version of marshal's format in which equal values give equal bytes."""


class LineExercise(Exercise):
    """A run begins by making every exercise and its digest, and a file may hold 100,000. In the
    general way, each of the two takes several times as long as parsing the line."""

    if not TYPE_CHECKING:

        def __init__(self, **given: object) -> None:
            """The class holds the defaults."""
            object.__setattr__(self, "__dict__", given)

    @cached_property
    def digest(self) -> str:
        # Empty fields are left out, so that a field that is added later changes no digest.
        given = sorted([item for item in vars(self).items() if item[1]])
        return hashlib.sha256(marshal.dumps(given, _WITHOUT_REFERENCES)).hexdigest()


for _field in fields(Exercise):
    if _field.default_factory is not MISSING:
        setattr(LineExercise, _field.name, _field.default_factory())
