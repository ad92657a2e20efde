"""Go compiles a package and its tests as one. This keeps the solution from using the tests."""

import re
from collections.abc import Iterable, Mapping

from evaluator.exercise import Exercise, Files
from evaluator.runners.runner import CompileError, TamperedError
from evaluator.sandbox import Sandbox

_NO_INDEX = {"GODEBUG": "goindex=0"}
_EMBEDDED = '{{$dir := .Dir}}{{range .EmbedFiles}}{{$dir}}/{{.}}{{"\\n"}}{{end}}'


def private_names(exercise: Exercise, tests: Mapping[str, str]) -> set[str]:
    """The tests' variables and functions, apart from those that a solution is meant to use."""
    declared: set[str] = set()
    for source in tests.values():
        declared.update(re.findall(r"(?m)^(?:func|var) (\w+)", source))
        for group in re.findall(r"(?ms)^var \((.*?)^\)", source):
            declared.update(re.findall(r"(?m)^\t(\w+)", group))
    support = (v.decode(errors="replace") for k, v in exercise.support.items() if k.endswith(".go"))
    given = _words([*exercise.stub.values(), *(exercise.reference or {}).values(), *support])
    return declared - given - set(re.findall(r"`(\w+)", exercise.instructions))


def check_isolation(sandbox: Sandbox, files: Files, tests: Iterable[str], names: set[str]) -> None:
    """The text only says when to look. The go command says what is so."""
    if any("go:embed" in source for source in files.values()):
        listed = sandbox.run("go", "list", "-e", "-f", _EMBEDDED, "./...", env=_NO_INDEX).output
        if {f"{sandbox.folder}/{path}" for path in tests} & set(listed.splitlines()):
            raise TamperedError("It embeds a test file.")
    if any(names.intersection(re.findall(r"\w+", source)) for source in files.values()):
        alone = sandbox.run("go", "build", "-gcflags=-e", "./...", env=_NO_INDEX).output
        if names.intersection(re.findall(r"undefined: (\w+)", alone)):
            raise CompileError(alone)


def _words(sources: Iterable[str]) -> set[str]:
    return {word for text in sources for word in re.findall(r"\w+", re.sub(r"//.*", "", text))}
