"""Reads commits and their files. It runs no git command that writes to the user's repository."""

import os
import posixpath
import re
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock

from evaluator import folders
from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.git_command import GitError, run_git
from evaluator.git_repo import read_blobs
from evaluator.mining.candidates import Omission
from evaluator.suites.clone import Remote, git_for, without_password
from evaluator.suites.patches import is_storable
from evaluator.suites.sources import URL_HOST
from evaluator.tree import Link, Tree, with_mode

MOST_FILES = 20_000
MOST_MB = 200

_BATCH = 200
_CONVERSION = "crlf|ident|working-tree-encoding"
_CHECKOUT = (
    *("core.autocrlf=false", "core.eol=lf", f"core.attributesFile={os.devnull}"),
    *("core.splitIndex=false", "core.sparseCheckout=false", "core.bare=false"),
)
# A partial clone would otherwise fetch what it lacks, and store it.
_READ_ONLY = {"GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}


@dataclass(frozen=True)
class Commit:
    id: str
    parents: tuple[str, ...]
    written: datetime
    """The earlier of its two dates: from then on, a model may have seen it."""
    committed: datetime
    subject: str


class _Entry(NamedTuple):
    mode: str
    blob: str
    size: str
    """A submodule's is a dash."""
    path: str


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
        self._files: dict[tuple[str, str], bytes] = {}
        try:
            asked = ("--is-shallow-repository", "--absolute-git-dir", "--show-prefix")
            answers = os.fsdecode(self._run("rev-parse", *asked))
        except GitError as error:
            raise InputError(
                f"Cannot mine {self.shown}: {error}. Give a git repository, or make this folder "
                "one with `git init`, `git add .` and `git commit`."
            ) from None
        shallow, self._git_dir, self._prefix = f"{answers}\n".split("\n")[:3]
        self.is_shallow = shallow == "true"
        self._history: dict[str, Commit] = {}
        self._changed: dict[str, list[str]] = {}
        self.tip = self._commits("--max-count=1", self._resolve(revision or "HEAD"))[0]

    def history(self) -> Mapping[str, Commit]:
        """By id, newest first."""
        if not self._history:
            self._history = {each.id: each for each in self._commits("--date-order", self.tip.id)}
        return self._history

    def is_ours(self, commit: Commit) -> bool:
        """Whether it concerns the project, which may be one of the repository's several."""
        return not (self._prefix and commit.parents) or bool(self.changed_paths(commit))

    def messages(self, *commits: Commit) -> list[str]:
        options = ("--no-walk=unsorted", "--encoding=UTF-8", "--format=%B%x00", "--stdin")
        listed = self._git("rev-list", *options, stdin="\n".join(c.id for c in commits).encode())
        texts = listed.decode(errors="replace").split("\0")[:-1]
        return [text.lstrip().partition("\n")[2].strip() for text in texts]

    def changed_paths(self, commit: Commit) -> list[str]:
        """Against its first parent. Git is asked about the commits that follow it too."""
        if commit.id not in self._changed:
            following = dropwhile(lambda each: each.id != commit.id, self.history().values())
            unknown = (c for c in following if c.parents and c.id not in self._changed)
            pairs = "".join(f"{c.id} {c.parents[0]}\n" for c in islice(unknown, _BATCH))
            options = ("-r", "-z", "--name-status", "--no-renames", "--relative", "--always")
            listed = self._git("diff-tree", "--stdin", *options, stdin=pairs.encode())
            words = iter(listed.decode(errors="replace").split("\0")[:-1])
            paths: list[str] = []
            for word in words:
                if len(word) > 1:
                    paths = self._changed[word] = []
                else:
                    paths.append(next(words))
        return self._changed[commit.id]

    def files(self, commit: str) -> dict[str, bytes]:
        """As a checkout has them, with their modes, but for the `omissions`."""
        entries = [
            each for each in self._listing(commit) if each.size != "-" and is_storable(each.path)
        ]
        self._check_size(
            len(entries), sum(int(each.size) for each in entries if each.size.isdigit())
        )
        # Neighbouring commits have most files in common.
        known = self._files
        lacking = {each.blob for each in entries if (each.mode, each.blob) not in known}
        try:
            blobs = read_blobs(self._git, sorted(lacking))
        except GitError:
            raise InputError(
                f"{self.shown} is a partial clone. Give a full one, or its URL."
            ) from None
        keys = {each.path: (each.mode, each.blob) for each in entries}
        self._files = known = {
            key: known[key] if key in known else with_mode(blobs[key[1]], key[0])
            for key in keys.values()
        }
        files = {path: known[key] for path, key in keys.items() if not _leads_out(path, known[key])}
        return {**files, **self._converted(commit, files)}

    def omissions(self, commit: str, files: Tree) -> list[Omission]:
        """What `files` left out of the commit."""
        found = []
        for mode, _, _, path in self._listing(commit):
            if not is_storable(path):
                why = "its name has a control character, or is not UTF-8"
                found.append(Omission(repr(os.fsencode(path))[2:-1], f"left out: {why}"))
            elif path not in files:
                why = "it leads out of the project" if mode == Link.mode else "it is a submodule"
                found.append(Omission(path, f"left out: {why}"))
        return found

    def _listing(self, commit: str) -> list[_Entry]:
        listing = self._git("ls-tree", "-r", "-l", "-z", commit).decode(errors="surrogateescape")
        found = re.findall(r"(\d+) \w+ (\w+) +(\S+)\t([^\0]+)", listing)
        return [_Entry(*each) for each in found]

    def _converted(self, commit: str, files: Tree) -> Tree:
        """The files that `.gitattributes` has git change as it checks them out. Git does it, in a
        folder and an index of ours. A filter, such as LFS's, is a program, and is not run."""
        try:
            self._run("grep", "-qE", _CONVERSION, commit, "--", ":(top,glob)**/.gitattributes")
        except GitError:
            return {}
        with tempfile.TemporaryDirectory(prefix="evaluator-") as scratch:
            top = Path(scratch, "files")
            top.mkdir()
            env = {"GIT_INDEX_FILE": f"{scratch}/index", "GIT_WORK_TREE": str(top)}
            env |= {"GIT_DIR": self._git_dir, **_READ_ONLY}
            git = partial(run_git, top, *(w for each in _CHECKOUT for w in ("-c", each)), env=env)
            git("read-tree", commit)
            paths = "\0".join(self._prefix + p for p, d in files.items() if not isinstance(d, Link))
            words = git("check-attr", "--cached", "--stdin", "-z", "--all", stdin=paths.encode())
            attributes: defaultdict[str, set[str]] = defaultdict(set)
            for path, name, value in re.findall(r"([^\0]*)\0" * 3, words.decode(errors="replace")):
                attributes[path].add(name if value != "unset" and name != "eol" else value)
            chosen = [
                path
                for path, names in attributes.items()
                if "filter" not in names and any(re.fullmatch(_CONVERSION, n) for n in names)
            ]
            if chosen:
                git("checkout-index", "--stdin", "-z", stdin="\0".join(chosen).encode())
            ours = {path.removeprefix(self._prefix): top / path for path in chosen}
            return {path: type(files[path])(file.read_bytes()) for path, file in ours.items()}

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
        listed = self._git(
            "rev-list", "--encoding=UTF-8", "--format=%at %ct %H %P%x00%s", *arguments
        )
        commits = []
        for line in listed.decode(errors="replace").split("\n")[1::2]:
            facts, _, subject = line.partition("\0")
            written, committed, name, *parents = facts.rstrip().split(" ")
            first = min(_time(written), _time(committed))
            commits.append(Commit(name, tuple(parents), first, _time(committed), subject))
        return commits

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


def _leads_out(path: str, data: bytes) -> bool:
    if not isinstance(data, Link):
        return False
    place = posixpath.join(posixpath.dirname(path), data.decode(errors="replace"))
    return f"{posixpath.normpath(place)}/".startswith(("/", "../"))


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
