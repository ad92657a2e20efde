"""Has a model find what the tests demand and the instructions don't state."""

from dataclasses import dataclass

from evaluator.audit.asking import Adviser, json_in, listing, quotes
from evaluator.exercise import Exercise
from evaluator.findings import Finding, FindingKind


@dataclass(frozen=True)
class _Unstated:
    test_line: str
    demand: str
    sentence: str


@dataclass(frozen=True)
class _Review:
    unstated: tuple[_Unstated, ...]


async def review(model: Adviser, exercise: Exercise, tests: str) -> list[Finding]:
    """The model sees no reference, so its sentences can't give that away."""

    def read(reply: str) -> tuple[_Unstated, ...]:
        for each in (found := json_in(_Review, reply).unstated):
            if not quotes(tests, each.test_line):
                raise ValueError(f"The tests have no line {each.test_line!r:.100}.")
        return found

    parts = {"instructions": exercise.instructions, "code": listing(exercise.stub), "tests": tests}
    return [
        Finding(
            FindingKind.UNSTATED_BEHAVIOUR,
            f"{each.demand.strip().rstrip('.')}: `{each.test_line.strip()}`",
            labelled_by=model.name,
            sentence=each.sentence.strip(),
        )
        for each in await model.ask("review", read, **parts)
    ]
