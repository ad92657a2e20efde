"""The files that edits apply to, in a form in which an edit costs no more than what it touches."""

from bisect import bisect_left, insort
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property


class FileTree(Mapping[str, str]):
    """As a mapping, the files that have a text to edit. Nothing is copied or read ahead."""

    def __init__(
        self,
        files: Mapping[str, str],
        others: Mapping[str, bytes] | None = None,
        may_write: Callable[[str], bool] = lambda _: False,
    ) -> None:
        """`others` can be looked at. Those that are text and may be written can be edited too."""
        self._files, self._others, self._may_write = files, others or {}, may_write
        self.changes: dict[str, str | None] = {}
        """Each path with its new text, or with None if it was deleted."""

    def __getitem__(self, path: str) -> str:
        if (text := self._text(path)) is None:
            raise KeyError(path)
        return text

    def __contains__(self, path: object) -> bool:
        return isinstance(path, str) and self._text(path) is not None

    def __iter__(self) -> Iterator[str]:
        # Among a project's files the order must not hint at those that need the change.
        paths = self.paths if self._others else {**self._files, **self.changes}
        return (path for path in paths if path in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @cached_property
    def paths(self) -> list[str]:
        """Of all that can be looked at, sorted."""
        return sorted(filter(self.is_file, {*self._others, *self._files, *self.changes}))

    def is_file(self, path: str) -> bool:
        if path in self.changes:
            return self.changes[path] is not None
        return path in self._files or path in self._others

    def has(self, path: str) -> bool:
        """As a file or as a folder."""
        return self.is_file(path) or self.count_under(path) > 0

    def under(self, folder: str) -> list[str]:
        """The paths in a folder, at any depth. The root is empty."""
        return self.paths[self._span(folder)]

    def count_under(self, folder: str) -> int:
        span = self._span(folder)
        return int(span.stop - span.start)

    def content(self, path: str) -> bytes:
        """Of any file that can be looked at."""
        text = self.changes.get(path, self._files.get(path))
        return self._others[path] if text is None else text.encode(errors="replace")

    def original(self, path: str) -> str | None:
        """A file's text before any change."""
        if path in self._files:
            return self._files[path]
        if path in self._others and self._may_write(path):
            with suppress(UnicodeDecodeError):
                return self._others[path].decode()
        return None

    def update(self, changes: Mapping[str, str | None]) -> None:
        for path, text in changes.items():
            if text is not None and not self.is_file(path):
                insort(self.paths, path)
            elif text is None and self.is_file(path):
                del self.paths[bisect_left(self.paths, path)]
            if text == self.original(path):
                self.changes.pop(path, None)
            else:
                self.changes[path] = text

    def edited(self) -> dict[str, str]:
        """The files that were given as text, and any others that have changed."""
        every = {**self._files, **self.changes}
        return {path: text for path, text in every.items() if text is not None}

    def _span(self, folder: str) -> slice:
        if not folder:
            return slice(0, len(self.paths))
        # "0" is the character after "/".
        return slice(*(bisect_left(self.paths, folder + end) for end in "/0"))

    def _text(self, path: str) -> str | None:
        return self.changes[path] if path in self.changes else self.original(path)
