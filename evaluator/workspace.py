"""A trial's git repo: one commit of the stub, then one for each attempt.

Objects go straight into the repo's database, so an attempt costs one git process, for its diff.
GitPython's `Repo` would start a process for each object (3.5 ms of CPU against 0.25), and write to
another repository if a git hook has set GIT_OBJECT_DIRECTORY.
Nothing is written until a diff or a checkout is needed.
"""

import asyncio
import atexit
import os
import shutil
import threading
import uuid
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from typing import Self

from filelock import FileLock
from gitdb import IStream, LooseObjectDB

from evaluator import folders
from evaluator.attempt import Attempt
from evaluator.errors import SetupError
from evaluator.exercise import Exercise, Files
from evaluator.git_command import GitError, run_git
from evaluator.text import without_surrogates
from evaluator.toolchains.cache import require_space

_SKELETON = {
    "HEAD": "ref: refs/heads/main\n",
    "config": f"[core]\n\tquotePath = false\n\tprotectNTFS = false\n\thooksPath = {os.devnull}\n",
    # This outranks any .gitattributes of the exercise.
    "info/attributes": "* -text -ident -filter -working-tree-encoding diff\n",
}
# A fixed time gives a rebuilt repo the same commit ids.
_SIGNATURE = "evaluator <evaluator@localhost> 946684800 +0000"
_NO_USER_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_DIFF_OPTS": "",
}
_claiming = threading.Lock()


class Workspace:
    """Use it with `async with`, which removes the repo. It holds nothing that is hidden."""

    def __init__(self, exercise: Exercise, stored: Sequence[Attempt] = ()) -> None:
        self._exercise = exercise
        self._history = [("Stub", exercise.stub)]
        self._history += [(_title(a), a.edit.files) for a in stored if a.edit and a.verdict]
        self._commits: list[str] = []
        self._blobs: dict[bytes, bytes] = {}
        self._folder: Path | None = None
        # A cancelled trial's thread may still be writing when the repo is removed.
        self._busy = threading.Lock()

    @property
    def files(self) -> Files:
        """The editable files as they now stand."""
        return self._history[-1][1]

    async def commit(self, attempt: Attempt, files: Files) -> str:
        """Makes these the editable files, and returns the diff."""
        changed = files != self.files
        self._history.append((_title(attempt), files))
        return await asyncio.to_thread(self._diff) if changed else ""

    def checkout(self) -> Path:
        """Writes the last commit's files, and returns their folder."""
        with self._repo() as folder:
            self._write_history(folder / ".git")
            _git(folder, "reset", "--hard")
            return folder

    def export(self) -> dict[str, bytes]:
        """The checkout's files with those of `.git`: a copy of the repo for an agent's sandbox."""
        folder = self.checkout()
        with self._repo():
            paths = [path for path in folder.rglob("*") if path.is_file()]
            return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        if self._folder or self._busy.locked():
            await asyncio.to_thread(self._remove)

    def _remove(self) -> None:
        with self._busy:
            if self._folder:
                shutil.rmtree(self._folder, ignore_errors=True)

    def _diff(self) -> str:
        """Between trees of the changed files alone, so that a project's size costs nothing."""
        before, after = (self._exercise.visible_files(files) for _, files in self._history[-2:])
        with self._repo() as folder:
            trees = (
                self._tree(folder / ".git", dict(one.items() - other.items())).hex()
                for one, other in ((before, after), (after, before))
            )
            return _git(folder, "diff-tree", "-p", "--no-renames", *trees)

    @contextmanager
    def _repo(self) -> Iterator[Path]:
        try:
            with self._busy:
                if self._folder is None:
                    with _claiming:
                        self._folder = _claim(folders.home() / "workspaces") / uuid.uuid4().hex
                    for name in ("objects", "refs/heads", "info"):
                        (self._folder / ".git" / name).mkdir(parents=True)
                    for name, text in _SKELETON.items():
                        (self._folder / ".git" / name).write_text(text)
                yield self._folder
        except OSError as error:
            raise SetupError(
                f"cannot write a trial's git repo in {folders.home()}: {error.strerror}; "
                "make room there, or set EVALUATOR_HOME to another folder"
            ) from error

    def _write_history(self, git_dir: Path) -> None:
        objects = LooseObjectDB(str(git_dir / "objects"))
        for title, files in self._history[len(self._commits) :]:
            tree = self._tree(git_dir, self._exercise.visible_files(files))
            # `Commit.create_from_tree` needs a `Repo`.
            parent = f"parent {self._commits[-1]}\n" if self._commits else ""
            text = f"tree {tree.hex()}\n{parent}author {_SIGNATURE}\ncommitter {_SIGNATURE}\n"
            self._commits.append(_store(objects, "commit", f"{text}\n{title}\n".encode()).hex())
        (git_dir / "refs/heads/main").write_text(f"{self._commits[-1]}\n")

    def _tree(self, git_dir: Path, contents: Mapping[str, bytes]) -> bytes:
        objects = LooseObjectDB(str(git_dir / "objects"))
        for data in set(contents.values()) - self._blobs.keys():
            self._blobs[data] = _store(objects, "blob", data)
        return _store_tree(objects, {path: self._blobs[data] for path, data in contents.items()})


def _title(attempt: Attempt) -> str:
    return f"Attempt {attempt.number}" + (f", mending turn {attempt.turn}" if attempt.turn else "")


def _encode(text: str) -> bytes:
    return without_surrogates(text).encode()


def _store(objects: LooseObjectDB, kind: str, data: bytes) -> bytes:
    return bytes(objects.store(IStream(kind.encode(), len(data), BytesIO(data))).binsha)


def _store_tree(objects: LooseObjectDB, blobs: Mapping[str, bytes]) -> bytes:
    """GitPython's tree writer refuses names that an agent may leave, such as `git~1` and `a:b`."""
    # Folder -> sort key -> entry. Git sorts a folder as if its name ended with a slash.
    trees: dict[bytes, dict[bytes, bytes]] = defaultdict(dict, {b"": {}})
    for path, blob in blobs.items():
        folder, _, name = _encode(path).rpartition(b"/")
        trees[folder][name] = b"100644 %s\0%s" % (name, blob)
    while True:
        deepest = max(trees, key=len)
        entries = trees.pop(deepest)
        tree = _store(objects, "tree", b"".join(entries[key] for key in sorted(entries)))
        if not deepest:
            return tree
        folder, _, name = deepest.rpartition(b"/")
        trees[folder][name + b"/"] = b"40000 %s\0%s" % (name, tree)


def _git(folder: Path, *arguments: str) -> str:
    env = _NO_USER_SETTINGS | {"GIT_DIR": f"{folder}/.git", "GIT_WORK_TREE": str(folder)}
    try:
        return run_git(folder, *arguments, env=env).decode(errors="replace")
    except GitError as error:
        require_space(folder)
        raise SetupError(f"git failed in a trial's repo ({error}): check that git works") from None


@cache
def _claim(root: Path) -> Path:
    """A folder for this process's repos. Those of processes that were killed are removed."""
    root.mkdir(parents=True, exist_ok=True)
    for other in [path for path in root.iterdir() if path.is_dir()]:
        with suppress(OSError), FileLock(f"{other}.lock", blocking=False):
            _discard(other)
    mine = root / uuid.uuid4().hex
    lock = FileLock(f"{mine}.lock", thread_local=False)
    lock.acquire()
    atexit.register(lock.release)
    atexit.register(_discard, mine)
    return mine


def _discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    Path(f"{folder}.lock").unlink(missing_ok=True)
