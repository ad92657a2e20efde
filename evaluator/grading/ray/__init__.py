"""Test runs on a Ray cluster. Only `driver`, a process of its own, imports Ray."""

from importlib.util import find_spec

from evaluator.errors import SetupError
from evaluator.grading.jobs import TestBackend
from evaluator.grading.ray.backend import RayBackend
from evaluator.sandbox import SandboxChoice
from evaluator.toolchains import Progress

__all__ = ["connect"]


async def connect(
    address: str,
    sandbox: SandboxChoice = SandboxChoice.AUTO,
    progress: Progress | None = None,
    jobs: int | None = None,
) -> TestBackend:
    """`address` is the head's HOST:PORT, or `local` to start Ray on this machine."""
    if not find_spec("ray"):
        raise SetupError('--ray needs the extra `ray`: in the clone, run pip install ".[ray]".')
    backend = RayBackend(address, sandbox, progress or (lambda *_: None), jobs)
    try:
        await backend.start()
    except BaseException:
        await backend.close()
        raise
    return backend
