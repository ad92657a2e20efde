"""A task with no stub has one empty file, whose name the model may never have been told."""

import re

from evaluator.edits.file_kinds import is_source, kind_of
from evaluator.edits.listings import Listing
from evaluator.edits.names import Name, is_known
from evaluator.edits.paths import is_safe
from evaluator.edits.result import Repair
from evaluator.edits.state import EditState

_TEST = re.compile(r"(?:^|[/_.])(?:tests?|spec)\d*[/_.]|[a-z]Tests?\.|^Test[A-Z]")


def mend_names(listings: list[Listing], state: EditState) -> list[Listing]:
    """Gives the answer its real name, where the model had to make one up."""
    untold = state.rules.name_untold
    if len(state.editable) != 1 or not (state.began_empty or untold):
        return listings
    answer = state.editable[0]
    kind = kind_of(answer)
    for listing in listings:
        name = _made_up_name(listing, state)
        # `input.txt` or `items.sort` above the answer's own language is prose.
        if name and kind and kind_of(name) is not kind:
            unlabelled = not listing.fence.label and is_source(listing.lines, kind)
            if unlabelled or listing.kind is kind:
                listing.name = None
    names = [_made_up_name(listing, state) for listing in listings]
    alias = _alias(listings, names, answer)
    if alias and (untold or set(names) <= {alias, None}):
        state.repair(Repair.OTHER_NAME)
        for listing, name in zip(listings, names, strict=True):
            listing.name = Name(answer) if name == alias else listing.name
    # A model that was given no rules isn't at fault for adding a build file or an example.
    kept = [item for item in listings if not (untold and _made_up_name(item, state))]
    if len(kept) < len(listings):
        state.repair(Repair.EXTRA_FILE)
    return kept


def _made_up_name(listing: Listing, state: EditState) -> str | None:
    if not listing.name or is_known(listing.name.text, state):
        return None
    path = listing.name.text.removeprefix("./")
    return path if is_safe(path) and not state.may_write(path) else None


def _alias(listings: list[Listing], names: list[str | None], answer: str) -> str | None:
    """The made-up name of the first code in the answer's language, if that has one."""
    kind = kind_of(answer)
    pairs = list(zip(listings, names, strict=True))
    if kind is None or any(listing.name and not name for listing, name in pairs):
        return None
    for listing, name in pairs:
        if name and kind_of(name) is kind and not _TEST.search(name):
            return name
        if not name and listing.is_plainly(kind):
            break
    return None
