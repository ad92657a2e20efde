"""A Java compiler that stays warm between test runs, in a sandbox of its own.

It runs no code of a solution (annotation processing is off), and each job starts from an empty
folder with a new compiler context.
"""

import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from evaluator.errors import SetupError
from evaluator.languages.java.builds import QUICK_START
from evaluator.runners.runner import CompileError, compile_solution
from evaluator.sandbox import LimitExceededError, Pool, Sandbox
from evaluator.toolchains import BuildEnvironment

JVM = (
    "java",
    "-XX:+UseSerialGC",
    "-XX:-UsePerfData",
    "-Xshare:auto",
    "-Xlog:disable",
    "-XX:+UseTransparentHugePages",
)
COMPILER_JVM = (*JVM, *QUICK_START.split(), "-Xmn64m", "-Xmx1g")
OPTIONS = ("-proc:none", "-encoding", "UTF-8", "-g")
MAIN = "com.sun.tools.javac.Main"

# Should the compiler die, it takes the sandbox's shell along, so that nobody waits for it.
_START = 'mkfifo ask answer; { "$@"; kill -9 0; } &'
_ASK = "cat job/arguments >ask; cat answer"
_pools: dict[Path, Pool] = {}
_lock = threading.Lock()


class _CompilerDiedError(Exception):
    pass


class Javac:
    def __init__(self, environment: BuildEnvironment, warm: Path, jars: str) -> None:
        self._jars = jars
        archive = f"-XX:SharedArchiveFile={warm}/javac.jsa"
        self._jvm = (*COMPILER_JVM, archive, "-cp", str(warm / "launcher.jar"))

        @contextmanager
        def started() -> Iterator[Sandbox]:
            with environment.sandbox() as sandbox:
                sandbox.run("sh", "-c", _START, "sh", *self._jvm, "EvaluatorCompiler")
                yield sandbox

        with _lock:
            self._pool = _pools.setdefault(warm, Pool(started))

    def compile(self, sandbox: Sandbox, sources: Sequence[str], into: str) -> None:
        """Whatever the warm compiler can't settle, a fresh one does, under the run's own limits."""
        with suppress(LimitExceededError, SetupError, OSError, _CompilerDiedError):
            classes = self._warm({path: sandbox.read(path) or b"" for path in sources})
            sandbox.write({f"{into}/{name}": content for name, content in classes.items()})
            return
        compile_solution(
            sandbox, *self._jvm, MAIN, *OPTIONS, "-cp", self._jars, "-d", into, *sources
        )

    def _warm(self, sources: Mapping[str, bytes]) -> dict[str, bytes]:
        job = {f"job/{path}": content for path, content in sources.items()}
        arguments = "\n".join((*OPTIONS, "-cp", self._jars, "-d", "job/classes", *job))
        with self._pool.borrow() as sandbox:
            sandbox.run("rm", "-rf", "job")
            sandbox.write({**job, "job/arguments": arguments})
            code = sandbox.run("sh", "-c", _ASK).output
            if code not in ("0", "1"):
                raise _CompilerDiedError
            log = sandbox.text("job/log").replace("job/src/", "src/")
            classes = {
                n: sandbox.read(f"job/classes/{n}") or b"" for n in sandbox.files("job/classes")
            }
        if code == "1":
            raise CompileError(log)
        return classes
