"""`whole`: a file name, then the whole file in a fence."""

import re
from collections.abc import Iterator, Sequence

from evaluator.edits.changes import Change
from evaluator.edits.document import split_lines
from evaluator.edits.fences import fenced
from evaluator.edits.file_kinds import (
    ANY_CODE,
    DIFF,
    PROSE,
    SHELL,
    is_source,
    kind_labelled,
    kind_of,
)
from evaluator.edits.hunks import Hunk, write_file
from evaluator.edits.listings import Listing, read_listings
from evaluator.edits.names import Name, is_known, only_file, read_name, resolve
from evaluator.edits.paths import shown
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.single_file import mend_names
from evaluator.edits.state import EditState
from evaluator.edits.unnamed import last_whole_answer

SHAPE = "a file's path on a line of its own, then the whole file in a fenced block"
_OTHER_FORMAT = re.compile(
    r"<{5,9} SEARCH\n|\*\*\* Begin Patch\n\*\*\* \w+ File|diff --git |--- .*\n\+\+\+ .*\n@@"
)


def apply(lines: Sequence[str], state: EditState) -> None:
    listings = [item for item in read_listings(lines, state) if not _is_aside(item)]
    if state.rules.truncated and _ends_in_a_repetition(listings):
        listings.pop()
    chosen = _chosen(mend_names(listings, state), state)
    if len(state.editable) == 1 and _is_unfenced(lines, chosen, state):
        _apply_unfenced(None, lines, state)
    elif not listings and (name := _name_above_source(lines, state)):
        _apply_unfenced(name, lines[1:], state)
    else:
        _apply_listings(chosen, state)


def _apply_listings(chosen: list[Listing], state: EditState) -> None:
    written = set()
    for listing in chosen:
        name = listing.name
        with state.edit(f"Block {listing.number}" + (f" ({shown(name.text)})" if name else "")):
            if not name and len(chosen) > 1:
                why = "it names no file, as the other blocks do. Give the path above each."
                raise Refusal(EditFault.NO_FILE_NAME, f"{why} {state.choices()}")
            path = resolve(name, state, may_create=True) if name else only_file(state)
            _require_complete(listing, path, state)
            listing.fence.note_oddity(listing.lines, state)
            _write(path, listing.lines, state)
            written.add(path)
    if not state.rules.truncated or not written.issuperset(state.editable):
        state.refuse_if_truncated()
    elif Repair.CUT_IN_FILE not in state.repairs:
        state.repair(Repair.CUT_AFTER_EDIT)


def write(changes: Sequence[Change]) -> Iterator[str]:
    for change in changes:
        yield from (change.name, *fenced(split_lines(change.new or ""), change.label), "")


def _chosen(listings: list[Listing], state: EditState) -> list[Listing]:
    """The named listings, and the unnamed block that seems meant as a file."""
    named = [listing for listing in listings if listing.name]
    unnamed = [item for item in listings if not item.name and "".join(item.lines).strip()]
    kinds = {kind_of(path) for path in state.editable}
    if named and len(state.editable) == 1:
        # Beside the file's own listing, or after a new file's, other code only shows its use.
        if any(item.name and is_known(item.name.text, state) for item in named):
            return named
        unnamed = [item for item in unnamed if item.number < named[0].number]
    # A block with no label may be sample output, so one that is plainly code goes before it.
    likely = [item for item in unnamed if any(map(item.is_plainly, kinds))]
    if not likely and not named:
        likely = [item for item in unnamed if _could_be(item, None in kinds)]
    if len(likely) > 1 and len(state.editable) == 1:
        [path] = state.editable
        return [*named, last_whole_answer(likely, path, state.given[path])]
    return named + likely[:1]


def _ends_in_a_repetition(listings: list[Listing]) -> bool:
    """A model in a loop gives its answer again and again, until the token limit cuts one short."""
    if len(listings) < 2 or listings[-1].closed:
        return False
    earlier, cut = listings[-2:]
    return earlier.name == cut.name and "\n".join(earlier.lines).startswith("\n".join(cut.lines))


def _could_be(listing: Listing, any_language: bool) -> bool:
    """`any_language` is for a file of a kind that we don't know, whose label we can't either."""
    return listing.kind is None and (any_language or not listing.fence.label)


def _is_aside(listing: Listing) -> bool:
    """A shell snippet under a heading that names a source file shows how to run that file."""
    kind = kind_of(listing.name.text) if listing.name else None
    return kind_labelled(listing.fence.label) is SHELL and kind is not None and bool(kind.code)


def _require_complete(listing: Listing, path: str, state: EditState) -> None:
    lines, kind = listing.lines, kind_of(path)
    if not listing.closed:
        truncated = state.rules.truncated
        if truncated and lines and lines[-1].strip() in ("`", "``"):
            lines.pop()
        if not lines or (truncated and state.editable != [path]):
            raise Refusal(EditFault.CUT_OFF, "the reply ends before the file does.")
        state.repair(Repair.CUT_IN_FILE if truncated else Repair.UNCLOSED_FENCE)
    if kind and kind.code and (listing.kind is DIFF or _OTHER_FORMAT.match("\n".join(lines[:3]))):
        raise Refusal(EditFault.BAD_SYNTAX, "it holds a diff. Send the whole file.")
    if listing.has_unclear_end(kind is PROSE, state):
        why = "it is not clear which fence ends the file. Close each block, and put a file"
        raise Refusal(EditFault.BAD_SYNTAX, f"{why} that holds fences in a longer one (````).")


def _is_unfenced(lines: Sequence[str], chosen: list[Listing], state: EditState) -> bool:
    """Source may hold fences of its own, in a doc comment or a string."""
    kind = kind_of(state.editable[0]) or (None if chosen else ANY_CODE)
    if any(listing.name for listing in chosen) or not is_source(lines, kind):
        return False
    first = chosen[0] if chosen else None
    return not first or bool(first.fence.indent or first.fence.prose or not first.closed)


def _name_above_source(lines: Sequence[str], state: EditState) -> Name | None:
    """The first line, if it names a given file and all the rest is plainly that file's source."""
    name = read_name(lines[0], state) if lines else None
    if not name or not is_known(name.text, state) or not is_source(lines[1:], kind_of(name.text)):
        return None
    others = (read_name(line, state) for line in lines[1:])
    return None if any(other and is_known(other.text, state) for other in others) else name


def _apply_unfenced(name: Name | None, lines: Sequence[str], state: EditState) -> None:
    with state.edit("The reply"):
        if state.rules.truncated:
            if len(state.editable) != 1:
                raise Refusal(EditFault.CUT_OFF, "it ends before the file does.")
            state.repair(Repair.CUT_IN_FILE)
        state.repair(Repair.NO_FENCE)
        # A single fence can only be the end of the code, with its opening one left out.
        fences = [i for i, line in enumerate(lines) if line.startswith("```")]
        source = lines[: fences[0]] if len(fences) == 1 else lines
        filled = [i for i, line in enumerate(source) if line.strip()]
        path = resolve(name, state, may_create=False) if name else only_file(state)
        _write(path, source[filled[0] : filled[-1] + 1] if filled else [], state)


def _write(path: str, lines: Sequence[str], state: EditState) -> None:
    write_file(path, Hunk([f"+{line}" for line in lines]), state)
