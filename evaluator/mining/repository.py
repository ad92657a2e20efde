"""Reads commits and their files. It runs no git command that writes to the user's repository."""

import os
import posixpath
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock

from evaluator import folders
from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.git_command import GitError, run_git
from evaluator.mining.candidates import Omission
from evaluator.suites.clone import Remote, git_for, without_password
from evaluator.suites.patches import is_storable
from evaluator.suites.sources import URL_HOST

MOST_FILES = 20_000
MOST_MB = 200

_LINK = "120000"
_LINK_DEPTH = 4
# A partial clone would otherwise fetch what it lacks, and store it.
_READ_ONLY = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}


@dataclass(frozen=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    written: datetime
    """The earlier of its two dates: from then on, a model may have seen it."""
    committed: datetime


class Repository:
    """A folder below a repository's top stands for the project in that folder."""

    def __init__(self, source: str, revision: str | None) -> None:
        if URL_HOST.match(source):
            remote = Remote.parse(source)
            self.shown, self._folder = remote.public_url, _mirror(remote)
            revision = revision or remote.revision
        else:
            self.shown, self._folder = source, Path(os.path.expanduser(source))  # noqa: PTH111
            if not (source and os.path.isdir(self._folder)):  # noqa: PTH112
                raise InputError(
                    f"There is no folder {without_password(source)}. Give a folder or a git URL."
                )
        self._blobs: dict[str, bytes] = {}
        try:
            self._in_subfolder = bool(self._run("rev-parse", "--show-prefix").strip())
        except GitError as error:
            raise InputError(
                f"Cannot mine {self.shown}: {error}. Give a git repository, or make this folder "
                "one with `git init`, `git add .` and `git commit`."
            ) from None
        self.tip = self._commits("--max-count=1", self._resolve(revision or "HEAD"))[0]

    def history(self) -> list[Commit]:
        """Newest first."""
        only_ours = ("--", ".") if self._in_subfolder else ()
        return self._commits("--date-order", self.tip.id, *only_ours)

    def message(self, commit: Commit) -> str:
        text = self._git("rev-list", "-1", "--encoding=UTF-8", "--format=%B", commit.id)
        return text.decode(errors="replace").partition("\n")[2].strip()

    def changed_paths(self, commit: Commit) -> list[str]:
        options = ("-r", "-z", "--name-only", "--no-renames", "--relative")
        listed = self._git("diff-tree", *options, commit.parents[0], commit.id)
        return listed.decode(errors="replace").split("\0")[:-1]

    def files(self, commit: str) -> dict[str, bytes]:
        """Without submodules. A link becomes a copy of what it leads to in the project."""
        entries = {
            path: (mode, blob, size)
            for mode, blob, size, path in self._listing(commit)
            if is_storable(path)
        }
        self._check_size(len(entries), sum(int(e[2]) for e in entries.values() if e[2].isdigit()))
        wanted = {blob for _, blob, _ in entries.values()}
        # Neighbouring commits have most files in common.
        known = self._blobs
        blobs = {blob: known[blob] for blob in wanted if blob in known}
        self._blobs = blobs = blobs | self._read_blobs(sorted(wanted - blobs.keys()))
        files = {p: blobs[blob] for p, (mode, blob, _) in entries.items() if mode != _LINK}
        links = {p: blobs[blob] for p, (mode, blob, _) in entries.items() if mode == _LINK}
        for _ in range(_LINK_DEPTH):
            for path, target in list(links.items()):
                if copies := _behind_link(path, target.decode(errors="replace"), files):
                    files |= copies
                    del links[path]
                    self._check_size(len(files), 0)
        self._check_size(len(files), sum(map(len, files.values())))
        return files

    def omissions(self, *commits: str) -> list[Omission]:
        """What `files` leaves out."""
        paths = {path for commit in commits for *_, path in self._listing(commit)}
        why = "left out: its name has a control character, or is not UTF-8"
        return [Omission(repr(os.fsencode(p))[2:-1], why) for p in paths if not is_storable(p)]

    def _listing(self, commit: str) -> list[tuple[str, str, str, str]]:
        listing = self._git("ls-tree", "-r", "-l", "-z", commit).decode(errors="surrogateescape")
        return re.findall(r"(\d+) blob (\w+) +(\w+)\t([^\0]+)", listing)

    def _read_blobs(self, blobs: list[str]) -> dict[str, bytes]:
        if not blobs:
            return {}
        stream = self._git("cat-file", "--batch", stdin="\n".join([*blobs, ""]).encode())
        found, position = {}, 0
        for blob in blobs:
            start = stream.index(b"\n", position) + 1
            size = stream[position:start].split()[-1]
            if not size.isdigit():
                raise InputError(f"{self.shown} is a partial clone. Give a full one, or its URL.")
            found[blob] = stream[start : start + int(size)]
            position = start + int(size) + 1
        return found

    def _check_size(self, files: int, size: int) -> None:
        if files > MOST_FILES or size > MOST_MB << 20:
            raise InputError(
                f"{self.shown} is too large: the limit is {MOST_FILES:,} files and {MOST_MB} MB. "
                "Name the folder of one package in it."
            )

    def _resolve(self, revision: str) -> str:
        try:
            found = self._run("rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}")
        except GitError:
            if revision == "HEAD":
                raise InputError(f"{self.shown} has no commit yet. Commit its files.") from None
            raise InputError(f"{self.shown} has no branch, tag or commit {revision}.") from None
        return found.decode().strip()

    def _commits(self, *arguments: str) -> list[Commit]:
        lines = self._git("rev-list", "--format=%at %ct %H %P", *arguments).decode().splitlines()
        return [
            Commit(commit, tuple(parents), min(_time(written), _time(committed)), _time(committed))
            for written, committed, commit, *parents in (
                line.split(" ") for line in map(str.rstrip, lines[1::2])
            )
        ]

    def _git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        try:
            return self._run(*arguments, stdin=stdin)
        except GitError as error:
            raise InputError(
                f"Cannot read {self.shown}: {error}. Give a full clone, or its URL."
            ) from None

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return run_git(self._folder, *arguments, env=_READ_ONLY, stdin=stdin)


def _time(seconds: str) -> datetime:
    return datetime.fromtimestamp(min(int(seconds or 0), 2**35), UTC)


def _behind_link(path: str, target: str, files: dict[str, bytes]) -> dict[str, bytes]:
    place = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
    if place in files:
        return {path: files[place]}
    if path.startswith(f"{place}/"):
        return {}
    return {path + p[len(place) :]: data for p, data in files.items() if p.startswith(f"{place}/")}


def _mirror(remote: Remote) -> Path:
    """A bare copy in the cache, brought up to date."""
    folder = folders.cache() / "repositories" / digest(remote.public_url)[:16]
    folder.mkdir(parents=True, exist_ok=True)
    refs = ("+HEAD:refs/mined", "+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
    fetch = ("fetch", "--quiet", "--prune", "--update-shallow", "--no-write-fetch-head")
    with FileLock(f"{folder}.lock"):
        git_for(remote, folder, "init", "--bare", "--template=")
        git_for(remote, folder, *fetch, "--no-recurse-submodules", "--", remote.url, *refs)
        git_for(remote, folder, "symbolic-ref", "HEAD", "refs/mined")
    return folder
