"""Solvers that call no model: the ceiling and the floor of a suite."""

import asyncio

from evaluator.attempt import Reply, Usage
from evaluator.edits import write_change
from evaluator.errors import BrokenExerciseError
from evaluator.exercise import present
from evaluator.prompts.conversations import edit_format_of
from evaluator.solvers.solver import Answer, Solver, SolverRequest, conversation

_FREE = Usage(cost=0.0)


class ReferenceSolver(Solver):
    """Replies with the reference solution, written in the trial's edit format."""

    async def answer(self, request: SolverRequest) -> Answer:
        exercise = request.exercise
        if exercise.reference is None:
            raise BrokenExerciseError(
                f"{exercise.id} has no reference solution: add one, or name a model in "
                "`model.model`"
            ).as_permanent()
        edit_format = edit_format_of(exercise, request.options)
        before, after = present(request.files), exercise.reference
        try:
            text = await asyncio.to_thread(write_change, before, after, edit_format)
        except ValueError as error:
            raise BrokenExerciseError(
                f"The reference of {exercise.id} needs another `trial.edit_format`. {error}"
            ).as_permanent() from None
        return Answer(await conversation(request), Reply(text, usage=_FREE))


class NoopSolver(Solver):
    async def answer(self, request: SolverRequest) -> Answer:
        reply = Reply("I leave the files as they are.", usage=_FREE)
        return Answer(await conversation(request), reply)
