"""A project's files, as git has them. A file is its bytes, and its mode is their type.

So a mode goes wherever the content goes, and code that has no use for modes needn't know of them.
"""

import hashlib
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

Tree = Mapping[str, bytes]
"""Relative POSIX path -> content."""
TreeChanges = Mapping[str, bytes | None]
"""Path -> its new content, or None if it is deleted."""

_PLAIN = "100644"
# Enough that nobody can choose two sets of files whose hashes have the same sum.
_HASH_BYTES = 256


class _WithMode(bytes):
    mode: ClassVar[str]
    __hash__ = bytes.__hash__

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and super().__eq__(other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __repr__(self) -> str:
        return f"{type(self).__name__}({super().__repr__()})"


class Executable(_WithMode):
    mode = "100755"


class Link(_WithMode):
    """A symbolic link. Its content is its target."""

    mode = "120000"


def mode_of(data: bytes) -> str:
    return data.mode if isinstance(data, _WithMode) else _PLAIN


def with_mode(data: bytes, mode: str) -> bytes:
    """`mode` is in octal, as git writes it."""
    return next((kind(data) for kind in (Executable, Link) if kind.mode == mode), data)


def as_text(data: bytes) -> str | None:
    """None for what cannot be edited as text."""
    try:
        return None if isinstance(data, Link) or b"\0" in data else data.decode()
    except UnicodeDecodeError:
        return None


def changes_between(before: Tree, after: Tree) -> TreeChanges:
    paths = sorted({*before, *after})
    return {path: after.get(path) for path in paths if before.get(path) != after.get(path)}


class LargeTree(Mapping[str, bytes]):
    """A tree that tells its checksum without reading every file each time."""

    @property
    @abstractmethod
    def checksum(self) -> int: ...


def checksum(tree: Tree) -> int:
    """The sum of the files' hashes, so that a change to a tree costs only its own files'."""
    if isinstance(tree, LargeTree):
        return tree.checksum
    return sum(_hash(path, data) for path, data in tree.items())


def _hash(path: str, data: bytes | None) -> int:
    if data is None:
        return 0
    entry = f"{mode_of(data)} {hashlib.sha256(data).hexdigest()} {path!a}"
    return int.from_bytes(hashlib.shake_128(entry.encode()).digest(_HASH_BYTES))


@dataclass(frozen=True, eq=False, repr=False)
class SharedTree(LargeTree):
    """Files that many tasks have."""

    files: Tree

    @cached_property
    def checksum(self) -> int:
        return checksum(self.files)

    def __getitem__(self, path: str) -> bytes:
        return self.files[path]

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)


@dataclass(frozen=True, eq=False, repr=False)
class Overlay(LargeTree):
    """A tree with a few changes, and no copy of its other files."""

    base: Tree
    changes: TreeChanges

    @classmethod
    def on(cls, tree: Tree, changes: TreeChanges) -> "Overlay":
        """One layer, however many lie below."""
        if isinstance(tree, Overlay):
            return cls(tree.base, {**tree.changes, **changes}) if changes else tree
        return cls(tree, changes)

    @cached_property
    def checksum(self) -> int:
        changed = self.changes.items()
        return checksum(self.base) + sum(
            _hash(path, data) - _hash(path, self.base.get(path)) for path, data in changed
        )

    def __getitem__(self, path: str) -> bytes:
        data = self.changes[path] if path in self.changes else self.base[path]
        if data is None:
            raise KeyError(path)
        return data

    def __iter__(self) -> Iterator[str]:
        yield from (path for path in self.base if path not in self.changes)
        yield from (path for path, data in self.changes.items() if data is not None)

    def __len__(self) -> int:
        changed = self.changes.items()
        return len(self.base) + sum((data is not None) - (p in self.base) for p, data in changed)
