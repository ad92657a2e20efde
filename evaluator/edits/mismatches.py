"""Why a hunk found no single place, told about the file that the model will see next."""

from collections.abc import Iterable, Sequence

from evaluator.edits.document import Document
from evaluator.edits.excerpts import nearest, places
from evaluator.edits.result import EditFault, Refusal
from evaluator.edits.state import EditState

_IN_ORDER = "Edits apply in order, each to the result of the one before."


def no_match(subject: str, old: Sequence[str], document: Document, state: EditState) -> Refusal:
    earlier = list(document.editors) if state.explains_failures else []
    if earlier and (culprits := _replacers(old, document)):
        why = f"{subject} were in the file, but {_listed(culprits)} had already changed them."
        return Refusal(EditFault.NO_MATCH, f"{why} {_IN_ORDER} Change those lines in one edit.")

    def detail() -> str:
        if state.keeps_edits:
            return nearest(document.lines, old)
        if not earlier:
            return nearest(document.original, old)
        undone = f"They were looked for in the result of {_listed(earlier)}, which is now undone."
        return f"{undone}\n{nearest(document.original, old)}" if document.original else undone

    why = f"{subject} are not in the file. Copy whole lines exactly, and skip none."
    return Refusal(EditFault.NO_MATCH, why, detail)


def no_anchor(anchor: str, document: Document, below: int = 0) -> Refusal:
    where = f"below line {below}" if below else "in the file"
    why = f"the text after its `@@` is not that of one line {where}. Copy a line above the hunk."
    return Refusal(EditFault.NO_MATCH, why, lambda: nearest(document.original, [anchor]))


def several_matches(subject: str, starts: list[int], length: int, document: Document) -> Refusal:
    given: list[int] = []
    culprits: list[str] = []
    for start in starts:
        first = document.numbers[start]
        if first and document.numbers[start : start + length] == list(range(first, first + length)):
            given.append(first - 1)
        else:
            culprits += filter(None, document.authors[start : start + length])
    why = f"{subject} match in {len(starts)} places"
    if made := len(starts) - len(given):
        why += f", of which {_listed(culprits or document.editors)} made {made}. {_IN_ORDER}"
    why = f"{why.removesuffix('.')}. Add lines around them to single one out."
    return Refusal(EditFault.SEVERAL_MATCHES, why, lambda: places(document.original, given, length))


def _replacers(old: Sequence[str], document: Document) -> list[str]:
    """The edits that removed some of these lines of the original, or wrote between them."""
    start = next(Document("\n".join([*document.original, ""])).candidates(old), None)
    if start is None:
        return []
    span = range(start + 1, start + 1 + len(old))
    kept = [i for i, number in enumerate(document.numbers) if number in span]
    between = document.authors[kept[0] : kept[-1]] if kept else []
    return list(filter(None, [*(document.removers.get(number) for number in span), *between]))


def _listed(labels: Iterable[str]) -> str:
    distinct = list(dict.fromkeys(labels))
    return " and ".join(distinct[:3]) + " and others" * (len(distinct) > 3)
