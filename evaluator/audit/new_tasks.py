"""The audit that `mine` gives each task. It is short, since mining is slow enough."""

from dataclasses import replace

from evaluator.audit.auditor import Auditor
from evaluator.audit.gaps import Effort
from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise
from evaluator.findings import Audit
from evaluator.grading import Grader
from evaluator.mining import MiningRequest

_FEWEST_SPARES = 3


def with_audit(request: MiningRequest) -> MiningRequest:
    # A stub is kept only if its tests notice faults, so those have been chosen already.
    chosen = request.kind == "stubs"
    effort = Effort(variants=4 if chosen else 16, gaps=1)

    async def audit(grader: Grader, exercise: Exercise) -> Audit:
        # Mining has just run the reference several times.
        found = await Auditor(grader, effort=effort, repeat=0).audit(exercise)
        if found.audit is None:
            raise BrokenExerciseError(found.error)
        return found.audit

    return replace(request, audit=audit, spares=0 if chosen else max(request.limit, _FEWEST_SPARES))
