"""Whether a solution repeats its reference so exactly that it may have been learned by heart."""

import re
from collections.abc import Iterator, Sequence

from evaluator.exercise import Exercise, Solution, present

RECALLED = "Possibly recalled: it repeats the reference word for word."

_TOKEN = re.compile(r"\w+|[^\w\s]")
_RUN = 4
"""A line is as new as it has runs of this many tokens that the solver was not shown."""
_LONG_LINE = 12
_ENOUGH = 36
_SHARE = 0.8


def seems_recalled(exercise: Exercise, solution: Solution, told: Sequence[str] = ()) -> bool:
    """Advice only: some changes can be written in just one way. `told` is the feedback so far."""
    reference = exercise.reference or {}
    texts = (exercise.instructions, *told, *exercise.stub.values())
    shown = {run for text in texts for run in _runs(_TOKEN.findall(text))}
    written = {line for text in present(solution).values() for line in _lines(text)}
    long = {}
    for line in dict.fromkeys(line for text in reference.values() for line in _lines(text)):
        if len(new := set(_runs(line)) - shown) >= _LONG_LINE:
            long[line] = len(new)
            shown |= new  # Lines of one pattern count once.
    repeated = sum(size for line, size in long.items() if line in written)
    return repeated >= max(_ENOUGH, _SHARE * sum(long.values()))


def _lines(text: str) -> Iterator[tuple[str, ...]]:
    return (tuple(_TOKEN.findall(line)) for line in text.split("\n"))


def _runs(tokens: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[n:] for n in range(_RUN)), strict=False)
