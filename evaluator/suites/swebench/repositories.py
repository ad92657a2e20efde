"""Repositories on GitHub, of which the cache holds only the commits that were asked for."""

import threading
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from cachetools import LRUCache, cached
from filelock import FileLock

from evaluator import folders
from evaluator.errors import BrokenExerciseError, InputError, SetupError
from evaluator.git_command import GitError, run_git
from evaluator.git_repo import list_files, read_blobs
from evaluator.suites.clone import Remote, git_for
from evaluator.suites.patches import is_storable
from evaluator.tree import with_mode

_FETCH = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head")
# Neighbouring commits have most files in common.
_blobs: LRUCache[str, bytes] = LRUCache(768 << 20, getsizeof=len)
_reading = threading.Lock()


def fetched(repository: str, *objects: str, commit: str = "") -> partial[bytes]:
    """Runs git where these objects are. `commit` holds them, for a server that gives no others.

    Raises InputError."""
    remote = Remote(f"https://github.com/{repository}", "")
    folder = folders.cache() / "suites" / repository.lower().replace("/", "+")
    git = partial(run_git, folder, env={"GIT_DIR": str(folder)})
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            if not (folder / "HEAD").exists():
                git_for(remote, folder, "init", "--bare", "--template=")
            # A ref is made last, so it marks an object as whole.
            with suppress(GitError):
                git("rev-parse", *(f"refs/kept/{each}" for each in objects))
                return git
            _fetch(remote, folder, objects, commit)
    except OSError as error:
        raise SetupError(
            f"Cannot write to {folder}: {error.strerror}. Set EVALUATOR_CACHE to another folder."
        ) from error
    return git


def _fetch(remote: Remote, folder: Path, objects: tuple[str, ...], commit: str) -> None:
    # We hold the folder's lock, so git's own are those of a process that was killed.
    for stale in folder.rglob("*.lock"):
        stale.unlink()
    try:
        depth = () if commit else ("--depth=1",)
        git_for(remote, folder, *_FETCH, *depth, "--", remote.url, *objects)
    except InputError:
        if not commit:
            raise
        git_for(remote, folder, *_FETCH, "--depth=1", "--", remote.url, commit)
    for each in objects:
        git_for(remote, folder, "update-ref", f"refs/kept/{each}", each)


@dataclass(frozen=True, eq=False)
class CommitTree(Mapping[str, bytes]):
    """A commit's files, fetched when they are first used. Raises BrokenExerciseError."""

    repository: str
    commit: str

    def __getitem__(self, path: str) -> bytes:
        listing = _listing(self.repository, self.commit)
        mode, blob = listing[path]
        with _reading:
            if (data := _blobs.get(blob)) is None:
                # Whoever reads one file will read the rest.
                lacking = {each for _, each in listing.values() if each not in _blobs}
                found = read_blobs(_git(self.repository, self.commit), list(lacking))
                _blobs.update(found)
                data = found[blob]
        return with_mode(data, mode)

    def __contains__(self, path: object) -> bool:
        return path in _listing(self.repository, self.commit)

    def __iter__(self) -> Iterator[str]:
        return iter(_listing(self.repository, self.commit))

    def __len__(self) -> int:
        return len(_listing(self.repository, self.commit))


@cached(LRUCache(64), lock=threading.Lock())
def _listing(repository: str, commit: str) -> Mapping[str, tuple[str, str]]:
    listed = list_files(_git(repository, commit)("ls-tree", "-r", "-z", commit))
    return {path: entry for path, entry in listed.items() if is_storable(path)}


def _git(repository: str, commit: str) -> partial[bytes]:
    try:
        return fetched(repository, commit)
    except InputError as error:
        cause = str(error).partition(". Check the URL")[0]
        raise BrokenExerciseError(f"{cause}. Check the network, and the task's commit.") from None
