"""Puts a word in the place of each secret, and the secret back in the place of its word."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from ahocorasick_rs import BytesAhoCorasick, MatchKind

MASKED, REMOVED = "MASKED", "REMOVED"
"""How a word begins: that of a secret which grading puts back, and that of one which is gone."""

_WORD = re.compile(rf"{MASKED}[0-9a-f]{{8}}")
# Test frameworks cut the middle out of a long value.
_FRAGMENT = re.compile(r"[\w+/-]{16,}|[\w+/-]{6,}(?=\.\.\.|…)|(?:(?<=\.\.\.)|(?<=…))[\w+/-]{6,}")


@dataclass(frozen=True)
class Mask:
    word: str
    value: bytes
    before: bytes = b""
    after: bytes = b""
    """A value that could be an ordinary word is a secret only between these two."""


@dataclass(frozen=True)
class Masks:
    each: tuple[Mask, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.each)

    def found_in(self, data: bytes) -> list[Mask]:
        found = self._search.find_matches_as_indexes(data) if self else ()
        return [self.each[number] for number, _, _ in found]

    def hide_bytes(self, data: bytes) -> bytes:
        """The same object, if it holds no secret."""
        if not self or not (found := self._search.find_matches_as_indexes(data)):
            return data
        parts, done = [], 0
        for number, start, end in found:
            mask = self.each[number]
            parts += [data[done:start], mask.before, mask.word.encode(), mask.after]
            done = end
        return type(data)(b"".join([*parts, data[done:]]))  # The type is a file's mode.

    def hide(self, text: str) -> str:
        if not (self and text):
            return text
        return self.hide_bytes(text.encode(errors="surrogatepass")).decode(errors="surrogatepass")

    def hide_output(self, text: str) -> str:
        """What tests print may hold a piece of a secret."""
        if not (self and text):
            return text
        return _FRAGMENT.sub(
            lambda piece: MASKED if piece[0].encode() in self._values else piece[0], self.hide(text)
        )

    def restore(self, text: str) -> str:
        if not self or MASKED not in text:
            return text
        values = {mask.word: mask.value.decode(errors="replace") for mask in self.each}
        return _WORD.sub(lambda word: values.get(word[0], word[0]), text)

    def __reduce__(self) -> tuple[type["Masks"], tuple[tuple[Mask, ...]]]:
        """A worker on another machine builds its own search."""
        return Masks, (self.each,)

    @cached_property
    def _search(self) -> BytesAhoCorasick:
        patterns = [mask.before + mask.value + mask.after for mask in self.each]
        return BytesAhoCorasick(patterns, MatchKind.LeftmostLongest)

    @cached_property
    def _values(self) -> bytes:
        return b"\n".join(mask.value for mask in self.each if not mask.before)


NO_MASKS = Masks()


@dataclass(frozen=True, eq=False)
class MaskedFiles(Mapping[str, bytes]):
    original: Mapping[str, bytes]
    masks: Masks
    paths: Collection[str]
    """Those of the files that hold a secret."""

    def __getitem__(self, path: str) -> bytes:
        data = self.original[path]
        return self.masks.hide_bytes(data) if path in self.paths else data

    def __contains__(self, path: object) -> bool:
        return path in self.original

    def __iter__(self) -> Iterator[str]:
        return iter(self.original)

    def __len__(self) -> int:
        return len(self.original)


def original(files: Mapping[str, bytes]) -> Mapping[str, bytes]:
    return files.original if isinstance(files, MaskedFiles) else files
