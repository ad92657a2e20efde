"""The audit that `mine` gives each task. It is short, since mining is slow enough."""

from dataclasses import replace

from evaluator.audit.auditor import Auditor
from evaluator.audit.gaps import Effort
from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Exercise
from evaluator.findings import Audit
from evaluator.grading import Grader
from evaluator.mining import MiningRequest
from evaluator.mining.candidates import Tried

_FEWEST_SPARES = 3
_VARIANTS = 16


def with_audit(request: MiningRequest) -> MiningRequest:
    # A stub is kept only if its tests notice faults, so those have been chosen already.
    spares = 0 if request.kind == "stubs" else max(request.limit, _FEWEST_SPARES)
    return replace(request, audit=_audit, spares=spares)


async def _audit(grader: Grader, exercise: Exercise, tried: Tried) -> Audit:
    effort = Effort(variants=len(tried) or _VARIANTS, gaps=1)
    failing = [files for files, passed in tried if not passed]
    # Mining has just run the reference several times.
    found = await Auditor(grader, effort=effort, repeat=0, failing=failing).audit(exercise)
    if found.audit is None:
        raise BrokenExerciseError(found.error)
    return found.audit
