"""Has a model write a commit's instructions."""

from pathlib import Path

from evaluator.attempt import Ending, Message
from evaluator.edits.reasoning import answer_of
from evaluator.errors import BrokenExerciseError
from evaluator.grading.feedback import truncate_middle
from evaluator.mining.instructions import added_lines
from evaluator.spec import ModelOptions
from evaluator.suites.mined import Task
from evaluator.text import without_surrogates

_PATCH_CHARACTERS = 40_000
_TELLING_CHARACTERS = 20
_AGAIN = "That quotes the change. Write it again, and say only what the code must do."


class Describer:
    def __init__(self, model: ModelOptions) -> None:
        from evaluator.solvers.model import ModelSolver  # litellm takes seconds to load.

        self._model = ModelSolver(model)

    async def describe(self, message: str, task: Task, interface: str) -> str:
        """`interface` is what the solver will be told besides."""
        request = Path(__file__).with_name("describing.txt").read_text("utf-8")
        change, tests = (
            truncate_middle(p, _PATCH_CHARACTERS) for p in (task.reference, task.tests)
        )
        prompt = [Message("user", request.format(message=message, change=change, tests=tests))]
        # A signature, or a line that the tests have too, is no secret.
        code = {line.strip().rstrip(" {:;,") for line in added_lines(task.reference)}
        secrets = [
            line
            for line in code
            if len(line) >= _TELLING_CHARACTERS and line not in interface + task.tests + message
        ]
        for _ in range(2):
            reply = await self._model.reply(prompt)
            text = without_surrogates(answer_of(reply.text)).strip()
            if reply.ending is not Ending.COMPLETE or not text:
                raise BrokenExerciseError(f"The model wrote no whole description ({reply.ending}).")
            if not any(line in text for line in secrets):
                return text
            prompt += [Message("assistant", text), Message("user", _AGAIN)]
        raise BrokenExerciseError("The model's description gave the change away, twice.")
