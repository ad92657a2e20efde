"""A trial's git repo: one commit of the stub, then one for each attempt.

Nothing is written until a diff or a copy is needed.
"""

import atexit
import shutil
import threading
import uuid
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from evaluator import differ, folders
from evaluator.attempt import Attempt
from evaluator.errors import SetupError
from evaluator.exercise import Exercise, Solution
from evaluator.git_command import GitError
from evaluator.git_repo import GitRepo
from evaluator.toolchains.cache import require_space
from evaluator.tree import Tree, changes_between

_claiming = threading.Lock()


class Workspace:
    """It holds nothing that is hidden."""

    def __init__(self, exercise: Exercise, stored: Sequence[Attempt] = ()) -> None:
        self._exercise = exercise
        self._history: list[tuple[str, Solution]] = [("Stub", exercise.stub)]
        self._history += [(_title(a), a.edit.files) for a in stored if a.edit and a.verdict]

    @property
    def files(self) -> Solution:
        """The editable files as they now stand."""
        return self._history[-1][1]

    def commit(self, attempt: Attempt, files: Solution) -> str:
        """Makes these the editable files, and returns the diff. Blocks."""
        changed = files != self.files
        self._history.append((_title(attempt), files))
        return self._diff() if changed else ""

    def export(self) -> Tree:
        """The work tree with the files of `.git`: a copy of the repo for an agent's sandbox."""
        titles, solutions = zip(*self._history, strict=True)
        changes = (changes_between(*self._sides(*pair)) for pair in pairwise(solutions))
        first = self._exercise.visible_files(solutions[0])
        with (
            _as_our_fault(),
            TemporaryDirectory(dir=_scratch(), ignore_cleanup_errors=True) as name,
        ):
            repo = GitRepo(Path(name))
            repo.commit(zip(titles, (first, *changes), strict=True))
            paths = [path for path in repo.git_dir.rglob("*") if path.is_file()]
            stored = {path.relative_to(repo.folder).as_posix(): path.read_bytes() for path in paths}
        return {**self._exercise.visible_files(self.files), **stored}

    def _diff(self) -> str:
        before, after = self._sides(self._history[-2][1], self.files)
        with _as_our_fault():
            return differ.diff(before, after, _scratch).decode(errors="replace")

    def _sides(self, *solutions: Solution) -> Iterable[Tree]:
        """The files in which two solutions differ, so that a project's size costs nothing."""
        paths = {path for solution in solutions for path in solution}
        one, other = map(self._exercise.visible_files, solutions)
        changed = [path for path in paths if one.get(path) != other.get(path)]
        return ({path: tree[path] for path in changed if path in tree} for tree in (one, other))


@contextmanager
def _as_our_fault() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SetupError(
            f"cannot write a trial's git repo in {folders.home()}: {error.strerror}; "
            "make room there, or set EVALUATOR_HOME to another folder"
        ) from error
    except GitError as error:
        require_space(folders.home())
        raise SetupError(f"git failed in a trial's repo ({error}): check that git works") from None


def _scratch() -> Path:
    with _claiming:
        folder = _claim(folders.home() / "workspaces")
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _title(attempt: Attempt) -> str:
    return f"Attempt {attempt.number}" + (f", mending turn {attempt.turn}" if attempt.turn else "")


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
