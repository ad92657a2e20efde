"""Runs git: with no hooks, no prompts, and on no repository but the one that it is given."""

import os
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, BinaryIO

from evaluator.errors import SetupError
from evaluator.text import without_surrogates

_SECONDS = 900
_OVERRIDES = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "maintenance.auto=false")
_VARIABLES = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# A hook that starts us sets these to its own repository.
_OTHER_REPOSITORY = (
    "GIT_DIR",
    "GIT_COMMON_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_OBJECT_DIRECTORY",
)


class GitError(Exception):
    """Holds git's own complaint. The caller knows whose fault it is."""


def run_git(
    folder: Path, *arguments: str, env: Mapping[str, str] | None = None, stdin: bytes = b""
) -> bytes:
    """What git prints. The user's settings, such as proxies, hold unless `env` turns them off."""
    if not stdin:
        return _run(folder, arguments, env, None)
    with tempfile.TemporaryFile() as file:
        file.write(stdin)
        file.seek(0)
        return _run(folder, arguments, env, file)


def start_git(folder: Path, *arguments: str, env: Mapping[str, str]) -> Any:
    """A process with pipes, like `Popen`'s. It is ended when nothing refers to it any more."""
    return _execute(folder, arguments, env, istream=subprocess.PIPE, as_process=True)


def _execute(
    folder: Path, arguments: tuple[str, ...], env: Mapping[str, str] | None, **options: Any
) -> Any:
    try:
        import git  # The import runs git, and fails without it.
    except ImportError:
        raise SetupError("git was not found: install it and put it on the PATH") from None
    env = {**_VARIABLES, **(env or {})}
    # GitPython hands on all of our variables, and cannot unset one.
    unset = [f"-u{name}" for name in _OTHER_REPOSITORY if name in os.environ and name not in env]
    program = ["env", *unset, "git"] if unset else ["git"]
    return git.Git(folder).execute(
        [*program, *(word for setting in _OVERRIDES for word in ("-c", setting)), *arguments],
        env=env,
        # Without a terminal, ssh cannot ask for a password either.
        start_new_session=True,
        **options,
    )


def _run(
    folder: Path, arguments: tuple[str, ...], env: Mapping[str, str] | None, stdin: BinaryIO | None
) -> bytes:
    status, output, complaint = _execute(
        folder,
        arguments,
        env,
        istream=stdin,
        with_extended_output=True,
        with_exceptions=False,
        stdout_as_string=False,
        strip_newline_in_stdout=False,
        kill_after_timeout=_SECONDS,
    )
    if status < 0 and complaint.startswith("Timeout"):
        # GitPython's words quote the command, which may hold a token.
        raise GitError(f"no end after {_SECONDS} s")
    if status:
        lines = without_surrogates(complaint).splitlines()
        cause = next((line for line in lines if not line.lower().startswith("warn")), "git failed")
        raise GitError(cause.removeprefix("fatal: ").rstrip(". "))
    return bytes(output)
