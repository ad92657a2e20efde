"""C++, with CMake and Catch2 v2.

CMake configures an exercise once. If that gives one program built with one set of flags, each
test run calls the compiler directly with those flags, Catch2's main already compiled and its
header precompiled. Any other build goes through CMake and make every time.
"""

import json
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evaluator.exercise import Files
from evaluator.languages.cpp.planted import PlantedTests
from evaluator.languages.cpp.toolchain import TOOLCHAIN
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import (
    CompileError,
    Report,
    Runner,
    compile_solution,
    hook_source,
    must_run,
)
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment

_CMAKE = (
    *("cmake", "-S.", "-Bbuild", "-Wno-dev", "--no-warn-unused-cli"),
    *("-DEXERCISM_RUN_ALL_TESTS=1", "-DCMAKE_EXPORT_COMPILE_COMMANDS=1"),
    # Else CMake 3.27 and later has the linker write a file in the build folder.
    "-DCMAKE_LINK_DEPENDS_USE_LINKER=0",
)
_LIBRARIES = {"Boost": ("boost", "libboost-devel=1.85"), "TBB": ("tbb", "tbb-devel=2021.13")}
# Those packages bring a newer libstdc++ than the host's. The program finds it; GNU ld does not.
LIBRARY_FLAGS = "-Wl,--allow-shlib-undefined"
_CATCH, _MAIN = "test/catch.hpp", "test/tests-main.cpp"
SOURCES = (".cpp", ".cc", ".cxx")
HEADERS = (".h", ".hpp")
# A test file reaches the compiler through a pipe, so that the solution's headers can't include it.
_PIPED = 'exec <"$0"; rm "$0"; cat | "$@"'
_MOST_QUOTED = 20


@dataclass(frozen=True)
class _Build:
    sources: list[str]
    flags: list[str]
    link: list[str]


