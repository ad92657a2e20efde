"""The exercise of one line of a JSON Lines file."""

import hashlib
import marshal
from functools import cached_property

from evaluator.exercise import Exercise

_WITHOUT_REFERENCES = 2
"""The last version of marshal's format in which equal values give equal bytes."""


class LineExercise(Exercise):
    """A run begins with the digest of every exercise, and a file may hold 100,000. The general
    digest takes three times as long as parsing the line; this one takes half."""

    @cached_property
    def digest(self) -> str:
        # Empty fields are left out, so that a field that is added later changes no digest.
        given = sorted([item for item in vars(self).items() if item[1]])
        return hashlib.sha256(marshal.dumps(given, _WITHOUT_REFERENCES)).hexdigest()
