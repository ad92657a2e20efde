"""Finds the test framework, and how it is called, in the scripts of a package.json."""

import re
import shlex
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

FRAMEWORKS = ("vitest", "jest", "mocha")
_CALLS_SCRIPT = re.compile(
    r"(?:npm|pnpm|yarn|bun)(?: run(?:-script)?)?(?: -s| --silent)? (\S+)(.*)"
)
_BUILDS = re.compile(r"(tsc(?!.*--noEmit)|babel|rollup|tsup|tsdown|esbuild|swc|unbuild)( |$)")
_VARIABLE = re.compile(r"[A-Z_a-z]\w*=")
# Flags whose value may be the next word.
_WITH_VALUE = re.compile(
    r"-[cfgrRstuO]|--(?:require|import|(?:experimental-)?loader|conditions|config|env(?:ironment)?"
    r"|env-file|file|grep|fgrep|ignore|exclude|extension|compilers|globals?|opts|slow|timeout|ui"
    r"|retries|node-option|root(?:Dir)?|dir|project|mode|pool|maxWorkers|testTimeout|testRegex"
    r"|testEnvironment|testPath\w+|selectProjects|reporters?|reporter-options?|test-reporter"
    r"|test-reporter-destination|test-concurrency|test-timeout|outputFile)"
)
# We choose these ourselves.
_OURS = re.compile(
    r"-[RObwi]$|--(?:(?:test-)?reporter|outputFile|watch|bail|parallel|maxWorkers"
    r"|runInBand|coverage|collectCoverage|experimental-test-coverage|update|run$|test$)"
)


@dataclass(frozen=True)
class TestCommand:
    """Its words are as the script spells them, for a shell."""

    framework: str
    """One of FRAMEWORKS, or `node` for `node:test`."""
    program: str
    variables: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    paths: tuple[str, ...] = ()
    builds: tuple[str, ...] = ()
    """Commands that compile what the tests import."""


def find_test_command(scripts: Mapping[str, str]) -> TestCommand | None:
    others = sorted((n for n in scripts if re.match("test|unit", n)), key=lambda n: "unit" not in n)
    for name in ("test", *others):
        builds: list[str] = []
        for command in _commands(name, scripts, ()):
            with suppress(ValueError):
                if found := _parse(command, tuple(builds)):
                    return found
            builds += [command] if _BUILDS.match(command) else []
    return None


def _commands(name: str, scripts: Mapping[str, str], within: tuple[str, ...]) -> Iterator[str]:
    """With the scripts that this one calls put in their place."""
    text = "&&".join(str(scripts.get(each, "")) for each in (f"pre{name}", name))
    for command in map(str.strip, () if name in within else re.split(r"&&|\|\|?|;", text)):
        if (call := _CALLS_SCRIPT.search(command)) and call[1] in scripts:
            variables = " ".join(filter(_VARIABLE.match, command[: call.start()].split()))
            more = call[2].replace(" -- ", " ", 1)
            inner = _commands(call[1], scripts, (*within, name))
            yield from (f"{variables} {each}{more}".strip() for each in inner if each)
        else:
            yield command


def _parse(command: str, builds: tuple[str, ...]) -> TestCommand | None:
    shlex.split(command)  # Refuses an open quote.
    words = re.findall(r"""(?:"[^"]*"|'[^']*'|\S)+""", command)
    names = [re.sub(r"^.*/|\.[cm]?js$", "", word).lstrip("_") for word in words]
    known = [i for i, name in enumerate(names) if name in (*FRAMEWORKS, "ts-mocha")]
    on_node = [i for i, name in enumerate(names) if name in ("node", "tsx")]
    if "--test" in words and on_node:
        at, framework, program = on_node[0], "node", names[on_node[0]]
    elif known:
        at, framework, program = known[0], names[known[0]].removeprefix("ts-"), names[known[0]]
        if on_node and on_node[0] < at:  # as in `node --experimental-vm-modules PATH/jest.js`
            program = " ".join(words[on_node[0] : at + 1])
    else:
        return None
    flags, paths, rest = [], [], iter(words[at + 1 :])
    for word in rest:
        if not word.startswith("-"):
            paths += [] if framework == "vitest" and word in ("run", "watch", "dev") else [word]
            continue
        flag = [word, next(rest, "")] if _WITH_VALUE.fullmatch(word) else [word]
        flags += [] if word == "--" or _OURS.match(word) else flag
    variables = tuple(filter(_VARIABLE.match, words[:at]))
    return TestCommand(framework, program, variables, tuple(flags), tuple(paths), builds)
