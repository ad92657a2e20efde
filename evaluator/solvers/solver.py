"""What a trial asks of whatever produces edits."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol

from evaluator.attempt import Attempt, Message, Reply
from evaluator.errors import SolverError
from evaluator.exercise import Exercise, Solution
from evaluator.prompts.conversations import first_prompt, retry_prompt
from evaluator.spec import ModelOptions, TrialOptions


@dataclass(frozen=True)
class SolverRequest:
    exercise: Exercise
    sample: int
    files: Solution
    """The editable files as they now stand."""
    earlier: tuple[Attempt, ...] = ()
    """The trial's attempts so far, all judged. The last holds the feedback to be answered."""
    options: TrialOptions = field(default_factory=TrialOptions)
    begun: Attempt | None = None
    """The attempt to go on with, if its reply is unfinished. Its calls have their results."""
    turn: int = 0
    """Above 0 if a malformed edit is to be mended within its attempt."""


async def conversation(request: SolverRequest, architect: bool = False) -> tuple[Message, ...]:
    """What a model is asked at this point of the trial."""
    exercise, options = request.exercise, request.options
    if not request.earlier:
        return first_prompt(exercise, options, architect)
    last = request.earlier[-1]
    return await asyncio.to_thread(retry_prompt, exercise, options, last, request.files, architect)


class NoReply(Exception):
    """The solver has nothing more to say. The message says why, and becomes the trial's note."""


@dataclass(frozen=True)
class Answer:
    prompt: tuple[Message, ...]
    """What the reply answers, as the solver really put it."""
    reply: Reply


class PartialAnswerError(SolverError):
    """A fault after model calls that were paid for. `answer` has them, in an unfinished reply."""

    def __init__(self, error: SolverError, answer: Answer) -> None:
        super().__init__(str(error), error.fatal)
        self.permanent, self.answer = error.permanent, answer


class Solver(Protocol):
    """One serves a whole run, many trials at once. Subclass it to get the defaults."""

    async def answer(self, request: SolverRequest) -> Answer:
        """Raises `SolverError` for a fault that is not the model's, or `NoReply`."""

    def conditions(self) -> Mapping[str, str | None]:
        """What a score depends on beyond the spec. None withdraws a condition of the spec's."""
        return {}

    async def server_conditions(self) -> Mapping[str, str]:
        """What the model's server says of itself as work begins, under names `server.*`."""
        return {}


def with_editors(first: Mapping[str, str], editors: Mapping[str, str]) -> dict[str, str]:
    """The `server_conditions` of two models, the second's under `server.editor.*`."""
    renamed = {name.replace("server.", "server.editor.", 1): v for name, v in editors.items()}
    return {**first, **renamed}


@dataclass(frozen=True)
class SolverPlugin:
    """What another package adds. A run names it as its model: `NAME` or `NAME/ANYTHING`."""

    build: Callable[[ModelOptions], Solver]
