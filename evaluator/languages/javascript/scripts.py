"""What `npm test` runs, as steps. No word of a script is changed.

A script is cut at `&&`, so that the tests still run after a linter or a compiler has failed. A
step that fails is a failure of the whole, as it is for npm.
"""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

FRAMEWORKS = ("vitest", "jest", "mocha", "ava", "borp", "tap", "tape")
_FRAMEWORK = re.compile(
    r"(?<![\w.:@=-])(?:vitest|jest|ava|borp|tape?|(?:ts-|_)?mocha|(?:react-scripts|bun) test"
    r"|--test)(?:\.[cm]?js)?(?![\w.:/=-])"
)
_BUILT_IN = {"bun:test": "bun test", "node:test": "node --test"}
NO_FRAMEWORK = f"Its package.json runs none of {', '.join((*FRAMEWORKS, *_BUILT_IN))}."
_QUOTED = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'[^']*'""", re.DOTALL)
# Where one part of a script depends on the shell that ran another.
_NEEDS_ONE_SHELL = re.compile(
    r"[|;()`#\n]|(?<![&>])&(?!&)"
    r"|(?:^|&&)\s*(?:(?:cd|pushd|export|set|unset|source|\.|umask|ulimit|trap|\{) |\w+=\S*\s*&&)"
)
_CALLS_SCRIPT = re.compile(
    r"(?:npm(?= test)|(?:npm|bun) run(?:-script)?|(?:pnpm|yarn)(?: run)?)"
    r"(?: -s| --silent)? (\S+)(?: -s| --silent)?"
)
_RUNS_SCRIPTS = re.compile(r"\b(?:p?npm|yarn|bun|run-[sp]|concurrently)\b|node --run")
# These need git, a daemon or a program that is not there.
_TESTS_EACH_MEMBER = re.compile(r"\b(?:turbo|nx|lerna|workspaces foreach)\b.*\btest\b")

Members = Mapping[str, Mapping[str, Any]]
"""The package.json of the root and of each workspace, by folder."""


@dataclass(frozen=True)
class Step:
    folder: str
    script: str
    command: str
    frameworks: int
    """How many times it seems to start one."""

    @property
    def name(self) -> str:
        return f"{self.folder}: {self.command}" if self.folder else self.command


def find_steps(members: Members, tests: Collection[str] = ()) -> list[Step]:
    """Empty if no test framework is known. If `npm test` starts none, another way is added, which
    the text of the `tests` may tell."""
    usual = list(_steps(members, "", "test", ()))
    if any(step.frameworks for step in usual):
        return usual
    if any("no test specified" in step.command for step in usual):
        usual = []
    names = sorted(filter(re.compile("test.|unit").match, _scripts(members, "")))
    names.sort(key=lambda name: "unit" not in name)
    installed = members[""].get("devDependencies") or {}
    # tape finds no files by itself.
    bare = [name for name in FRAMEWORKS if name in installed and name != "tape"]
    bare += (command for name, command in _BUILT_IN.items() if any(name in t for t in tests))
    for steps in (
        list(_of_each_member(members)),
        *(list(_steps(members, "", name, ())) for name in names),
        *([Step("", "test", command, 1)] for command in bare),
    ):
        if any(step.frameworks for step in steps):
            return list(dict.fromkeys((*usual, *steps)))
    return []


def _steps(members: Members, folder: str, name: str, within: tuple[str, ...]) -> Iterator[Step]:
    scripts = _scripts(members, folder)
    if name in within or name not in scripts:
        return
    for script in (f"pre{name}", name, f"post{name}"):
        for command in _parts(scripts.get(script, "")):
            if (call := _CALLS_SCRIPT.fullmatch(command)) and call[1] in scripts:
                yield from _steps(members, folder, call[1], (*within, name))
            elif not folder and _TESTS_EACH_MEMBER.search(command):
                yield from _of_each_member(members)
            else:
                yield Step(folder, script, command, _frameworks(members, command, {(folder, name)}))


def _of_each_member(members: Members) -> Iterator[Step]:
    for folder in filter(None, members):
        yield from _steps(members, folder, "test", ())


def _parts(script: str) -> list[str]:
    bare = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), script)
    cuts = [] if _NEEDS_ONE_SHELL.search(bare) else [m.start() for m in re.finditer("&&", bare)]
    bounds = zip([-2, *cuts], [*cuts, len(script)], strict=True)
    return [part for start, end in bounds if (part := script[start + 2 : end].strip())]


def _frameworks(members: Members, command: str, seen: set[tuple[str, str]]) -> int:
    """With those of each script that it may call."""
    count = len(_FRAMEWORK.findall(command))
    words = re.findall(r"[\w:*.-]+", command) if _RUNS_SCRIPTS.search(command) else []
    called = [word.removeprefix("npm:") for word in words]
    for folder in members if called else ():
        for name, script in _scripts(members, folder).items():
            if (folder, name) not in seen and any(fnmatchcase(name, word) for word in called):
                seen.add((folder, name))
                count += _frameworks(members, script, seen)
    return count


def _scripts(members: Members, folder: str) -> dict[str, str]:
    scripts = members[folder].get("scripts")
    return {name: str(text) for name, text in scripts.items()} if isinstance(scripts, dict) else {}
