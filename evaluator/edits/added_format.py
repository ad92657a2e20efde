"""An edit format from another package. It only parses: the rules for every format apply here."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from evaluator.edits.changes import Change
from evaluator.edits.document import require_unicode
from evaluator.edits.paths import shown
from evaluator.edits.result import EditFault
from evaluator.edits.state import EditState
from evaluator.errors import SetupError

FileChanges = Mapping[str, str | None]
"""Path -> the file's new text, or None to delete it."""


@dataclass(frozen=True, kw_only=True)
class EditFormat:
    prompt: str
    """The template that teaches the format to a model."""
    shape: str
    """Completes "An edit is …", for a reply that holds none."""
    parse: Callable[[str, Mapping[str, str]], FileChanges]
    """Takes a reply and the files. Raises ValueError, for the model to read, if it is malformed."""
    write: Callable[[FileChanges, Mapping[str, str]], str]
    """Takes changes and the old text of the files that they touch, and gives a reply."""


class AddedFormat:
    """Gives an `EditFormat` the two functions of a `TextFormat`."""

    def __init__(self, name: str, format: EditFormat) -> None:
        self._name, self._format = name, format

    def apply(self, lines: Sequence[str], state: EditState) -> None:
        try:
            changes = self._format.parse("".join(f"{line}\n" for line in lines), state.files())
        except ValueError as error:
            fault = EditFault.CUT_OFF if state.rules.truncated else EditFault.BAD_SYNTAX
            state.refuse("The reply", fault, str(error))
            return
        except Exception as error:
            # Calling the reply malformed would charge the plugin's fault to the model.
            raise SetupError(
                f"The edit format {self._name} crashed on a reply: {error!r}. Fix its package."
            ) from error
        for path, text in changes.items():
            with state.edit(f"The edit of `{shown(path)}`"):
                if text is None:
                    state.delete(path)
                else:
                    require_unicode([text])
                    state.write(path, text)
        state.refuse_if_truncated()

    def write(self, changes: Sequence[Change]) -> Iterator[str]:
        old = {change.path: change.old for change in changes if change.old is not None}
        yield self._format.write({change.path: change.new for change in changes}, old)
