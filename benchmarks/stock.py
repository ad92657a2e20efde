"""Each language's stock test command, run on the host with no sandbox, in a new folder."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from evaluator.exercise import Exercise, Files
from evaluator.languages import RUNNERS
from evaluator.languages.cpp.catch2 import LIBRARY_FLAGS
from evaluator.languages.java.gradle import GRADLE, INIT_SCRIPT
from evaluator.toolchains import BuildEnvironment, ToolchainResolver

COMMANDS = {
    "cpp": "mkdir build && cd build && cmake -DEXERCISM_RUN_ALL_TESTS=1 .. && make",
    "go": "go test ./...",
    "java": 'gradle -I "$GRADLE_USER_HOME/launcher.gradle" test',
    "javascript": "npm run test",
    "python": f"'{sys.executable}' -m pytest",
    "rust": "cargo test -- --include-ignored",
}


class Stock:
    """Uses the same toolchains as the evaluator, with caches of its own in `folder`."""

    def __init__(self, resolver: ToolchainResolver, folder: Path) -> None:
        self._resolver, self._folder = resolver, folder
        (folder / "gradle").mkdir(parents=True, exist_ok=True)
        (folder / "gradle/launcher.gradle").write_text(INIT_SCRIPT)
        self._environments: dict[str, tuple[dict[str, str], BuildEnvironment]] = {}

    def prepare(self, exercise: Exercise) -> None:
        environment = BuildEnvironment(self._resolver)
        RUNNERS[exercise.runner](exercise, environment)
        path = [*map(str, environment.view.path), os.environ["PATH"]]
        if exercise.language == "java":
            path.append(str(self._resolver.packages(GRADLE) / "bin"))
        env = {
            **os.environ,
            "PATH": os.pathsep.join(path),
            "LANG": "C.UTF-8",
            "CMAKE_PREFIX_PATH": os.pathsep.join(
                str(mount.path) for mount in environment.view.mounts
            ),
            "LDFLAGS": LIBRARY_FLAGS,
            "GOCACHE": str(self._folder / "go"),
            "GRADLE_USER_HOME": str(self._folder / "gradle"),
            # Cargo builds one project at a time in a folder; the crates stay built in this one.
            "CARGO_TARGET_DIR": str(self._folder / "cargo" / exercise.digest[:12]),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        }
        # Reading extra certificates would cost every start of node a tenth of a second.
        env.pop("NODE_EXTRA_CA_CERTS", None)
        self._environments[exercise.digest] = env, environment

    def passes(self, exercise: Exercise, files: Files, seconds: float = 180) -> bool:
        return self._run(exercise, files, seconds, subprocess.DEVNULL)

    def output(self, exercise: Exercise, files: Files, seconds: float = 180) -> str:
        with tempfile.TemporaryFile(dir=self._folder) as log:
            self._run(exercise, files, seconds, log.fileno())
            log.seek(0)
            return log.read(1 << 16).decode(errors="replace")

    def _run(self, exercise: Exercise, files: Files, seconds: float, log: int) -> bool:
        env, environment = self._environments[exercise.digest]
        with tempfile.TemporaryDirectory(dir=self._folder) as parent:
            folder = Path(parent, exercise.name)
            for path, content in {
                **_supplied(exercise, environment),
                **_switched_on(exercise),
            }.items():
                _write(folder / path, content)
            for path, text in files.items():
                _write(folder / path, text.encode())
            for mount in environment.view.mounts:
                if exercise.language == "javascript" and (mount.path / "node_modules").is_dir():
                    (folder / "node_modules").symlink_to(mount.path / "node_modules")
            return _succeeds(COMMANDS[exercise.language], folder, env, seconds, log)

    def close(self) -> None:
        for env, _ in self._environments.values():
            if shutil.which("gradle", path=env["PATH"]):
                _succeeds("gradle --stop", self._folder, env, 60, subprocess.DEVNULL)
                return


@contextmanager
def stock_commands(resolver: ToolchainResolver) -> Iterator[Stock]:
    with tempfile.TemporaryDirectory(prefix="stock-") as folder:
        stock = Stock(resolver, Path(folder))
        try:
            yield stock
        finally:
            stock.close()


def _supplied(exercise: Exercise, environment: BuildEnvironment) -> dict[str, bytes]:
    """Catch2's files, for exercises that leave them to the runner."""
    if exercise.language != "cpp" or "test/catch.hpp" in exercise.support:
        return {}
    header = next(
        h for m in environment.view.mounts for h in m.path.glob("include/catch2/catch.hpp")
    )
    main = b'#define CATCH_CONFIG_MAIN\n#include "catch.hpp"\n'
    return {"test/catch.hpp": header.read_bytes(), "test/tests-main.cpp": main}


def _switched_on(exercise: Exercise) -> dict[str, bytes]:
    """As the stock procedure does it, which misses `xit(` and a bare `@Disabled`."""
    tests = {
        path: re.sub(rb"@Disabled\([^)]*\)", b"", content).replace(b"xtest(", b"test(")
        for path, content in exercise.tests.items()
    }
    return {**exercise.support, **tests}


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _succeeds(command: str, folder: Path, env: dict[str, str], seconds: float, log: int) -> bool:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(
        command, shell=True, cwd=folder, env=env, stdin=quiet, stdout=log, stderr=log,
        start_new_session=True,
    ) as process:  # fmt: skip
        try:
            # Without a time-out, `wait` blocks; with one it polls, which would add to the timing.
            timer = threading.Timer(seconds, _kill, [process.pid])
            timer.start()
            return process.wait() == 0
        finally:
            timer.cancel()


def _kill(group: int) -> None:
    with suppress(ProcessLookupError):
        os.killpg(group, signal.SIGKILL)
