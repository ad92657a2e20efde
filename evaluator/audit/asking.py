"""Puts an audit's questions to a model."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from string import Template
from typing import TypeVar

from evaluator.attempt import Ending, Message
from evaluator.edits.reasoning import answer_of
from evaluator.errors import BrokenExerciseError, SolverError
from evaluator.exercise import Exercise, Files
from evaluator.grading.feedback import truncate_middle
from evaluator.plain import build
from evaluator.project_task import ProjectTask
from evaluator.spec import ModelOptions
from evaluator.suites.patches import write_patch
from evaluator.text import without_surrogates
from evaluator.tree import as_text

T = TypeVar("T")

_MOST_CHARACTERS = 100_000
"""Of each part of a prompt."""


class Adviser:
    def __init__(self, model: ModelOptions) -> None:
        """Blocks: litellm takes seconds to load."""
        from evaluator.solvers.model import ModelSolver

        self.name = model.model
        self._model = ModelSolver(model)

    async def ask(self, question: str, read: Callable[[str], T], **parts: str) -> T:
        """In a conversation of its own. `read` raises ValueError to have it asked once more."""
        form = Template((Path(__file__).parent / f"prompts/{question}.txt").read_text("utf-8"))
        cut = {name: truncate_middle(text, _MOST_CHARACTERS) for name, text in parts.items()}
        prompt = [Message("user", form.substitute(cut))]
        for _ in range(2):
            try:
                reply = await self._model.reply(prompt)
            except SolverError as error:
                raise error if error.fatal else BrokenExerciseError(str(error)) from None
            if reply.ending is not Ending.COMPLETE:
                raise BrokenExerciseError(f"{self.name} gave no whole reply ({reply.ending}).")
            text = without_surrogates(answer_of(reply.text))
            try:
                return read(text)
            except (ValueError, RecursionError) as error:
                cause = " ".join(str(error).split())[:300]
            again = f"That can't be used: {cause} Reply again, in the form that was asked for."
            prompt += [Message("assistant", text), Message("user", again)]
        raise BrokenExerciseError(f"{self.name} twice gave a reply that can't be used: {cause}")


def json_in(kind: type[T], reply: str) -> T:
    """Models put a fence or a sentence around it."""
    return build(kind, json.JSONDecoder().raw_decode(reply, max(0, reply.find("{")))[0])


def quotes(text: str, words: str) -> bool:
    return bool(bare := "".join(words.split())) and bare in "".join(text.split())


def listing(files: Files) -> str:
    return "\n".join(f'<file path="{path}">\n{text}\n</file>' for path, text in files.items())


def deciding_tests(exercise: Exercise, to_fix: Sequence[str]) -> str:
    """What a task changes in its project's tests, or else the files with those to be fixed."""
    older = exercise.older_tests if isinstance(exercise, ProjectTask) else exercise.tests
    if patch := write_patch(_only_text(older), _only_text(exercise.tests)):
        return patch
    texts = _texts(exercise.tests)
    words = {word for name in to_fix for word in re.findall(r"\w{4,}", name)}
    shared = {path: len(words & {*re.findall(r"\w+", path + text)}) for path, text in texts.items()}
    chosen, room = dict[str, str](), _MOST_CHARACTERS
    for path in sorted(texts, key=lambda path: -shared[path]):
        if (room := room - len(texts[path])) < 0 and chosen:
            break
        chosen[path] = texts[path]
    return listing(chosen)


def _texts(files: Mapping[str, bytes]) -> dict[str, str]:
    return {path: text for path, data in files.items() if (text := as_text(data)) is not None}


def _only_text(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {path: data for path, data in files.items() if as_text(data) is not None}
