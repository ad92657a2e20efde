"""`patch`: files added, updated, moved and deleted between Begin Patch and End Patch."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from evaluator.edits.changes import Change
from evaluator.edits.document import Document
from evaluator.edits.hunks import Hunk, add_file, apply_hunk, signed
from evaluator.edits.names import Name, only_file, resolve, resolve_for_lines
from evaluator.edits.paths import capped, shown
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState

BEGIN, END, _END_OF_FILE = "*** Begin Patch", "*** End Patch", "*** End of File"
_ACTION = re.compile(r"\*\*\* (Add|Update|Delete) File:(.*)", re.DOTALL)
_NUMBERS = re.compile(r"-\d[\d,]* \+\d[\d,]*|\.{3}")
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


class Use(Enum):
    """What a patch does with a path."""

    MATCH = auto()
    """It has old lines for the file, which confirm that this is the one."""
    CHANGE = auto()
    CREATE = auto()


FindPath = Callable[[str, EditState, Use], str]
ApplyHunk = Callable[[Hunk, Document, EditState], None]


def _path(text: str, state: EditState, use: Use) -> str:
    text = text.strip(" \t")
    if not text and use is not Use.CREATE:
        return only_file(state)
    bare = text if text in state else text.strip("`*\"' ")
    name = Name(bare, decorated=bare != text, literal=True)
    if use is Use.MATCH:
        return resolve_for_lines(name, state)
    return resolve(name, state, may_create=use is Use.CREATE)


def apply(
    lines: Sequence[str],
    state: EditState,
    find_path: FindPath = _path,
    for_a_file: Callable[[], ApplyHunk] = lambda: apply_hunk,
) -> None:
    """`apply-patch` has its own ways to find a file and to place that file's hunks."""
    for action in _actions(lines, state):
        if action.verb == "Update":
            _update(action, state, find_path, for_a_file())
            continue
        with state.edit(action.label):
            path = find_path(action.name, state, Use.CREATE if action.verb == "Add" else Use.CHANGE)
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


def _update(action: _Action, state: EditState, find_path: FindPath, apply_one: ApplyHunk) -> None:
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
            document = state.open(find_path(action.name, state, Use.MATCH if old else Use.CHANGE))
            rows = [line for line in body if line.rstrip() != _END_OF_FILE]
            lines_above = [anchor for anchor in anchors if not _NUMBERS.fullmatch(anchor)]
            hunk = Hunk(
                signed(rows, state),
                anchors=lines_above,
                is_numbered=lines_above != anchors,
                at_end=len(rows) < len(body),
            )
            if not hunk.rows and document.lines and target is None:
                raise Refusal(EditFault.BAD_SYNTAX, "it has no lines.")
            if hunk.rows:
                apply_one(replace(hunk, copies=copies[_identity(anchors, body)]), document, state)
    if target is not None and len(state.faults) == failures:
        with state.edit(action.label):
            source = find_path(action.name, state, Use.CHANGE)
            state.move(source, find_path(target, state, Use.CREATE))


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
        header, _, rest = line[2:].partition("@@")
        if _NUMBERS.fullmatch(header.strip()):
            anchors += filter(None, (header.strip(), rest.strip()))
        elif line.strip("@ \t"):
            # The indentation tells a method from a function of the same name.
            anchors.append(line[2:].removeprefix(" ").rstrip().removesuffix(" @@"))
    # A bare `@@` after the last hunk only closes it.
    if body or (opened and all(line.startswith("@@") or not line for line in lines)):
        yield anchors, body
