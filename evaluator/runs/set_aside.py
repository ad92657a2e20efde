"""Under a new grader a run's trials start again, with the replies that they had already."""

from collections.abc import Sequence

from evaluator.attempt import Attempt
from evaluator.solvers import Answer, Solver, SolverRequest
from evaluator.store.trials import SetAside

UNUSED_RETRY = "A retry from before the grader changed is not counted: it answered other feedback."


class NeedsNewReply(Exception):
    """No stored reply answers the request, and no solver is to be asked yet."""


class StoredFirst(Solver):
    """For one trial. It asks the solver only what no reply that was set aside answers."""

    def __init__(self, replies: Sequence[SetAside], solver: Solver | None) -> None:
        self.unused = list(replies)
        self.given: SetAside | None = None
        """The one that the last answer was, if any."""
        self._solver = solver

    async def answer(self, request: SolverRequest) -> Answer:
        self.given = next((each for each in self.unused if _answers(each, request)), None)
        if self.given:
            self.unused.remove(self.given)
            return Answer(self.given.attempt.prompt, self.given.attempt.reply)
        if self._solver is None:
            raise NeedsNewReply
        return await self._solver.answer(request)


def same_failure(then: Attempt, now: Attempt, same_tests: bool = True) -> bool:
    """Whether a retry that was told of the one also answers the other."""
    if not (then.edit and now.edit and then.verdict and now.verdict):
        return False
    if then.edit.files != now.edit.files:
        return False
    if then.feedback == now.feedback:
        return True
    # Tests may print random values, and another release may word feedback or name tests anew.
    before, after = ({c.name: c.outcome for c in v.cases} for v in (then.verdict, now.verdict))
    return (
        same_tests
        and (then.edit.status, then.edit.fault) == (now.edit.status, now.edit.fault)
        and then.verdict.status is now.verdict.status
        and sorted(before.values()) == sorted(after.values())
        and all(before[name] is after[name] for name in before.keys() & after.keys())
    )


def _answers(stored: SetAside, request: SolverRequest) -> bool:
    if request.begun or stored.attempt.turn != request.turn:
        return False
    if not (stored.follows and request.earlier):
        return not (stored.follows or request.earlier)
    then, now = stored.follows, request.earlier[-1]
    return (then.number, then.prompt) == (now.number, now.prompt) and same_failure(then, now)
