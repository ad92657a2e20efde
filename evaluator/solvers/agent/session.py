"""One attempt's sandbox, from the repo going in to the changes coming out."""

import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from evaluator.errors import BrokenExerciseError, SetupError
from evaluator.exercise import Exercise, Solution
from evaluator.grading.feedback import truncate_middle
from evaluator.limits import Limits
from evaluator.sandbox import LimitExceededError, Sandbox, SandboxChoice, SandboxSpec, StoppedError
from evaluator.solvers.agent.changes import Changes, read_changes
from evaluator.toolchains import ToolchainResolver
from evaluator.verdict import Status

# The solver keeps the time, since only it knows how much of it the provider lost.
LIMITS = Limits(seconds=float("inf"), memory_mb=4096, disk_mb=2048)
_PYTHON = Path(sys.executable).resolve()
_LAUNCHER = Path(__file__).with_name("launcher.py")
_TRANSCRIPT_CHARACTERS = 400_000


@dataclass(frozen=True)
class AgentSetup:
    exercise: Exercise
    files: Solution
    repo: Mapping[str, bytes]
    """The work tree and `.git`."""
    home: Mapping[str, str]
    texts: Mapping[str, str]
    """Variable -> the content of the file that it names."""
    prelude: str
    """Shell lines that let the agent run the project's tests."""
    script: str
    view: SandboxSpec
    socket: Path | None


@dataclass(frozen=True)
class AgentResult:
    changes: Changes
    transcript: str
    seconds: float
    code: int | None
    """None if the agent did not end by itself."""
    exceeded: Status | None


class Session:
    """`run` blocks its thread; others may read `seconds` and set `stop`."""

    def __init__(self, resolver: ToolchainResolver, setup: AgentSetup) -> None:
        self.stop = threading.Event()
        self._resolver, self._setup = resolver, setup
        self._sandbox: Sandbox | None = None

    @property
    def seconds(self) -> float:
        """Not counting the time spent waiting for a core that others held."""
        return self._sandbox.seconds if self._sandbox else 0.0

    def run(self) -> AgentResult:
        if self._resolver.backend().name == SandboxChoice.LANDLOCK:
            # No reference run would show that an agent failed for want of them.
            raise SetupError(
                "Agents need a /tmp and a loopback of their own, which the sandbox Landlock cannot "
                "give. Run them where bubblewrap works: see docs/sandbox.md."
            )
        setup, code, exceeded = self._setup, None, None
        with self._resolver.sandbox(setup.view, LIMITS, setup.exercise.name, self.stop) as sandbox:
            self._sandbox = sandbox
            named = {name: sandbox.output_path(f"{name.lower()}.txt") for name in setup.texts}
            launcher = sandbox.output_path("launcher.py")
            transcript = sandbox.output_path("transcript.txt")
            sandbox.write(setup.repo)
            sandbox.write({named[name]: text for name, text in setup.texts.items()})
            sandbox.write({f"{sandbox.root}/home/{p}": text for p, text in setup.home.items()})
            sandbox.write({launcher: _LAUNCHER.read_bytes()})
            script = "\n".join(filter(None, (setup.prelude, setup.script)))
            arguments = (setup.socket or "", transcript, script)
            made = _run_prelude(sandbox, setup.prelude)
            try:
                done = sandbox.run(_PYTHON, "-I", "-S", launcher, *arguments, env=named)
                code, output = done.code, done.output
            except LimitExceededError as error:
                exceeded, output = error.status, error.output
            except StoppedError:
                output = sandbox.text(transcript)
            seconds = sandbox.seconds
            given = {p: data for p, data in setup.repo.items() if not p.startswith(".git/")}
            changes = read_changes(sandbox, setup.exercise, setup.files, given, made)
        text = truncate_middle(output, _TRANSCRIPT_CHARACTERS).replace("\0", "")
        return AgentResult(changes, text, seconds, code, exceeded)


def _run_prelude(sandbox: Sandbox, lines: str) -> set[str]:
    """The files that are there before the agent starts, and so are no work of its own."""
    if not lines:
        return set()
    try:
        with suppress(StoppedError):  # The agent's own command is then stopped too.
            sandbox.run("sh", "-c", lines)
    except LimitExceededError as error:
        raise BrokenExerciseError(f"Setting it up for an agent ended in {error.status}.") from error
    return set(sandbox.files())
