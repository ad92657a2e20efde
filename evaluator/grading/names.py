"""Tests whose names are not the same in every run, or with every solution. Pure."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from evaluator.exercise import Exercise
from evaluator.verdict import Case, CaseOutcome

# As pytest and JUnit add them to a name, and Go its subtests.
_PARAMETERS = re.compile(r"(?s)(?<=\w)[\[(].*|(?<![^:])((?:Test|Fuzz)\w*)/.*")
_VARYING = re.compile(
    r"\b(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun|Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*\b"
    r"|\b[0-9a-f]*\d[0-9a-f]*\b|\d+"
)
_WORD = re.compile(r"[^\W\d]\w+")


def family(name: str) -> str:
    """The same for the cases of one test, and for names that differ in a date or a number."""
    bare = _PARAMETERS.sub(r"\1[]", name)
    return bare if bare != name else _VARYING.sub("#", name)


def with_stand_ins(cases: Sequence[Case], reported: Iterable[Case]) -> tuple[Case, ...]:
    """A missing case has passed if a case of its family passed under a name that is not expected.
    A name may hold today's date, so no number of runs shows that it will stay."""
    if all(case.outcome is not CaseOutcome.MISSING for case in cases):
        return tuple(cases)
    expected, spare = {case.name for case in cases}, defaultdict[str, list[Case]](list)
    for case in reported:
        if case.outcome is CaseOutcome.PASSED and case.name not in expected:
            spare[family(case.name)].append(case)
    return tuple(
        replace(spare[family(case.name)].pop(), name=case.name)
        if case.outcome is CaseOutcome.MISSING and not case.message and spare[family(case.name)]
        else case
        for case in cases
    )


def made_from_helpers(names: Collection[str], exercise: Exercise) -> frozenset[str]:
    """Cases that a test makes of what it finds in the source, where only the reference has that
    thing or it is private. Nothing tells a solver to have it too."""
    stub = set(_WORD.findall("\n".join(exercise.stub.values())))
    solved = set(_WORD.findall("\n".join((exercise.reference or {}).values())))
    private = {word for word in solved if word not in stub or word.startswith("_")}
    private -= set(_WORD.findall(exercise.instructions))
    words = {name: private.intersection(_WORD.findall(name)) for name in names}
    own = {word for found in words.values() for word in found}
    for path in exercise.tests:
        if own:
            own -= set(_WORD.findall(f"{path} {exercise.tests[path].decode(errors='replace')}"))
    return frozenset(name for name, found in words.items() if found & own)
