"""A git repository of our own, which no setting of the user's or of a project's can affect."""

import hashlib
import os
import re
import tempfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from io import BytesIO
from pathlib import Path
from typing import Any, Self

from evaluator.git_command import GitError, run_git, start_git
from evaluator.text import without_surrogates
from evaluator.tree import Tree, TreeChanges, mode_of, with_mode

_CONFIG = f"""[core]
\tquotePath = false
\tprotectNTFS = false
\thooksPath = {os.devnull}
\tfsync = none
\tcompression = 1
[fastimport]
\tunpackLimit = 0
"""
_SKELETON = {
    "HEAD": "ref: refs/heads/main\n",
    "config": _CONFIG,
    # This outranks any .gitattributes of a project.
    "info/attributes": "* -text -ident -filter -working-tree-encoding diff\n",
}
_NO_USER_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_COUNT": "0",
    "GIT_CONFIG_PARAMETERS": "",
    "GIT_DIFF_OPTS": "",
    "LC_ALL": "C",
}
# A fixed time gives a rebuilt repo the same commit ids.
_COMMITTER = b"committer evaluator <evaluator@localhost> 946684800 +0000\n"
_ENTRY = re.compile(r"(\d+) (?:blob )?([0-9a-f]{40,})(?: 0)?\t([^\0]+)\0")
_SUBMODULE = "160000"


class GitRepo:
    """Its methods raise GitError and OSError."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.git_dir = folder, folder / ".git"
        self._env = _NO_USER_SETTINGS | {"GIT_DIR": str(self.git_dir), "GIT_WORK_TREE": str(folder)}
        self._stored: set[bytes] = set()
        for name in ("objects", "refs/heads", "info"):
            (self.git_dir / name).mkdir(parents=True)
        for name, text in _SKELETON.items():
            (self.git_dir / name).write_text(text)

    @classmethod
    @contextmanager
    def temporary(cls) -> Iterator[Self]:
        with tempfile.TemporaryDirectory(prefix="evaluator-") as folder:
            yield cls(Path(folder))

    def git(self, *arguments: str, stdin: bytes = b"") -> bytes:
        return run_git(self.folder, *arguments, env=self._env, stdin=stdin)

    def start(self, *arguments: str) -> Any:
        return start_git(self.folder, *arguments, env=self._env)

    def commit(self, commits: Iterable[tuple[str, TreeChanges]]) -> None:
        """Makes these, each with its title, the whole history. The index then holds the last."""
        stream = []
        for title, changes in commits:
            stream += [b"commit refs/heads/main\n", _COMMITTER, _data(f"{title}\n".encode())]
            # A deleted file may make room for a folder of its name.
            stream += (f"D {quoted(p)}\n".encode() for p, data in changes.items() if data is None)
            for path, data in changes.items():
                if data is not None:
                    stream += [f"M {mode_of(data)} inline {quoted(path)}\n".encode(), _data(data)]
        self.git("fast-import", "--quiet", "--force", stdin=b"".join(stream))
        self.git("read-tree", "main")

    def index(self) -> dict[str, bytes]:
        return read_files(self.git, self.git("ls-files", "--stage", "-z"))

    def diff(self, before: Tree, after: Tree, *options: str) -> bytes:
        return self.git("diff-tree", "-p", *options, self.tree(before), self.tree(after))

    def tree(self, files: Tree) -> str:
        """Each attempt has a diff, whose cost `fast-import` would double. GitPython's own writer
        refuses names that an agent may leave, such as `git~1` and `a:b`."""
        # Folder -> sort key -> entry. Git sorts a folder as if its name ended with a slash.
        trees: dict[bytes, dict[bytes, bytes]] = defaultdict(dict, {b"": {}})
        for path, data in files.items():
            folder, _, name = without_surrogates(path).encode().rpartition(b"/")
            trees[folder][name] = b"%s %s\0%s" % (
                mode_of(data).encode(),
                name,
                self._store(b"blob", data),
            )
        while True:
            deepest = max(trees, key=len)
            entries = trees.pop(deepest)
            tree = self._store(b"tree", b"".join(entries[key] for key in sorted(entries)))
            if not deepest:
                return tree.hex()
            folder, _, name = deepest.rpartition(b"/")
            trees[folder][name + b"/"] = b"40000 %s\0%s" % (name, tree)

    def _store(self, kind: bytes, data: bytes) -> bytes:
        whole = b"%s %d\0%s" % (kind, len(data), data)
        if (name := hashlib.sha1(whole).digest()) not in self._stored:
            folder = f"{self.git_dir}/objects/{name[:1].hex()}"
            with suppress(FileExistsError):
                os.mkdir(folder)  # noqa: PTH102
            with suppress(FileExistsError), open(f"{folder}/{name[1:].hex()}", "xb") as file:  # noqa: PTH123
                file.write(zlib.compress(whole, 1))
            self._stored.add(name)
        return name


def list_files(listing: bytes) -> dict[str, tuple[str, str]]:
    """Path -> mode and blob, from `ls-tree -r -z` or `ls-files --stage -z`. No submodules."""
    entries = _ENTRY.findall(os.fsdecode(listing))
    return {path: (mode, blob) for mode, blob, path in entries if mode != _SUBMODULE}


def read_files(git: Callable[..., bytes], listing: bytes) -> dict[str, bytes]:
    entries = list_files(listing)
    blobs = read_blobs(git, list({blob for _, blob in entries.values()}))
    return {path: with_mode(blobs[blob], mode) for path, (mode, blob) in entries.items()}


def read_blobs(git: Callable[..., bytes], blobs: Sequence[str]) -> dict[str, bytes]:
    names = "".join(f"{blob}\n" for blob in blobs).encode()
    stream = BytesIO(git("cat-file", "--batch", stdin=names) if blobs else b"")
    found = {}
    for blob in blobs:
        if not (size := stream.readline().split()[-1]).isdigit():
            raise GitError(f"the object {blob} is missing")
        found[blob] = stream.read(int(size))
        stream.readline()
    return found


def quoted(path: str) -> str:
    """As git takes any path."""
    escaped = re.sub(r'[\0-\x1f"\\]', lambda odd: f"\\{ord(odd[0]):03o}", without_surrogates(path))
    return f'"{escaped}"'


def _data(content: bytes) -> bytes:
    return b"data %d\n%s\n" % (len(content), content)
