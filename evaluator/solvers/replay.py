"""A solver that gives replies made elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evaluator.attempt import Reply
from evaluator.digest import digest
from evaluator.solvers.solver import Answer, NoReply, Solver, SolverRequest, conversation

TrialKey = tuple[str, int]
"""An exercise's id and a sample."""


@dataclass(frozen=True)
class ReplaySolver(Solver):
    replies: Mapping[TrialKey, Sequence[Reply]]
    """Each trial's, in order."""
    skipped: int = 0
    """The replies that were given for exercises which the suite doesn't have."""

    def conditions(self) -> Mapping[str, str | None]:
        # We don't know which prompts the replies answered.
        said = [(key, [(r.text, r.payload) for r in each]) for key, each in self.replies.items()]
        skipped = str(self.skipped) if self.skipped else None
        return {"prompts": None, "replies": digest(sorted(said)), "replies.skipped": skipped}

    async def answer(self, request: SolverRequest) -> Answer:
        given = self.replies.get((request.exercise.id, request.sample), ())
        index = len(request.earlier)
        if index >= len(given):
            raise NoReply(
                "There is no reply for the retry."
                if index
                else f"there is no reply for {request.exercise.id}, sample {request.sample}: "
                "supply one, or leave the exercise out"
            )
        return Answer(await conversation(request), given[index])
