"""Builds one package's tests with Go's compiler, vet and linker, which takes half the time of the
go command. Whatever is out of the ordinary, or fails, is left to that command."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ast_grep_py import SgRoot

from evaluator.exercise import Files
from evaluator.runners.runner import hook_source, must_run
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

HOOK = "evaluator/hook"
# A package that is not listed here still works; it is compiled again for each test run.
_WARM = """bufio bytes cmp container/heap container/list container/ring context crypto/rand
encoding/binary encoding/csv encoding/hex encoding/json errors flag fmt hash/fnv html io io/ioutil
log maps math math/big math/bits math/cmplx math/rand os path/filepath reflect regexp runtime slices
sort strconv strings sync sync/atomic testing testing/iotest testing/quick text/tabwriter
text/template time unicode unicode/utf8""".split()  # noqa: SIM905
# Each tool is over before collecting its garbage would pay.
_TOOL_ENV = {"GOGC": "off", "GOMEMLIMIT": "1GiB"}


def warm_cache(environment: BuildEnvironment) -> Path:
    """Go's build cache, with `importcfg`, which lists its packages, and `vet`, vet's command."""
    files = {
        "go.mod": "module evaluator\n",
        "hook/hook.go": hook_source(__file__, "hook.go"),
        "warm.go": "package warm\n" + "".join(f'import _ "{name}"\n' for name in (*_WARM, HOOK)),
        "warm_test.go": "package warm\n",
    }
    listing = (
        "{{if and .Export (or .Standard (eq .Name `hook`))}}{{.ImportPath}}={{.Export}}{{end}}"
    )

    def warm(folder: Path) -> None:
        env = {"GOCACHE": str(folder)}
        with environment.build_sandbox(folder) as sandbox:
            sandbox.write(files)
            steps = must_run(sandbox, "go", "test", "-x", env=env)
            command = ("go", "list", "-export", "-deps", "-test", "-f", listing)
            packages = must_run(sandbox, *command, env=env).splitlines()
        (folder / "importcfg").write_text("".join(f"packagefile {p}\n" for p in packages if p))
        (folder / "importcfg").chmod(0o644)
        vet = re.findall(r"(?m) ?(/\S+/vet(?: -\w+)+) \S+vet\.cfg$", steps)
        (folder / "vet").write_text(vet[-1] if vet else "")

    return environment.build("go-cache", (files, listing), "Go's standard library", warm)


@dataclass(frozen=True)
class _Plan:
    package: str
    version: str
    sources: list[str]
    main: str
    godebug: str


class DirectBuild:
    def __init__(
        self, environment: BuildEnvironment, cache: Path, files: Mapping[str, str | bytes]
    ) -> None:
        """`files` are the stub, the fixed files, and the test file that starts the hook."""

        def plan(folder: Path) -> None:
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write(files)
                found = _plan(sandbox)
            (folder / "plan.json").write_text(json.dumps(found and vars(found)))

        folder = environment.build_private("go-plan", (files, _WARM), "Go's plan", plan)
        found = json.loads((folder / "plan.json").read_text())
        self._vet = (cache / "vet").read_text().split()
        self._plan = _Plan(**found) if found and self._vet else None
        self._importcfg = (cache / "importcfg").read_text()
        self._archives = dict(re.findall(r"packagefile (.*?)=(.*)", self._importcfg))

    def build(self, sandbox: Sandbox, files: Files, first_test: str, program: str) -> bool:
        """`files` has the stub's paths. `first_test` is the name that the hook's test now has."""
        plan = self._plan
        if not plan or not all(map(_is_ordinary, files.values())):
            return False
        tools, out = Path(self._vet[0]).parent, sandbox.output_path
        vetting = {
            "ID": plan.package,
            "Compiler": "gc",
            "Dir": sandbox.folder,
            "ImportPath": plan.package,
            "GoVersion": plan.version,
            "GoFiles": plan.sources,
            "ImportMap": {name: name for name in (*self._archives, "unsafe")},
            "PackageFile": self._archives,
            "Standard": dict.fromkeys(self._archives, True),
            "VetxOutput": out("vet.out"),
        }
        sandbox.write(
            {
                out("importcfg"): f"{self._importcfg}packagefile {plan.package}={out('tests.a')}\n",
                out("main.go"): plan.main.replace("TestEvaluatorHook", first_test),
                out("vet.cfg"): json.dumps(vetting),
            }
        )
        imports = ("-importcfg", out("importcfg"))
        compiler = [str(tools / "compile"), *imports, f"-lang={plan.version}", "-complete", "-pack"]
        compiler += ["-nolocalimports", "-dwarf=false"]
        # As for `go test`: the module's version sets defaults, and `testing.Testing()` holds.
        settings = (f"-X=runtime.godebugDefault={plan.godebug}", "-X=testing.testBinary=1")
        steps: tuple[tuple[str | Path, ...], ...] = (
            (*compiler, "-p", plan.package, "-o", out("tests.a"), *plan.sources),
            (*self._vet, out("vet.cfg")),
            (*compiler, "-p", "main", "-o", out("main.a"), out("main.go")),
            (tools / "link", *imports, *settings, "-s", "-w", "-o", program, out("main.a")),
        )
        results = (sandbox.run(*step, env=_TOOL_ENV) for step in steps)
        return not any(done.code or done.output for done in results)


def _plan(sandbox: Sandbox) -> _Plan | None:
    env = {"GOCACHE": sandbox.output_path("cache")}
    listed = sandbox.run("go", "list", "-e", "-test", "-json", env=env).output
    try:
        package, main, tested = json.loads("[" + listed.replace("}\n{", "},{") + "]")
    except ValueError:
        return None
    special = ("EmbedPatterns", "TestEmbedPatterns", "SFiles", "SysoFiles", "CgoFiles", "Error")
    version = package.get("Module", {}).get("GoVersion")
    if (
        any(map(package.get, special))
        or not (version and main.get("GoFiles") and main["Name"] == "main")
        or package["Name"] == "main"
        or package["ImportPath"] in (*_WARM, HOOK)
    ):
        return None
    return _Plan(
        package["ImportPath"],
        "go" + ".".join(version.split(".")[:2]),
        tested["GoFiles"],
        sandbox.text(main["GoFiles"][0]),
        main.get("DefaultGODEBUG", ""),
    )


def _is_ordinary(source: str) -> bool:
    """It has nothing for the go command to act on, and cannot reach the hook."""
    imports = SgRoot(source, "go").root().find_all(kind="import_spec")
    paths = (path.text()[1:-1] if (path := each.field("path")) else "" for each in imports)
    return not re.search(r"//go:|\+build", source) and all(path in _WARM for path in paths)
