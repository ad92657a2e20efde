"""Reads a user's own command, for the files of the host that it names."""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from contextlib import suppress
from pathlib import Path

from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.languages import LANGUAGES
from evaluator.solvers.agent.host_files import is_system, show
from evaluator.solvers.agent.presets import PRESETS
from evaluator.solvers.agent.program import Program
from evaluator.toolchains import ToolchainResolver

# Words are rewritten in place, and `shlex` tells neither where one is nor how it was spelt.
_WORD = re.compile(r"""(?:[^\s'"\\;&|<>()]|\\.|'[^']*'|"(?:\\.|[^"\\])*")+""", re.DOTALL)
_ASSIGNMENT = re.compile(r"\w+=")
_INTERPRETER = re.compile(r"python[\d.]*|(ba|da|z)?sh|node|perl|ruby|php")


def words_of(command: str) -> list[str]:
    """Raises `InputError` unless the shell can read the command."""
    words = [_unquoted(word) for word in _WORD.findall(command)]
    if not words or "\0" in command:
        raise _bad(f"`agent.command` takes a shell command, or one of {', '.join(PRESETS)}")
    done = subprocess.run(["/bin/sh", "-nc", "--", command], capture_output=True, check=False)
    if done.returncode:
        complaint = " ".join(done.stderr.decode(errors="replace").split())
        raise _bad(f"`agent.command` is not a valid shell command ({complaint}): check its quotes")
    return words


def own_program(command: str, resolver: ToolchainResolver) -> Program:
    """Raises `InputError`."""
    script, named, code = command, [], []
    words = list(_WORD.finditer(command))
    start = next((i for i, word in enumerate(words) if not _ASSIGNMENT.match(word[0])), len(words))
    program = _unquoted(words[start][0]) if start < len(words) else ""
    tools = {each.toolchain.program: each.toolchain for each in LANGUAGES.values()}
    # From the end, so that a rewritten word moves none of those still to come.
    for index, word in reversed(list(enumerate(words))):
        text = _unquoted(word[0])
        is_script = index == start + 1 and bool(_INTERPRETER.fullmatch(Path(program).name))
        if index == start or (is_script and not text.startswith("-")):
            found = None if index == start and text in tools else _locate(text, index == start)
            paths = [found] if found else []
            code += paths
            spelling = shlex.quote(str(found)) if found else word[0]
        else:
            paths, spelling = _paths_in(text, word[0])
        named += paths
        script = script[: word.start()] + spelling + script[word.end() :]
    interpreters = {program, *map(_interpreter_of, named)}
    toolchains = tuple(tools[name] for name in sorted(interpreters & tools.keys()))
    view, shown = show(named, resolver)
    # Without a sandbox the agent itself may write to a file that is not its code, such as a log.
    fixed = named if resolver.backend().confines else code
    return Program(command, script, lambda: view, toolchains, shown, _digest_of(fixed))


def _digest_of(paths: list[Path]) -> str | None:
    """Folders are left out: they hold caches and logs, which change with any use."""
    hashes = []
    for path in paths:
        with suppress(OSError):
            if path.is_file():
                with path.open("rb") as file:
                    hashes.append(hashlib.file_digest(file, "sha256").hexdigest())
    return digest(hashes)[:12] if hashes else None


def _interpreter_of(path: Path) -> str:
    with suppress(OSError), path.open("rb") as file:
        if found := re.match(rb"#! */usr/bin/env +(\w+)", file.read(80)):
            return found[1].decode()
    return ""


def _unquoted(word: str) -> str:
    with suppress(ValueError):
        return "".join(shlex.split(word))
    return word


def _locate(text: str, is_program: bool) -> Path | None:
    """The program or its script, unless the sandbox has it anyway."""
    if re.search(r"[$`]", text) or (is_program and _INTERPRETER.fullmatch(text)):
        return None
    if is_program and "/" not in text:
        ask = ["/bin/sh", "-c", 'command -v -- "$0"', text]
        if subprocess.run(ask, capture_output=True, check=False).returncode:
            raise _bad(
                f"the agent {text!r} was not found: give its path, such as ./{text}, "
                f"or use one of {', '.join(PRESETS)}"
            )
        if not (text := shutil.which(text) or ""):
            return None
    path = Path(os.path.abspath(os.path.expanduser(text)))  # noqa: PTH100, PTH111
    if not os.path.exists(path):  # noqa: PTH110
        raise _bad(f"the agent's file {path} was not found: check the path in `agent.command`")
    if is_program and not (path.is_file() and os.access(path, os.X_OK)):
        raise _bad(f"{path} is not executable: chmod +x it, or put its interpreter before it")
    # An environment's interpreter is a link, which finds its packages by where the link is.
    path = path if (path.parent.parent / "pyvenv.cfg").is_file() else path.resolve()
    return None if is_system(path) else path


def _paths_in(text: str, word: str) -> tuple[list[Path], str]:
    """What exists of `PATH`, `NAME=PATH` or `NAME=PATH:PATH`, and the word with `~/` spelt out."""
    spelt = re.sub(r"(^|[=:])~/", lambda m: f"{m[1]}{shlex.quote(str(Path.home()))}/", word)
    parts = re.split("[=:]", text if spelt == word else _unquoted(spelt))
    paths = [Path(os.path.normpath(part)) for part in parts if part.startswith("/")]
    usable = [p for p in paths if os.path.isfile(p) or os.path.isdir(p)]  # noqa: PTH112, PTH113
    return [path for path in usable if not is_system(path)], spelt


def _bad(message: str) -> InputError:
    return InputError(message, "agent.command")