class Catch2(Runner):
    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        lists = self.support_text("CMakeLists.txt")
        prefixes = [
            str(environment.packages(package))
            for name, (folder, package) in _LIBRARIES.items()
            if re.search(rf"find_package\s*\(\s*{name}\b", lists)
            and not Path("/usr/include", folder).is_dir()
        ]
        self._cmake = [*_CMAKE, f"-DCMAKE_PREFIX_PATH={';'.join(prefixes)}"]
        self._cmake += [f"-DCMAKE_EXE_LINKER_FLAGS={LIBRARY_FLAGS}"] if prefixes else []
        self._catch = self.exercise.support.get(_CATCH) or (
            (environment.packages("catch2=2.13") / "include/catch2/catch.hpp").read_bytes()
        )
        self._tests = self.test_sources(*(f"*{suffix}" for suffix in SOURCES))
        self._headers = self.test_sources(*(f"*{suffix}" for suffix in HEADERS))
        own = self.support_text(_MAIN, '#define CATCH_CONFIG_MAIN\n#include "catch.hpp"')
        self._main = f"{own}\n{hook_source(__file__, 'listener.cpp')}"
        exercise = self.exercise
        key = (exercise.name, self._cmake, exercise.support, [*exercise.stub, *exercise.tests])
        plan = environment.build_private(
            "cmake", key, "CMake's plan", lambda folder: self._configure(environment, folder)
        )
        found = json.loads((plan / "build.json").read_text())
        self._build = _Build(**found) if found else None
        if build := self._build:
            self._warm = environment.build(
                "catch2",
                (self._catch, self._main, build.flags),
                "Catch2",
                lambda folder: self._precompile(environment, folder, build.flags),
            )

    def fixed_files(self) -> dict[str, str | bytes]:
        return {**super().fixed_files(), _CATCH: self._catch, _MAIN: self._main}

    def _configure(self, environment: BuildEnvironment, folder: Path) -> None:
        with environment.build_sandbox(folder, self.exercise.name) as sandbox:
            sandbox.write({**self.exercise.stub, **self.fixed_files()})
            must_run(sandbox, *self._cmake)
            build = _read_build(sandbox)
        (folder / "build.json").write_text(json.dumps(vars(build) if build else None))

    def _precompile(self, environment: BuildEnvironment, folder: Path, flags: list[str]) -> None:
        # Precompiled directly, catch.hpp would stop being a system header and trip -Werror.
        files = {"catch.hpp": self._catch, "warm.hpp": b'#include "catch.hpp"\n'}
        for name, content in {**files, "main.cpp": self._main.encode()}.items():
            (folder / name).write_bytes(content)
            (folder / name).chmod(0o644)
        with environment.build_sandbox(folder) as sandbox:
            must_run(sandbox, "g++", *flags, "-xc++-header", folder / "warm.hpp")
            must_run(sandbox, "g++", *flags, "-c", folder / "main.cpp", "-o", folder / "main.o")
            gold = sandbox.run("g++", "-fuse-ld=gold", "-Wl,--version").code == 0
        (folder / "linker").write_text("-fuse-ld=gold" if gold else "")

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        planted = PlantedTests(self._tests)
        try:
            program = self._program(sandbox, files, planted.sources)
        except CompileError as error:
            errors = str(error).replace(planted.tag, "…")
            raise CompileError(_with_lines(errors, self._tests, sandbox.folder)) from None
        sandbox.run("rm", "-f", "--", *self._tests, *self._headers)
        # Only the hidden tests run: Catch2 can tag each test with the name of its file.
        hidden = ",".join(f"[#{Path(path).stem}]~[.]" for path in self._tests)
        signed = SignedReport(sandbox)
        done = sandbox.run(program, "--reporter=evaluator", "-#", hidden, env=signed.variables)
        cases = planted.checked(signed.read_with_crash(done).cases)
        results = (f"{case.outcome}: {case.name}\n{case.message}".strip() for case in cases)
        return Report(cases, "\n".join([*results, done.output]), done.code)

    def _program(self, sandbox: Sandbox, files: Files, tests: dict[str, str]) -> str:
        build = self._build
        # A source file that comes or goes may change what CMake builds.
        if build and _sources(files) != _sources(self.exercise.stub):
            compile_solution(sandbox, *self._cmake)
            again = _read_build(sandbox)
            build = again if again and again.flags == build.flags else None
        if build:
            return self._compile(sandbox, build, files, tests)
        sandbox.write(tests)
        compile_solution(sandbox, *self._cmake)
        compile_solution(sandbox, "make", "-s", "-Cbuild", self.exercise.name)
        return f"build/{self.exercise.name}"

    def _compile(self, sandbox: Sandbox, build: _Build, files: Files, tests: dict[str, str]) -> str:
        compiler = ("g++", *build.flags, "-pipe", "-fmax-errors=20")
        objects = {
            path: sandbox.output_path(f"{number}.o") for number, path in enumerate(build.sources)
        }
        # A test file that is no source of the build is one that another includes.
        included = self._headers | {p: text for p, text in self._tests.items() if p not in objects}
        sandbox.run("rm", "-f", "--", *tests, *included)
        for path in (path for path in objects if path not in tests):
            compile_solution(sandbox, *compiler, "-c", path, "-o", objects[path])
        sandbox.write(included)
        for path in (path for path in objects if path in tests):
            command = (*compiler, "-iquote", str(Path(path).parent), "-o", objects[path])
            if not self._compile_warm(sandbox, command, path, tests[path], files):
                _compile_piped(sandbox, (*command, "-c"), path, tests[path])
        linker = (self._warm / "linker").read_text().split()
        # Ours comes first, so that it has the key before any code of the solution runs.
        inputs = (f"{self._warm}/main.o", *objects.values(), *build.link)
        compile_solution(sandbox, "g++", *linker, "-s", *inputs, "-o", sandbox.output_path("tests"))
        return sandbox.output_path("tests")

    def _compile_warm(
        self, sandbox: Sandbox, command: Sequence[str], path: str, test: str, files: Files
    ) -> bool:
        """The precompiled header goes before the solution's header, not after it. That must
        neither supply an #include that the solution forgot, nor cause an error of its own."""
        opening = re.split(r'^#\s*(?:if|include\s*"test/catch)', test, maxsplit=1, flags=re.M)[0]
        headers = [text for name, text in files.items() if not name.endswith(SOURCES)]
        if not re.fullmatch(r"(?>(\s|#\s*include.*|//.*)*)", opening) or any(
            map(_has_macros, headers)
        ):
            return False
        try:
            if not _already_compiled(opening, files):
                _compile_piped(sandbox, (*command, "-fsyntax-only"), path, opening)
            warm = (*command, "-include", f"{self._warm}/warm.hpp", "-c")
            _compile_piped(sandbox, warm, path, test)
        except CompileError:
            return False
        return True

    def declared(self) -> list[str]:
        optional = r"^#\s*if(?![^\n]*(?:RUN_ALL_TESTS|TEST_SUITE))(?s:.*?)^#\s*endif"
        return [
            name
            for source in self.test_sources("*").values()
            for name in re.findall(
                r'^\s*TEST_CASE\(\s*"([^"\\]*)"\s*[,)](?!\s*"\[\.)',
                re.sub(optional, "", source, flags=re.M),
                re.M,
            )
        ]


