"""C++, with one solution file and a test file whose `main` calls `assert`."""

import re
import secrets
from pathlib import Path

from evaluator.errors import BrokenExerciseError
from evaluator.exercise import Files
from evaluator.languages.cpp.toolchain import TOOLCHAIN
from evaluator.runners.runner import Report, Runner, compile_solution, hook_source, must_run
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.verdict import Case, CaseOutcome

# By the folder of their headers: the package for a host that lacks it, and what to link.
_LIBRARIES = {"boost": ("libboost-devel=1.85", ()), "openssl": ("openssl=3", ("-lcrypto",))}
_ASSERT_HEADER = re.compile(r"#\s*include\s*<(?:assert\.h|cassert)>")
_NEVER_UNDEFINED = {"and", "or", "not", "xor", "bitand", "bitor", "compl", "defined", "errno"}
_PROGRAM = """\
#define main main_of_the_solution
#include "{answer}"
{undefines}
extern "C" void evaluator_failed(const char* file, int line);
#define assert(...) \\
    ((__VA_ARGS__) ? void() : (evaluator_failed(__FILE__, __LINE__), __builtin_trap()))
#line 1 "{path}"
{test}
"""


class CppAssert(Runner):
    """It passes if the test's `main` returns 0. The proof is a word that is new for each run,
    which `harness/around_main.cpp` takes before any of the solution's code runs."""

    def prepare(self, environment: BuildEnvironment) -> None:
        environment.use(TOOLCHAIN)
        source = hook_source(__file__, "around_main.cpp")

        def build(folder: Path) -> None:
            with environment.build_sandbox(folder) as sandbox:
                sandbox.write({"main.cpp": source})
                must_run(sandbox, "g++", "-c", "main.cpp", "-o", folder / "main.o")

        self._main = environment.build("cpp-assert", source, "a test harness", build) / "main.o"
        tests = self.test_sources("*")
        if len(tests) != 1 or len(self.exercise.stub) != 1:
            raise BrokenExerciseError("Without a CMakeLists.txt, it needs one stub and one test.")
        [(path, test)], [(answer, stub)] = tests.items(), self.exercise.stub.items()
        self._flags = _library_flags(environment, stub + test)
        # No macro of the solution's may change what the test means.
        words = {*re.findall(r"\b[A-Za-z_]\w*", test), "main", "assert", "evaluator_failed"}
        names = sorted(word for word in words - _NEVER_UNDEFINED if not word.isupper())
        own = re.compile(rf'#\s*include\s*"{re.escape(answer)}"')
        self._program = _PROGRAM.format(
            answer=answer,
            undefines="\n".join(f"#undef {name}" for name in (*names, "void", "__builtin_trap")),
            path=path,
            test=own.sub("", _ASSERT_HEADER.sub("", test)),
        )

    def fixed_files(self) -> dict[str, str | bytes]:
        return {**self.exercise.support}

    def test(self, sandbox: Sandbox, files: Files) -> Report:
        source, program, proof, result = map(
            sandbox.output_path, ("program.cpp", "program", "proof", "result")
        )
        sandbox.write({source: self._program})
        options = ("-std=c++17", "-w", "-pipe", "-fmax-errors=20", "-I.", "-Wl,--wrap=main")
        compile_solution(sandbox, "g++", *options, self._main, source, *self._flags, "-o", program)
        word = secrets.token_hex(32)
        sandbox.write({source: "", proof: word})
        done = sandbox.run(program, env={"EVALUATOR_PROOF": proof, "EVALUATOR_RESULT": result})
        if (said := sandbox.text(result)) == word:
            return Report((Case("check", CaseOutcome.PASSED),), done.output, done.code)
        ended = f"The program ended before its checks did, with exit code {done.code}."
        failure = Case("check", CaseOutcome.FAILED, said or f"{ended}\n{done.output[-1000:]}")
        return Report((failure,), done.output, done.code)

    def declared(self) -> list[str]:
        return ["check"]


def _library_flags(environment: BuildEnvironment, source: str) -> list[str]:
    flags: list[str] = []
    for folder, (package, link) in _LIBRARIES.items():
        if re.search(rf"#\s*include\s*<{folder}/", source):
            if not Path("/usr/include", folder).is_dir():
                prefix = environment.packages(package)
                flags += [f"-idirafter{prefix}/include"]
                flags += [f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"] if link else []
            flags += link
    return flags
