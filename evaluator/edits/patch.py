"""`patch`: files added, updated, moved and deleted between Begin Patch and End Patch."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from evaluator.edits.changes import Change
from evaluator.edits.hunks import Hunk, add_file, apply_hunk, signed
from evaluator.edits.names import Name, only_file, resolve, resolve_for_lines
from evaluator.edits.paths import capped, shown
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState

BEGIN, END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_ACTION = re.compile(r"\*\*\* (Add|Update|Delete) File:(.*)", re.DOTALL)
_MOVE = "*** Move to:"
SHAPE = f"`{BEGIN}`, then `*** Update File: PATH` and its hunks, then `{END}`"


@dataclass
class _Action:
    verb: str
    name: str
    lines: list[str] = field(default_factory=list)

    @property
    def label(self) -> str:
        return f"{self.verb} File: {shown(self.name.strip())}"


def apply(lines: Sequence[str], state: EditState) -> None:
    for action in _actions(lines, state):
        if action.verb == "Update":
            _update(action, state)
            continue
        with state.edit(action.label):
            path = _path(action.name, state, may_create=action.verb == "Add")
            rows = signed(action.lines, state, blank="+")
            if action.verb == "Add":
                add_file(path, rows, state)
            elif any(row[0] == "+" for row in rows):
                raise Refusal(EditFault.BAD_SYNTAX, "a file that is deleted can't gain lines.")
            else:
                state.delete(path)
    if state.rules.truncated:
        state.repair(Repair.CUT_AFTER_EDIT)


def write(changes: Sequence[Change]) -> Iterator[str]:
    yield BEGIN
    for change in changes:
        if change.new is None:
            yield f"*** Delete File: {change.path}"
            continue
        yield f"*** {'Add' if change.old is None else 'Update'} File: {change.path}"
        for hunk in change.hunks():
            yield from hunk.rows if change.old is None else ("@@", *hunk.rows)
    yield END


def _actions(lines: Sequence[str], state: EditState) -> Iterator[_Action]:
    inside = False
    action: _Action | None = None
    for line in lines:
        marker = line.rstrip(" \t*") if inside else line.strip().rstrip(" *")
        header = _ACTION.match(line if inside else marker)
        if marker == (END if inside else BEGIN):
            if line != marker:
                state.repair(Repair.MARKER_SPACES)
            if action:
                yield action
            inside, action = not inside, None
        elif header and not inside:
            why = f"it is not between `{BEGIN}` and `{END}`."
            state.refuse(_Action(header[1], header[2]).label, EditFault.BAD_SYNTAX, why)
        elif header:
            if action:
                yield action
            action = _Action(header[1], capped(header[2]))
        elif action:
            action.lines.append(line)
        elif inside and line.strip():
            why = f"the line {line[:80]!r} is under no Add File, Update File or Delete File line."
            state.refuse("The patch", EditFault.BAD_SYNTAX, why)
    if inside:
        state.refuse("The patch", EditFault.CUT_OFF, f"it has no `{END}` line.")


def _path(text: str, state: EditState, *, may_create: bool, has_old_lines: bool = False) -> str:
    text = text.strip(" \t")
    if not text and not may_create:
        return only_file(state)
    bare = text if text in state else text.strip("`*\"' ")
    name = Name(bare, decorated=bare != text, literal=True)
    if has_old_lines:
        return resolve_for_lines(name, state)
    return resolve(name, state, may_create=may_create)


def _update(action: _Action, state: EditState) -> None:
    lines, target = action.lines, None
    if lines and lines[0].startswith(_MOVE):
        lines, target = lines[1:], lines[0].removeprefix(_MOVE)
    if target is None and not any(lines):
        state.refuse(action.label, EditFault.BAD_SYNTAX, "it has no hunk.")
    failures = len(state.faults)
    hunks = list(_hunks(lines))
    copies = Counter(_identity(*hunk) for hunk in hunks)
    for count, (anchors, body) in enumerate(hunks, 1):
        with state.edit(f"Hunk {count} of {action.label}"):
            old = any(line.startswith((" ", "-")) for line in body)
            document = state.open(_path(action.name, state, may_create=False, has_old_lines=old))
            rows = [line for line in body if line.rstrip() != _END_OF_FILE]
            hunk = Hunk(signed(rows, state), anchors=anchors, at_end=len(rows) < len(body))
            if not hunk.rows and document.lines and target is None:
                raise Refusal(EditFault.BAD_SYNTAX, "it has no lines.")
            if hunk.rows:
                apply_hunk(replace(hunk, copies=copies[_identity(anchors, body)]), document, state)
    if target is not None and len(state.faults) == failures:
        with state.edit(action.label):
            source = _path(action.name, state, may_create=False)
            state.move(source, _path(target, state, may_create=True))


def _identity(anchors: list[str], body: list[str]) -> tuple[str, ...]:
    return *anchors, "\n".join(body).rstrip("\n")


def _hunks(lines: Sequence[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Each hunk's anchors and lines. The first needs no `@@`."""
    anchors: list[str] = []
    body: list[str] = []
    opened = False
    for line in lines:
        if not line.startswith("@@"):
            body += [line] if line or body else []
            continue
        if body:
            yield anchors, body
            anchors, body = [], []
        opened = True
        # A header in the style of a unified diff has its anchor after the second `@@`.
        if anchor := line[2:].partition("@@")[2].strip() or line.strip("@ \t"):
            anchors.append(anchor)
    # A bare `@@` after the last hunk only closes it.
    if body or (opened and all(line.startswith("@@") or not line for line in lines)):
        yield anchors, body
