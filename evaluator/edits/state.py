"""The files while a reply is being applied, with the repairs and failures so far."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from itertools import accumulate, islice

from evaluator.edits.document import Document
from evaluator.edits.file_tree import FileTree
from evaluator.edits.paths import require_safe, shown
from evaluator.edits.result import EditFault, EditRules, Refusal, Repair

_FAILURES_SHOWN = 3
_FREE_STEPS = 1_000_000
_STEPS_PER_CHARACTER = 4


class Abandoned(Exception):
    """The rest of the reply can't change the result."""


class EditState:
    def __init__(self, files: Mapping[str, str], rules: EditRules, reply_size: int) -> None:
        self.rules = rules
        self.repairs: dict[Repair, None] = {}
        self.edits = 0
        self.faults: list[EditFault] = []
        self.given = files if isinstance(files, FileTree) else FileTree(files)
        self.current_edit = ""
        """As an error of a later edit refers to it."""
        self.applied_ahead: Counter[tuple[Document, tuple[str, ...]]] = Counter()
        """Identical hunks still to come, which were applied together with the first."""
        self.deadline = math.inf
        """The thread's CPU time at which a search of the files gives up."""
        self._failures: list[tuple[str, Refusal]] = []
        self._made_or_removed_by: dict[str, str] = {}
        self._touched: dict[str, str | Document | None] = {}
        """None for a file that was deleted."""
        self._new_folders: Counter[str] = Counter()
        """The files that each folder has gained, less those that it has lost."""
        self._steps = _FREE_STEPS + _STEPS_PER_CHARACTER * reply_size

    def __contains__(self, path: str) -> bool:
        return self._touched[path] is not None if path in self._touched else path in self.given

    def changes(self) -> dict[str, str | None]:
        return {p: f.text() if isinstance(f, Document) else f for p, f in self._touched.items()}

    def files(self) -> dict[str, str]:
        every = {**self.given, **self.changes()}
        return {path: text for path, text in every.items() if text is not None}

    @cached_property
    def editable(self) -> list[str]:
        """As the model was given them."""
        return list(filter(self.may_write, self.given))

    @cached_property
    def began_empty(self) -> bool:
        return not any(self.given[path].strip() for path in self.editable)

    @cached_property
    def has_fences(self) -> bool:
        return any("```" in text for text in self.given.values())

    @property
    def keeps_edits(self) -> bool:
        """Whether the good edits stay when another fails."""
        return self.rules.lenient and not (self.rules.strict and self.repairs)

    @property
    def explains_failures(self) -> bool:
        return len(self._failures) < _FAILURES_SHOWN

    def errors(self) -> list[str]:
        """Written last, when it is known which files the model will see next."""
        return [f"{label} failed: {why}\n{why.detail()}".rstrip() for label, why in self._failures]

    def repair(self, repair: Repair) -> None:
        self.repairs[repair] = None

    def spend(self, steps: int) -> None:
        """Keeps the time linear: a reply could otherwise write a huge file and search it often."""
        self._steps -= steps
        if self._steps < 0:
            raise Refusal(
                EditFault.TOO_COMPLEX, "the reply needs too much searching. Send fewer edits."
            )

    @contextmanager
    def edit(self, label: str) -> Iterator[None]:
        """One block or hunk. Its body must raise any `Refusal` before it changes a file."""
        self.edits += 1
        is_phrase = label.startswith(("Block", "Hunk", "Edit ", "The"))
        self.current_edit = label[0].lower() + label[1:] if is_phrase else f"`{label}`"
        try:
            yield
        except Refusal as refusal:
            self.faults.append(refusal.fault)
            if self.explains_failures:
                self._failures.append((label, refusal))
            if not self.rules.lenient or refusal.fault is EditFault.TOO_COMPLEX:
                raise Abandoned from None

    def refuse(self, label: str, fault: EditFault, why: str) -> None:
        with self.edit(label):
            raise Refusal(fault, why)

    def refuse_if_truncated(self) -> None:
        if self.rules.truncated and self.edits:
            why = "it was cut off at the token limit, so edits may be missing. Be more brief."
            self.refuse("The reply", EditFault.CUT_OFF, why)

    def may_write(self, path: str) -> bool:
        return self.rules.may_write is None or self.rules.may_write(path)

    def require_writable(self, path: str) -> None:
        require_safe(path)
        if not self.may_write(path):
            why = f"`{shown(path)}` may not be changed or created. {self.choices()}"
            raise Refusal(EditFault.NOT_EDITABLE, why)
        if self._is_folder(path) or any(folder in self for folder in _folders_of(path)):
            why = f"`{shown(path)}` would make one path both a file and a folder."
            raise Refusal(EditFault.BAD_PATH, why)

    def require_file(self, path: str) -> None:
        if path not in self:
            why = f"there is no file `{shown(path)}`. {self.choices()}"
            if remover := self._made_or_removed_by.get(path):
                why = f"{remover} had already deleted or moved `{shown(path)}`."
            raise Refusal(EditFault.NO_SUCH_FILE, why)

    def choices(self) -> str:
        first = list(islice(filter(self.may_write, self.given), 21))
        names = ", ".join(first[:20]) + ", …" * (len(first) > 20)
        return f"The editable files are: {names or 'none'}."

    def ending_in(self, name: str) -> list[str]:
        """The given files whose path is this name or ends with it."""
        paths = self._by_name.get(name.rpartition("/")[2], [])
        return [p for p in paths if f"/{p}".endswith(f"/{name}") and p in self]

    def behind_unknown_folders(self, name: str) -> str | None:
        """The file whose path is this name without leading folders that don't exist."""
        for folder in _folders_of(name):
            if (path := name[len(folder) + 1 :]) in self:
                return None if self._is_folder(folder) else path
        return None

    def open(self, path: str) -> Document:
        self.require_writable(path)
        self.require_file(path)
        if not isinstance(file := self._touched.get(path), Document):
            file = self._touched[path] = Document(self.text(path))
        return file

    def text(self, path: str) -> str:
        """Of a file that exists."""
        if path not in self._touched:
            self._touched[path] = self.given[path]
            self._steps += _STEPS_PER_CHARACTER * len(self.given[path])
        file = self._touched[path]
        return file.text() if isinstance(file, Document) else file or ""

    def create(self, path: str) -> Document:
        """Opens a file, which is made empty if it doesn't exist."""
        self.require_writable(path)
        if path not in self:
            self._put(path, "")
        return self.open(path)

    def write(self, path: str, text: str) -> None:
        """Replaces or makes a file, byte for byte."""
        self.require_writable(path)
        self._put(path, text)

    def delete(self, path: str) -> None:
        self.open(path)
        self._put(path, None)

    def move(self, source: str, target: str) -> None:
        document = self.open(source)
        if target == source:
            return
        self.require_writable(target)
        if target in self:
            maker = self._made_or_removed_by.get(target)
            why = f"was made by {maker}" if maker else "exists already"
            raise Refusal(EditFault.BAD_PATH, f"`{shown(target)}` {why}.")
        self.delete(source)
        self._put(target, document)

    def _put(self, path: str, file: str | Document | None) -> None:
        if added := (file is not None) - (path in self):
            self._made_or_removed_by[path] = self.current_edit
            self._new_folders.update(dict.fromkeys(_folders_of(path), added))
        self._touched[path] = file

    def _is_folder(self, path: str) -> bool:
        return self.given.count_under(path) + self._new_folders[path] > 0

    @cached_property
    def _by_name(self) -> Mapping[str, list[str]]:
        paths = defaultdict(list)
        for path in self.given.paths:
            paths[path.rpartition("/")[2]].append(path)
        return paths


def _folders_of(path: str) -> Iterator[str]:
    return accumulate(path.split("/")[:-1], "{}/{}".format)
