"""Compiles what a project imports, once. None of the project's own code is among that, since it
would show one task the answer to another."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

from evaluator.exercise import Files
from evaluator.languages.cpp.toolchain import TOOLCHAIN as C_COMPILER
from evaluator.toolchains import BuildEnvironment

_DEPENDENCIES = (
    "{{if and (not .Error) (ne .Name `main`) (or .Standard .Module.Version)}}{{.ImportPath}}{{end}}"
)
_TOOL_CALL = re.compile(r'"go",\s*"tool",\s*"(\w+)"')
# A cache of links can be added to. Without the date, Go would clear out what it takes for stale.
_LINK_CACHE = """export GOCACHE={to}
[ -f "$GOCACHE/trim.txt" ] || {{
  mkdir -p "$GOCACHE"; cp -rs {source}/?? "$GOCACHE"; date +%s >"$GOCACHE/trim.txt"; }}"""
# A test that imports them all has vet study them too.
_BUILD = f"""cd "./$0" && found=$(go list -e -f '{_DEPENDENCIES}' "$@") && go build $found
mkdir evaluator_warm && cd evaluator_warm
{{ echo package warm; printf 'import _ "%s"\\n' $found; }} >warm_test.go && go test -c"""
_WITH_C = "{{if and .CgoFiles (not .Standard)}}needs-cgo{{end}}"
_CGO = {"CGO_ENABLED": "1", "CC": "gcc", "CXX": "g++"}


def build_dependencies(
    environment: BuildEnvironment,
    standard: Path,
    manifests: Files,
    modules: Mapping[str, str],
    sources: Sequence[str],
) -> str:
    """Gives the shell lines that lend them to a sandbox. `modules` are folder -> import path."""
    # Go compiles most of its tools when they are first called, which would be in every run.
    tools = sorted({name for text in sources for name in _TOOL_CALL.findall(text)})
    blocks = (b for text in sources for b in re.findall(r"(?m)^import (?:\([^)]*|.*)", text))
    named = {name for block in blocks for name in re.findall(r'"(\w[\w./~-]*)"', block)}
    imports = sorted(name for name in named - {"C"} if not name.startswith(tuple(modules.values())))
    flags = environment.view.env["GOFLAGS"].split()
    if "C" in named or "-race" in flags or _need_cgo(environment, manifests, modules, imports):
        environment.use(C_COMPILER)
        environment.mount(env=_CGO)
        imports.append("runtime/cgo")

    def build(folder: Path) -> None:
        links = _LINK_CACHE.format(to=shlex.quote(str(folder)), source=shlex.quote(str(standard)))
        with environment.build_sandbox(folder) as sandbox:
            sandbox.write(manifests)
            for module in modules:
                sandbox.run("sh", "-c", f"{links}\n{_BUILD}", module, "testing", *imports)
            for tool in tools:
                sandbox.run("go", "tool", "-n", tool, env={"GOCACHE": str(folder)})

    key = (manifests, imports, tools, flags, _BUILD)
    cache = environment.build("go-built", key, "the project's Go modules", build)
    environment.mount(env={"GOCACHE": str(cache)})
    return _LINK_CACHE.format(to='"$HOME/go-cache"', source=shlex.quote(str(cache)))


def _need_cgo(
    environment: BuildEnvironment, manifests: Files, modules: Mapping[str, str], imports: list[str]
) -> bool:
    """Only such a project needs a C compiler on the machine."""
    if not (foreign := [name for name in imports if "." in name.partition("/")[0]]):
        return False

    def ask(folder: Path) -> None:
        with environment.build_sandbox(folder) as sandbox:
            sandbox.write(manifests)
            env = {**_CGO, "GOCACHE": sandbox.output_path("cache")}
            for module in modules:
                command = ("go", "list", "-C", f"./{module}", "-e", "-deps", "-f", _WITH_C)
                if "needs-cgo" in sandbox.run(*command, *foreign, env=env).output:
                    (folder / "cgo").touch()

    answer = environment.build_private("go-cgo", (manifests, foreign), "a list of Go packages", ask)
    return (answer / "cgo").exists()
