"""A format in which a reply's text holds its edits. They all apply, or none does."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass

from evaluator.edits.changes import Change, changes
from evaluator.edits.document import BOM, split_lines
from evaluator.edits.paths import storable
from evaluator.edits.placeholders import has_placeholder
from evaluator.edits.reasoning import read_answer
from evaluator.edits.result import EditFault, EditResult, EditRules, EditStatus, Repair
from evaluator.edits.state import Abandoned, EditState

_UNCHANGED = "No file was changed. Send all of your edits again."


@dataclass(frozen=True)
class TextFormat:
    name: str
    shape: str
    """Completes "An edit is …"."""
    apply: Callable[[Sequence[str], EditState], None]
    write: Callable[[Sequence[Change]], Iterator[str]]

    def apply_reply(self, files: Mapping[str, str], reply: str, rules: EditRules) -> EditResult:
        answer = read_answer(reply)
        state = EditState(files, rules, len(reply))
        if "\r\n" in reply:
            state.repair(Repair.CRLF)
        if answer.had_control_tokens:
            state.repair(Repair.CONTROL_TOKEN)
        with suppress(Abandoned):
            self.apply(answer.lines, state)
        if not state.edits:
            why = "never ends its reasoning" if answer.still_reasoning else "holds no edit"
            error = f"The reply {why}. An edit is {self.shape}."
            return EditResult(EditStatus.NO_EDIT, dict(files), error=error)
        repairs = tuple(repair.value for repair in state.repairs)
        if state.faults:
            return _malformed(files, state, repairs)
        if rules.strict and repairs:
            error = f"The reply departs from the format ({', '.join(repairs)})."
            error += f" An edit is {self.shape}.\n\n{_UNCHANGED}"
            fault = EditFault.NEEDS_REPAIR
            return EditResult(EditStatus.MALFORMED, dict(files), repairs, error, fault)
        after = state.files()
        placeholder = has_placeholder(files, after)
        return EditResult(EditStatus.APPLIED, after, repairs, placeholder=placeholder)

    def write_change(self, before: Mapping[str, str], after: Mapping[str, str]) -> str:
        near = []
        for rewrite in (False, True):
            lines = self.write(changes(before, after, rewrite=rewrite))
            reply = "\n".join(lines).rstrip("\n") + "\n"
            result = self.apply_reply(before, reply, EditRules(strict=True))
            if result.status is EditStatus.MALFORMED:
                continue
            if (files := result.files) == after:
                return reply
            if _lines_of(files) == _lines_of(after) and files.keys() >= after.keys():
                near.append((sum(files[path] != after[path] for path in after), rewrite, reply))
        if not near:
            why = (result.error or "a file holds its markers").partition("\n")[0]
            raise ValueError(f"The {self.name} format can't write this change: {why}")
        return min(near)[-1]


def _malformed(files: Mapping[str, str], state: EditState, repairs: tuple[str, ...]) -> EditResult:
    keeps = state.keeps_edits
    after = state.files() if keeps else dict(files)
    parts = state.errors()
    if more := len(state.faults) - len(parts):
        parts.append(f"{more} more failed.")
    kept = "Your other edits were applied. Send only the failed ones again."
    parts.append(_UNCHANGED if after == files else kept)
    error = storable("\n\n".join(parts))
    named, placeholder = repairs if keeps else (), has_placeholder(files, after)
    return EditResult(EditStatus.MALFORMED, after, named, error, state.faults[0], placeholder)


def _lines_of(files: Mapping[str, str]) -> dict[str, list[str]]:
    lines = {path: split_lines(text.removeprefix(BOM)) for path, text in files.items()}
    return {path: found for path, found in lines.items() if found}