def _compile_piped(sandbox: Sandbox, command: Sequence[str], path: str, source: str) -> None:
    # Some versions of Catch2 make a tag of a file's name only if it has a folder.
    place = json.dumps(f"{sandbox.folder}/{path}", ensure_ascii=False)
    piped = sandbox.output_path("piped")
    sandbox.write({piped: f"#line 1 {place}\n{source}"})
    compile_solution(sandbox, "sh", "-c", _PIPED, piped, *command, "-xc++", "-")


def _with_lines(errors: str, tests: dict[str, str], folder: str) -> str:
    """The compiler can't quote a file that came through a pipe."""
    lines = {f"{folder}/{path}": source.split("\n") for path, source in tests.items()}
    quoted: set[tuple[str, int]] = set()

    def with_line(found: re.Match[str]) -> str:
        path, number = found[1], int(found[2])
        text = "".join(lines.get(path, [])[number - 1 : number])
        if not text or (path, number) in quoted or len(quoted) == _MOST_QUOTED:
            return found[0]
        quoted.add((path, number))
        return f"{found[0]}{number:5} | {text}\n"

    # Catch2's macros hold their argument three times, and so each error in it comes three times.
    errors = re.sub(r"(?m)^(/.*: error: .*\n)\1+", r"\1", errors)
    return re.sub(r"(?m)^(/.+?):(\d{1,7}):\d+: .*\n(?! *\d+ \|)", with_line, errors)


def _sources(files: Files) -> set[str]:
    return {path for path in files if path.endswith(SOURCES)}


def _has_macros(header: str) -> bool:
    """Anything beyond an include guard that could change what catch.hpp means."""
    lines = re.findall(r"^\s*#\s*(?:define|undef|pragma)\b.*", header, re.M)
    return not all(re.fullmatch(r"\s*#\s*(pragma once|define \w+_H(PP)?_*)\s*", x) for x in lines)


def _already_compiled(opening: str, files: Files) -> bool:
    """Whether a source file of the solution begins with the very same #include."""
    wanted = re.findall(r'#\s*include\s*"[^"]*"', opening)
    starts = [re.sub(r"\A(?>(\s|//.*)*)", "", files[path]) for path in _sources(files)]
    return len(wanted) == 1 and any(start.startswith(wanted[0]) for start in starts)


def _read_build(sandbox: Sandbox) -> _Build | None:
    units = json.loads(sandbox.text("build/compile_commands.json") or "[]")
    links = [path for path in sandbox.files("build") if path.endswith("/link.txt")]
    if len(links) != 1 or not units:
        return None
    # Each command reads: compiler FLAGS -o OBJECT -c SOURCE.
    flags = {tuple(shlex.split(unit["command"])[1:-4]) for unit in units}
    sources = [unit["file"].removeprefix(f"{sandbox.folder}/") for unit in units]
    link = [
        word for word in shlex.split(sandbox.text(f"build/{links[0]}"))[1:] if word[-2:] != ".o"
    ]
    if len(flags) != 1 or _MAIN not in sources or "-o" not in link:
        return None
    del link[link.index("-o") : link.index("-o") + 2]
    common = [flag for flag in flags.pop() if flag != "-g"]
    if any(sandbox.folder in word or "CMakeFiles" in word for word in (*common, *link)) or any(
        path.startswith(("/", "build/")) for path in sources
    ):
        return None
    return _Build([path for path in sources if path != _MAIN], common, link)
