"""Decides which of the run's models answers an agent's call."""

from evaluator.attempt import ModelRole
from evaluator.solvers.agent.metering import Model

_NAME_CHARACTERS = 100


class Router:
    """For one attempt. An agent may call the model anything: its first name is the model's."""

    def __init__(self, model: Model, editor: Model | None) -> None:
        self.model, self.editor = model, editor
        self._first = ""
        self._second = ""

    def choose(self, asked: object) -> tuple[Model, ModelRole | None]:
        name = asked if isinstance(asked, str) else ""
        if self._is_second(name):
            self._second = self._second or ascii(name[:_NAME_CHARACTERS])
            if self.editor:
                return self.editor, ModelRole.EDITOR
        else:
            self._first = self._first or name or self.model.name
        return self.model, ModelRole.ARCHITECT if self.editor else None

    def warning(self) -> str:
        """If the agent did not get the models that it, or the user, meant it to have."""
        if self._second and not self.editor:
            return (
                f"The agent asked for a second model, {self._second}, but {self.model.name} "
                "answered those calls too: name the second in `editor.model`."
            )
        if self.editor and self._first and not self._second:
            return f"The agent asked for no second model, so {self.editor.name} was not called."
        return ""

    def _is_second(self, name: str) -> bool:
        if name in ("", self._first, self.model.name):
            return False
        if self.editor and name == self.editor.name:
            return True
        if _bare(name) == _bare(self.model.name):
            return False
        return bool(self._first or (self.editor and _bare(name) == _bare(self.editor.name)))


def _bare(name: str) -> str:
    """Agents put their own provider's name before a model's, or none."""
    return name.rpartition("/")[2]
