"""Two models: an architect describes the change in prose, and an editor makes it."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from evaluator.attempt import Attempt, Ending, Message, ModelRole, Reply, Step, total_usage
from evaluator.edits.reasoning import answer_of
from evaluator.errors import EvaluatorError
from evaluator.exercise import present
from evaluator.prompts.conversations import first_prompt, tools_of
from evaluator.solvers.model.solver import ModelSolver
from evaluator.solvers.solver import Answer, Solver, SolverRequest, conversation, with_editors
from evaluator.spec import ModelOptions
from evaluator.spec.options import for_editor


class ArchitectSolver(Solver):
    """Each answer is one model's, so the plan is stored before the editor is asked."""

    def __init__(
        self, architect: ModelOptions, editor: ModelOptions, notify: Callable[[str], None]
    ) -> None:
        self._architect = ModelSolver(architect, notify)
        with _as_the_editors():
            self._editor = ModelSolver(editor, lambda text: notify(for_editor(text)))

    async def server_conditions(self) -> Mapping[str, str]:
        found = await self._architect.server_conditions()
        with _as_the_editors():
            return with_editors(found, await self._editor.server_conditions())

    async def answer(self, request: SolverRequest) -> Answer:
        if not (request.begun or request.turn):
            return await self._plan(request)
        with _as_the_editors():
            if request.begun:
                return Answer(request.begun.prompt, await self._edit(request, request.begun.reply))
            return await self._mend(request)

    async def _plan(self, request: SolverRequest) -> Answer:
        prompt = await conversation(replace(request, earlier=_last_plan(request)), architect=True)
        said = await self._architect.reply(prompt)
        reply = _with_step(Reply(""), said, ModelRole.ARCHITECT)
        # The plan is not the reply's text, which is parsed for edits.
        return Answer(prompt, replace(reply, text="", unfinished=bool(answer_of(said.text))))

    async def _edit(self, request: SolverRequest, begun: Reply) -> Reply:
        plan, *turns = begun.steps
        prompt = turns[0].prompt if turns else await asyncio.to_thread(_task, request, plan)
        if tools_of(request.exercise, request.options):
            reply = await self._editor.tool_loop.turn(request, prompt, begun)
            own = [replace(step, role=ModelRole.EDITOR) for step in reply.steps[1:]]
            own[:1] = [replace(step, prompt=prompt) for step in own[:1]]
            reply = replace(reply, steps=(plan, *own))
        else:
            reply = _with_step(begun, await self._editor.reply(prompt), ModelRole.EDITOR, prompt)
        # A plan that was cut off is told of, unless the editor has a failure of its own.
        return replace(reply, hint=for_editor(reply.hint) or begun.hint)

    async def _mend(self, request: SolverRequest) -> Answer:
        """A malformed edit is the editor's to correct, in its own conversation."""
        last = request.earlier[-1]
        asked = replace(last, prompt=last.reply.steps[-1].prompt or last.prompt)
        exercise = replace(request.exercise, verbatim=False)
        prompt = await conversation(replace(request, exercise=exercise, earlier=(asked,)))
        reply = _with_step(Reply(""), await self._editor.reply(prompt), ModelRole.EDITOR)
        return Answer(prompt, replace(reply, hint=for_editor(reply.hint)))


def _last_plan(request: SolverRequest) -> tuple[Attempt, ...]:
    """As the architect knows the last attempt: its own plan, and the feedback in the end."""
    if not request.earlier:
        return ()
    planned = [attempt for attempt in request.earlier if not attempt.turn][-1]
    plan = next((step.text for step in planned.reply.steps), "")
    return (replace(planned, reply=Reply(plan), feedback=request.earlier[-1].feedback),)


def _task(request: SolverRequest, plan: Step) -> tuple[Message, ...]:
    """The editor starts afresh, with the plan for a task and the files as they stand."""
    instructions = answer_of(plan.text)
    exercise = replace(request.exercise, instructions=instructions, stub=present(request.files))
    return first_prompt(replace(exercise, verbatim=False), request.options)


def _with_step(
    begun: Reply, said: Reply, role: ModelRole, prompt: tuple[Message, ...] = ()
) -> Reply:
    step = Step(said.text, said.reasoning, usage=said.usage, role=role, prompt=prompt)
    # A prompt that was refused as too long got no reply, and cost nothing.
    steps = begun.steps if said.ending is Ending.CONTEXT_OVERFLOW else (*begun.steps, step)
    return replace(said, steps=steps, usage=total_usage([each.usage for each in steps]))


@contextmanager
def _as_the_editors() -> Iterator[None]:
    try:
        yield
    except EvaluatorError as error:
        error.args = (f"The editor: {for_editor(str(error))}",)
        raise
