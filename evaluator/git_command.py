"""Runs git: with no hooks, no prompts, and on no repository but the one that it is given."""

import os
import re
import subprocess
from collections.abc import Mapping
from pathlib import Path

from evaluator.errors import SetupError

NO_GIT = "git was not found: install it and put it on the PATH"
_SECONDS = 900
_OVERRIDES = (f"core.hooksPath={os.devnull}", "core.fsmonitor=false", "maintenance.auto=false")
_VARIABLES = {
    "LC_ALL": "C",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
# A hook that starts us sets these to its own repository. GitPython's `Git` cannot unset them.
_OTHER_REPOSITORY = re.compile(r"GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY)")


class GitError(Exception):
    """Holds git's own complaint. The caller knows whose fault it is."""


def run_git(folder: Path, *arguments: str, env: Mapping[str, str] | None = None) -> bytes:
    """What git prints. The user's settings, such as proxies, hold unless `env` turns them off."""
    inherited = {k: v for k, v in os.environ.items() if not _OTHER_REPOSITORY.fullmatch(k)}
    try:
        done = subprocess.run(
            ["git", *(word for setting in _OVERRIDES for word in ("-c", setting)), *arguments],
            cwd=folder,
            env={**inherited, **_VARIABLES, **(env or {})},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_SECONDS,
            # Without a terminal, ssh cannot ask for a password either.
            start_new_session=True,
        )
    except subprocess.TimeoutExpired:
        raise GitError(f"no end after {_SECONDS} s") from None
    except FileNotFoundError as error:
        if error.filename != "git":
            raise
        raise SetupError(NO_GIT) from None
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        cause = next((line for line in lines if not line.lower().startswith("warn")), "git failed")
        raise GitError(cause.removeprefix("fatal: ").rstrip(". "))
    return done.stdout
