"""Whether a solution repeats its reference so exactly that it may have been learned by heart."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence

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
    given = {line for text in exercise.stub.values() for line in text.split("\n")}
    lines = _long_lines((exercise.reference or {}).values(), given)
    if sum(len(line) - _RUN + 1 for line in lines) < _ENOUGH:
        return False
    texts = (exercise.instructions, *told, *exercise.stub.values())
    shown = {run for text in texts for run in _runs(_TOKEN.findall(text))}
    written = _long_lines(present(solution).values(), given)
    long = {}
    for line in lines:
        if len(new := set(_runs(line)) - shown) >= _LONG_LINE:
            long[line] = len(new)
            shown |= new  # Lines of one pattern count once.
    repeated = sum(size for line, size in long.items() if line in written)
    return repeated >= max(_ENOUGH, _SHARE * sum(long.values()))


def _long_lines(texts: Iterable[str], given: Container[str]) -> dict[tuple[str, ...], None]:
    """The tokens of each that may have enough new runs, in order."""
    lines = (line for text in texts for line in text.split("\n") if line not in given)
    tokens = (tuple(_TOKEN.findall(line)) for line in lines)
    return dict.fromkeys(each for each in tokens if len(each) - _RUN + 1 >= _LONG_LINE)


def _runs(tokens: Sequence[str]) -> Iterator[tuple[str, ...]]:
    return zip(*(tokens[n:] for n in range(_RUN)), strict=False)
