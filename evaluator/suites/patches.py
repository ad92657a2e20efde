"""Patches in git's format. Git writes and applies them: unlike a model's, none is repaired."""

import bisect
import codecs
import os
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import contextmanager
from dataclasses import dataclass

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from evaluator.errors import SetupError
from evaluator.git_command import GitError
from evaluator.git_repo import GitRepo, quoted
from evaluator.paths import is_plain_relative
from evaluator.suites.folder import UNPRINTABLE
from evaluator.tree import Tree, TreeChanges, as_text, changes_between

_NO_FILE = "/dev/null"
_AMBIGUOUS_NAME = re.compile(
    r'^diff --git "?a/(.* b/.*?)"? "?b/\1"?$|^(?:rename|copy) (?:from|to) "?(.* b/.*?)"?$', re.M
)
_MARKED_LINE = re.compile(r"^[-+]", re.MULTILINE)
_KEPT = ".evaluator-patched"


class PatchError(ValueError):
    def __init__(self, message: str, number: int = 0) -> None:
        super().__init__(message)
        self.number = number
        """Which of several patches is at fault."""


@dataclass(frozen=True)
class Patch:
    text: str
    reads: Set[str]
    """Every path that it names."""
    removes: Set[str]
    writes: Set[str]
    added_lines: tuple[str, ...]


def is_storable(path: str) -> bool:
    hidden = ".git" in path.lower().split("/")
    return is_plain_relative(path) and not (hidden or UNPRINTABLE.search(path))


def write_patch(before: Tree, after: Tree) -> str:
    """It is text itself, so a file that is not UTF-8 counts as binary."""
    changed = changes_between(before, after)
    if not changed:
        return ""
    sides = (before, after)
    binary = {p for p in changed if any(as_text(bytes(s.get(p, b""))) is None for s in sides)}
    patch = b""
    with _repo() as repo:
        for paths, kind in ((changed.keys() - binary, "diff"), (binary, "-diff")):
            if paths:
                (repo.git_dir / "info/attributes").write_text(f"* {kind}\n")
                old, new = ({p: side[p] for p in paths if p in side} for side in sides)
                options = ("--binary",) if kind == "-diff" else ()
                patch += repo.diff(old, new, "--find-renames", *options)
    # Git may cut the function's name after a hunk's header in the middle of a character.
    return patch.decode(errors="ignore")


def read_patch(text: str) -> Patch:
    text += "\n" if text and not text.endswith("\n") else ""
    # unidiff would split a header at the ` b/` inside a name.
    readable = text
    for name in sorted({a or b for a, b in _AMBIGUOUS_NAME.findall(text)}, key=len, reverse=True):
        readable = readable.replace(name, name.replace(" ", "\\040"))
    try:
        files = PatchSet(readable)
    except UnidiffParseError as error:
        raise PatchError(f"{str(error).strip():.100}: check the counts in its `@@` lines") from None
    if text.strip() and not files:
        raise PatchError("it is no patch in git's format")
    # Both unidiff and git pass over the lines that follow a hunk's last.
    counted = sum(file.added + file.removed + 2 * bool(file) for file in files)
    if counted != len(_MARKED_LINE.findall(text)):
        raise PatchError("a line with + or - is in no hunk: check the counts in its `@@` lines")
    reads, removes, writes = set(), set(), set()
    for file in files:
        old, new = _path(file.source_file), _path(file.target_file)
        reads |= {*old, *new}
        writes |= {*new}
        if not any(line.startswith("copy from ") for line in file.patch_info or ()):
            removes |= {*old}
    added = (line.value for file in files for hunk in file for line in hunk if line.is_added)
    return Patch(text, reads, removes - writes, writes, tuple(added))


def apply_patches(patches: Sequence[tuple[Tree | int, Patch]]) -> list[TreeChanges]:
    """What each changes. It applies to a tree, or to the result of the patch with that number.

    A suite has thousands, so one git process applies them all, in one index. Around each patch,
    two of our own bring its files to their paths and then put them aside.
    """
    if not any(patch.reads for _, patch in patches):
        return [{} for _ in patches]
    given: dict[str, bytes] = {}
    # A tree, and where the files are kept that differ from it.
    results: list[tuple[Tree, Mapping[str, str | None]]] = []
    scripts = []
    for number, (start, patch) in enumerate(patches):
        tree, kept = results[start] if isinstance(start, int) else (start, {})
        brought = {path: place for path in patch.reads if (place := kept.get(path))}
        for index, path in enumerate(p for p in patch.reads if p in tree and p not in kept):
            brought[path] = f"{_KEPT}/{number}/given/{index}"
            given[brought[path]] = tree[path]
        left = (brought.keys() - patch.removes) | patch.writes
        aside = {path: f"{_KEPT}/{number}/{index}" for index, path in enumerate(left)}
        results.append((tree, {**kept, **dict.fromkeys(patch.removes), **aside}))
        bring = "".join(_move("copy", place, path) for path, place in brought.items())
        put_aside = "".join(_move("rename", path, place) for path, place in aside.items())
        scripts.append([text for text in (bring, patch.text, put_aside) if text.strip()])
    files = _run(given, scripts)
    return [
        {path: files.get(kept[path] or "") for path in sorted(patch.removes | patch.writes)}
        for (_, kept), (_, patch) in zip(results, patches, strict=True)
    ]


def _run(given: Tree, scripts: list[list[str]]) -> Tree:
    with _repo() as repo:
        names: list[list[str]] = []
        for number, script in enumerate(scripts):
            names.append([f"{number}.{step}" for step in range(len(script))])
            for name, text in zip(names[-1], script, strict=True):
                (repo.folder / name).write_bytes(text.encode(errors="replace"))

        def complaint(last: int) -> str:
            repo.git("read-tree", "main")
            try:
                if chosen := [name for script in names[: last + 1] for name in script]:
                    repo.git("apply", "--cached", "--whitespace=nowarn", *chosen)
            except GitError as error:
                return str(error).removeprefix("error: ")
            return ""

        repo.commit([("Given", given)])
        if why := complaint(len(scripts)):
            numbers = range(len(scripts))
            raise PatchError(why, bisect.bisect(numbers, False, key=lambda n: bool(complaint(n))))
        return repo.index()


@contextmanager
def _repo() -> Iterator[GitRepo]:
    try:
        with GitRepo.temporary() as repo:
            yield repo
    except (GitError, OSError) as error:
        raise SetupError(
            f"git cannot work on patches in a temporary folder ({error}): make room there, "
            "or set TMPDIR to another"
        ) from None


def _path(name: str) -> tuple[str, ...]:
    """Nothing for the side on which a file doesn't exist."""
    if name == _NO_FILE:
        return ()
    bare = name[1:-1] if name.startswith('"') else name
    try:
        unquoted = os.fsdecode(codecs.escape_decode(bare.encode(errors="replace"))[0])
    except ValueError:
        unquoted = ""
    if not is_storable(path := unquoted.partition("/")[2]) or path.startswith(_KEPT):
        raise PatchError(f"{name!r} is not a/ or b/ and a path inside the project")
    return (path,)


def _move(how: str, old: str, new: str) -> str:
    header = f"diff --git {quoted(f'a/{old}')} {quoted(f'b/{new}')}\n"
    return f"{header}{how} from {quoted(old)}\n{how} to {quoted(new)}\n"
