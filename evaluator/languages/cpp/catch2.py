"""C++, with CMake and Catch2 v2.

CMake configures an exercise once. If that gives one program built with one set of flags, each
test run calls the compiler directly with those flags, Catch2's main already compiled and its
header precompiled. Any other build goes through CMake and make every time.
"""

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path

from evaluator.exercise import Files
from evaluator.languages.cpp.toolchain import TOOLCHAIN
from evaluator.languages.reports import REPORT, from_harness
from evaluator.languages.runner import (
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
        tests = self.test_sources(*(f"*{suffix}" for suffix in SOURCES))
        # Only the hidden tests run: Catch2 can tag each test with the name of its file.
        only_hidden = ("-#", ",".join(f"[#{Path(path).stem}]~[.]" for path in tests))
        env = {"EVALUATOR_REPORT": sandbox.output_path(REPORT)}
        # A source file that comes or goes may change what CMake builds.
        if self._build and _sources(files) == _sources(self.exercise.stub):
            self._compile(sandbox, self._build, files, tests)
            return from_harness(
                sandbox, sandbox.run(sandbox.output_path("tests"), *only_hidden, env=env)
            )
        compile_solution(sandbox, *self._cmake)
        compile_solution(sandbox, "make", "-s", "-Cbuild", self.exercise.name)
        return from_harness(
            sandbox, sandbox.run(f"build/{self.exercise.name}", *only_hidden, env=env)
        )

    def _compile(
        self, sandbox: Sandbox, build: _Build, files: Files, tests: dict[str, str]
    ) -> None:
        compiler = ("g++", *build.flags, "-pipe", "-fmax-errors=20")
        objects = {
            path: sandbox.output_path(f"{number}.o") for number, path in enumerate(build.sources)
        }
        for path in sorted(build.sources, key=tests.__contains__):
            # Some versions of Catch2 make a tag of a file's name only if it has a folder.
            plain = (*compiler, "-c", f"{sandbox.folder}/{path}", "-o", objects[path])
            if path not in tests or not self._compile_warm(sandbox, plain, tests[path], files):
                compile_solution(sandbox, *plain)
        linker = (self._warm / "linker").read_text().split()
        inputs = (*objects.values(), f"{self._warm}/main.o", *build.link)
        compile_solution(sandbox, "g++", *linker, "-s", *inputs, "-o", sandbox.output_path("tests"))

    def _compile_warm(
        self, sandbox: Sandbox, plain: tuple[str, ...], test: str, files: Files
    ) -> bool:
        """The precompiled header goes before the solution's header, not after it. That must
        neither supply an #include that the solution forgot, nor cause an error of its own."""
        opening = re.split(r'^#\s*(?:if|include\s*"test/catch)', test, maxsplit=1, flags=re.M)[0]
        headers = [text for path, text in files.items() if path.endswith(HEADERS)]
        if not re.fullmatch(r"(?>(\s|#\s*include.*|//.*)*)", opening) or any(
            map(_has_macros, headers)
        ):
            return False
        if not _already_compiled(opening, files):
            sandbox.write({"test_opening.cpp": opening})
            if sandbox.run(*plain[:-4], "-fsyntax-only", "test_opening.cpp").code:
                return False
        try:
            compile_solution(sandbox, *plain, "-include", self._warm / "warm.hpp")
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
