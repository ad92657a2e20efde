"""Builds a real project with CMake, and runs its tests with CTest."""

import json
import re
import secrets
import shlex
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from posixpath import basename

from evaluator.exercise import Files
from evaluator.languages.cpp.toolchain import TOOLCHAIN
from evaluator.runners.junit_xml import from_junit_xml
from evaluator.runners.project import matches
from evaluator.runners.project_runner import ProjectRunner, failed_check
from evaluator.runners.runner import CompileError, Report, hook_source, must_run
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case, CaseOutcome

_COMPILED = (".c", ".cc", ".cpp", ".cxx")
SUFFIXES = (*_COMPILED, ".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".tpp")
CMAKE_FILES = ("*/CMakeLists.txt", "*.cmake", "*.cmake.in", "CMakePresets.json")

_BUILD = ".evaluator-build"
_TEST_OPTION = re.compile(
    r"(?i:option)\s*\(\s*((?:\w+_)?(?:BUILD|ENABLE|WITH)_(?:\w+_)?TEST(?:S|ING)?|[A-Z]+_TESTS?)\s"
)
_FRAMEWORKS = {"GTest": ("gtest", "gmock"), "Catch2": ("catch2",), "doctest": ("doctest",)}
_FETCHES = re.compile(r"FetchContent_|CPMAddPackage", re.IGNORECASE)
_FUNCTION = re.compile(
    r"(?<![\w:.])((?:__wrap_|__real_)?main|__assert\w*|abort|_?exit|(?:str|strn|mem)cmp)"
    r"\s*\([^()]*\)[\w\s]*\{"
)
# Strings are matched too, so that none can open a comment.
_COMMENT = re.compile(r"""["](?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|//[^\n]*|/\*.*?\*/""", re.DOTALL)
_MACRO = re.compile(
    r"#\s*(?:define|undef)\s+(\w*(?i:assert|expect|require|check|fail)\w*|(?:RUN_)?TEST\w*|NDEBUG"
    r"|main|abort|exit|return|if|(?:str|strn|mem)cmp)\b"
)
_NO_EXIT_CODE = {"WILL_FAIL", "PASS_REGULAR_EXPRESSION"}
_NOTE_BYTES = 4000


class CMakeRunner(ProjectRunner):
    """Of the suite's `args`, CMake gets those that begin with `-D`, and CTest the others."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        scripts = "\n".join(self.text(path) for path in self.files if matches(path, CMAKE_FILES))
        switches = dict.fromkeys(_TEST_OPTION.findall(self.text("CMakeLists.txt")))
        args = self.exercise.project.args
        settings = [*(f"-D{name}=ON" for name in switches), *(a for a in args if a[:2] == "-D")]
        self._args = [each for each in args if each not in settings]
        self.command = " && ".join(
            map(shlex.join, (["cmake", "-B", "build", *settings], ["cmake", "--build", "build"]))
        )
        self.command += " && " + shlex.join(["ctest", "--test-dir", "build", *self._args])
        self._configure = ["cmake", "-B", _BUILD, "-G", "Unix Makefiles", "-Wno-dev", *settings]
        prefixes = [
            str(environment.packages(*packages, named_by_exercise=True))
            for name, packages in _FRAMEWORKS.items()
            if re.search(rf"find_package\s*\(\s*{name}\b[^)]*REQUIRED", scripts)
        ]
        environment.mount(env={"CMAKE_PREFIX_PATH": ":".join(prefixes)} if prefixes else {})
        if _FETCHES.search(scripts):
            self._configure += self._fetched(environment)

    def _fetched(self, environment: BuildEnvironment) -> list[str]:
        """Settings that name what FetchContent downloads. CMake then has the network, so the code
        that it is given is empty."""
        files = {p: b"" if p.endswith(SUFFIXES) else data for p, data in self.files.items()}
        scripts = {path: data for path, data in files.items() if matches(path, CMAKE_FILES)}
        what = "what CMake's FetchContent asks for"

        def fetch(folder: Path) -> None:
            # It fails, once it has downloaded, if it names a file that the task is to add.
            command = shlex.join([*self._configure, f"-DFETCHCONTENT_BASE_DIR={folder}"])
            script = f'{command} || ls -d "$0"/*-src/*; code=$?; rm -rf "$0"/*build; exit $code'
            environment.fetch_in_sandbox(folder, what, "sh", "-c", script, folder, files=files)

        folder = environment.fetch("cmake", (scripts, self._configure), what, fetch)
        sources = sorted(folder.glob("*-src"))
        return [f"-DFETCHCONTENT_SOURCE_DIR_{each.name[:-4].upper()}={each}" for each in sources]

    def run_tests(self, sandbox: Sandbox, files: Files) -> Report:
        proof, notes = secrets.token_hex(16), sandbox.output_path("returned")
        source, linked = sandbox.output_path("returned.c"), sandbox.output_path("returned.o")
        names = f"#define PROOF {json.dumps(proof)}\n#define NOTES {json.dumps(notes)}\n"
        sandbox.write({source: names + hook_source(__file__, "returned.c"), notes: b""})
        must_run(sandbox, "g++", "-xc", "-fPIC", "-c", source, "-o", linked)
        flags = f"-DCMAKE_EXE_LINKER_FLAGS={linked} -Wl,--wrap=main"
        if (configured := self.run(sandbox, *self._configure, flags)).code:
            raise CompileError(configured.output)
        built = self.run(sandbox, "cmake", "--build", _BUILD, "--", "--keep-going", "--silent")
        complaint = re.sub(r"(?m)^(\[ *\d+%\] |g?make\S*: ).*\n", "", built.output)
        # Once they are compiled, only the tests that read each other's source need it.
        compiled = (p for p in self.exercise.tests if p.endswith(SUFFIXES))
        hidden = [p for p in compiled if basename(p) not in self._read_as_data]
        sandbox.run("rm", "-f", "--", source, linked, *hidden)
        listing = self.run(sandbox, "ctest", "--test-dir", _BUILD, "--show-only=json-v1").output
        results = sandbox.output_path("results.xml")
        command = ("ctest", "--test-dir", _BUILD, "--output-on-failure", "--output-junit", results)
        done = self.run(sandbox, *command, *self._args)
        cases = [_named(case, done.output) for case in from_junit_xml(sandbox.read(results))]
        passed = {case.name for case in cases if case.outcome is CaseOutcome.PASSED}
        if built.code:
            if all(case.outcome is CaseOutcome.SKIPPED for case in cases):
                raise CompileError(complaint)
            cases = [case for case in cases if case.outcome is not CaseOutcome.SKIPPED]
            cases.append(failed_check("cmake --build", complaint))
        unproven = _unproven(listing, passed, proof, sandbox.read(notes) or b"", sandbox.folder)
        suspicions = [f"The test {name} ended before its main function did." for name in unproven]
        suspicions += (f"It defines {name}, on which tests rely." for name in self._taken(files))
        return Report(tuple(cases), done.output, done.code or built.code, {}, tuple(suspicions))

    def _taken(self, files: Files) -> list[str]:
        """The names of the tests' machinery that these files newly define."""
        tests = b"\n".join(self.exercise.tests.values())

        def defined(path: str, text: str) -> set[str]:
            code = _COMMENT.sub(" ", text)
            included = not path.endswith(_COMPILED) or f'{basename(path)}"'.encode() in tests
            macros = set(_MACRO.findall(code) if included else ())
            used = (m for m in macros if m == "NDEBUG" or re.search(rf"\b{m}\b".encode(), tests))
            return {*_FUNCTION.findall(code), *used}

        new = (defined(path, text) - defined(path, self.text(path)) for path, text in files.items())
        return sorted(set().union(*new))

    @cached_property
    def _read_as_data(self) -> set[str]:
        """A name in an `#include` is in a string too."""
        lines = (line for data in self.exercise.tests.values() for line in data.splitlines())
        code = b"\n".join(line for line in lines if not line.lstrip().startswith(b"#"))
        cmake = (self.exercise.tests[p] for p in self.exercise.tests if matches(p, CMAKE_FILES))
        if any(re.search(rb"--build\b|try_compile", script) for script in cmake):
            return set(map(basename, self.exercise.tests))  # Some are compiled as they run.
        return {name.decode() for name in re.findall(rb'["/]([\w.-]+\.[ch]\w*)"', code)}


def _named(case: Case, output: str) -> Case:
    """CTest gives each test's name twice, and prints what it said after its result."""
    name = case.name[len(case.name) // 2 + 1 :]
    if case.outcome is not CaseOutcome.FAILED:
        return replace(case, name=name)
    result = rf"Test +#\d+: {re.escape(name)} \.*\*{{3}}(.*?) +[\d.]+ sec\n(.*?)"
    said = re.search(rf"{result}(?:^ +Start +\d+: |^\d+% tests passed|\Z)", output, re.M | re.S)
    return Case(name, case.outcome, f"{said[2].strip()}\n{said[1]}".strip() if said else "")


def _unproven(listing: str, passed: set[str], proof: str, notes: bytes, top: str) -> Iterator[str]:
    """A program that exits with 0 has passed, whoever made it exit."""
    returned = {line[:_NOTE_BYTES] for line in notes.split(f"{proof} ".encode())[1:]}
    for test in json.loads(listing[listing.find("{") :] or "{}").get("tests", ()):
        command = test.get("command") or [""]
        by_exit_code = _NO_EXIT_CODE.isdisjoint(each["name"] for each in test.get("properties", ()))
        noted = f"{' '.join(command)}\n".encode()[:_NOTE_BYTES] in returned
        if test["name"] in passed and by_exit_code and command[0].startswith(top) and not noted:
            yield test["name"]
