"""Applies a prediction's patch as SWE-bench's harness does: with git, or else with GNU patch."""

import codecs
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from evaluator.errors import SetupError
from evaluator.git_command import GitError
from evaluator.git_repo import GitRepo
from evaluator.suites.patches import PatchError
from evaluator.toolchains import BuildEnvironment, ToolchainResolver
from evaluator.toolchains.host import write_files
from evaluator.tree import Link, Tree, TreeChanges, changes_between

FUZZ = "fuzz"
"""The repair of a patch that only GNU patch takes."""

_HEADER = re.compile(rb"^\s*(?:diff |--- |\+\+\+ |Index: |rename |copy ).*", re.MULTILINE)
_OCTAL = re.compile(rb'\\(?:[0-7]{3}|["\\])')
# `--unified` keeps it from taking an ed script, and `--get=0` from asking version control.
_PATCH = "--batch --forward --fuzz=5 -p1 --unified --get=0 --no-backup-if-mismatch --reject-file=-"
_SECONDS = 60


def apply_prediction(tree: Tree, text: str) -> tuple[TreeChanges, tuple[str, ...]]:
    """The changes, without modes, and the repairs. Raises PatchError."""
    patch = text.encode(errors="replace")
    headers = _OCTAL.sub(
        lambda found: codecs.escape_decode(found[0])[0], b"".join(_HEADER.findall(patch))
    )
    named = {path: tree[path] for path in tree if os.fsencode(path) in headers}
    # Neither tool is given a link to write through.
    given = {path: bytes(data) for path, data in named.items() if not isinstance(data, Link)}
    try:
        with GitRepo.temporary() as repo:
            write_files(repo.folder, given)
            try:
                repo.git("apply", "--whitespace=nowarn", stdin=patch)
                return changes_between(given, dict(_files(repo.folder))), ()
            except GitError as error:
                complaint = str(error).removeprefix("error: ")
        with GitRepo.temporary() as repo:
            write_files(repo.folder, given)
            if not _gnu_patch(repo.folder, patch):
                raise PatchError(complaint)
            return changes_between(given, dict(_files(repo.folder))), (FUZZ,)
    except OSError as error:
        raise SetupError(f"Cannot apply a patch in a temporary folder: {error}.") from None


def _gnu_patch(folder: Path, patch: bytes) -> bool:
    program = BuildEnvironment(ToolchainResolver()).host_program("patch", ("patch",))
    try:
        done = subprocess.run(
            [program, *_PATCH.split()],
            cwd=folder,
            env={"PATH": os.defpath},
            input=patch,
            capture_output=True,
            timeout=_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        return False
    return not done.returncode


def _files(folder: Path) -> Iterator[tuple[str, bytes]]:
    for top, folders, names in os.walk(folder):
        folders[:] = (name for name in folders if name != ".git")
        for path in (Path(top, name) for name in names):
            content = Link() if path.is_symlink() else path.read_bytes()
            yield path.relative_to(folder).as_posix(), content
