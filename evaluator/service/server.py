"""Puts the service together, and takes it down in the order that loses nothing."""

import asyncio
import gc
import warnings
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import grpc
from evaluator_client.v1 import service_pb2, service_pb2_grpc
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from evaluator import folders, pruning
from evaluator.config import Config
from evaluator.errors import SetupError
from evaluator.grading import Grader
from evaluator.runs.context import ServiceContext
from evaluator.runs.progress import post_notice
from evaluator.runs.scheduler import Scheduler
from evaluator.runs.suite_cache import SuiteCache
from evaluator.sandbox import SandboxChoice
from evaluator.service.access import AccessPolicy, permissive
from evaluator.service.exercise_servicer import ExerciseServicer
from evaluator.service.interceptor import AuthAndLimitInterceptor
from evaluator.service.listener import ListenConfig
from evaluator.service.results_servicer import ResultsServicer
from evaluator.service.run_servicer import RunServicer
from evaluator.service.upload_servicer import UploadServicer
from evaluator.spec import Pace
from evaluator.spec.options import check
from evaluator.store import Store
from evaluator.threads import in_thread
from evaluator.toolchains import ToolchainResolver

SERVICE_NAME: str = service_pb2.DESCRIPTOR.services_by_name["EvaluatorService"].full_name

_OPTIONS = (
    # Otherwise two servers bind one port in silence.
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", 4 << 20),
    # Past these three, gRPC cancels calls that wait to be read, with no reason given and none
    # logged. The interceptor has limits of its own, and names them.
    ("grpc.server.max_pending_requests", 2**31 - 1),
    ("grpc.server.max_pending_requests_hard_limit", 2**31 - 1),
    ("grpc.server_max_unrequested_time_in_server", 3600),
    ("grpc.keepalive_time_ms", 60_000),
    ("grpc.keepalive_permit_without_calls", 1),
    ("grpc.http2.max_pings_without_data", 0),
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
)
_ADOPT_SECONDS = 2
_TRIM_SECONDS = 30


@dataclass(frozen=True)
class ServerOptions:
    home: Path = field(default_factory=folders.home)
    jobs: int | None = None
    sandbox: SandboxChoice = SandboxChoice.AUTO
    ray: str | None = None
    """The address of a Ray cluster that runs the tests, or `local`."""
    config: Config = field(default_factory=permissive)
    """What callers may use."""
    adopts_runs: bool = False
    """A server: it goes on with the runs of servers that died, and the next goes on with its."""
    grace: float = 0
    """How long model calls in flight may take to land when the service stops."""


class Servicer(RunServicer, ResultsServicer, ExerciseServicer, UploadServicer):
    def __init__(
        self, services: ServiceContext, scheduler: Scheduler, access: AccessPolicy
    ) -> None:
        self.access = access
        self.services = services
        self.scheduler = scheduler
        self.suite_cache = SuiteCache()


@asynccontextmanager
async def run_server(listener: ListenConfig, options: ServerOptions) -> AsyncIterator[int]:
    """Serves at the listener's address until the block ends. Gives the port."""
    check(Pace(jobs=options.jobs))
    # Loading a large suite makes many objects and no garbage, and a third of it was collecting.
    gc.set_threshold(50_000, 20, 20)
    warnings.simplefilter("ignore", SyntaxWarning)  # We compile exercises' tests.
    pruning.limit_bytes()  # A slip in the variable should stop the server, not its trimming.
    # These threads mostly wait for git and the disk; the default of cores + 4 would queue them.
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(64))
    options = replace(options, sandbox=await asyncio.to_thread(_settled_sandbox, options))
    access = AccessPolicy(options.config, options.sandbox)
    await asyncio.to_thread(access.check_config)
    server = grpc.aio.server(options=_OPTIONS, interceptors=[AuthAndLimitInterceptor(listener)])
    port = listener.bind(server)
    async with AsyncExitStack() as stack:
        store = Store(options.home)
        stack.callback(store.close)
        grader = await _grader(options)
        stack.push_async_callback(grader.close)
        services = ServiceContext(store, grader, options.sandbox)
        scheduler = Scheduler(services, options.adopts_runs, access.check_running)
        stack.push_async_callback(server.stop, 1)
        stack.push_async_callback(scheduler.close, options.grace)
        health_service = await _register(server, Servicer(services, scheduler, access))
        stack.push_async_callback(health_service.enter_graceful_shutdown)
        if options.adopts_runs:
            # Before the first call, so that a watcher who comes back finds its run at work.
            await scheduler.adopt()
            stack.callback(asyncio.create_task(_keep_adopting(scheduler)).cancel)
        stack.callback(asyncio.create_task(_keep_trimming()).cancel)
        await server.start()
        yield port


def _settled_sandbox(options: ServerOptions) -> SandboxChoice:
    """Where it decides what callers may do, `auto` is settled before the first call."""
    if options.sandbox is not SandboxChoice.AUTO:
        return options.sandbox
    if options.ray not in (None, "local"):
        # Workers that each chose their own would mix two sandboxes in one score.
        return SandboxChoice.BUBBLEWRAP
    if options.config.server.allow_landlock_uploads:
        return SandboxChoice.AUTO
    try:
        return SandboxChoice(ToolchainResolver().backend().name)
    except SetupError:
        # It can still show its runs, and the first call that grades is told the cause.
        return SandboxChoice.BUBBLEWRAP


async def _grader(options: ServerOptions) -> Grader:
    if options.ray is None:
        return Grader(jobs=options.jobs, sandbox=options.sandbox, progress=post_notice)
    from evaluator.grading import ray

    backend = await ray.connect(options.ray, options.sandbox, post_notice, options.jobs)
    return Grader(sandbox=options.sandbox, backend=backend)


async def _register(server: grpc.aio.Server, servicer: Any) -> Any:
    service_pb2_grpc.add_EvaluatorServiceServicer_to_server(servicer, server)
    health_service = health.aio.HealthServicer()  # type: ignore[attr-defined, unused-ignore]
    health_pb2_grpc.add_HealthServicer_to_server(health_service, server)
    await health_service.set(SERVICE_NAME, health_pb2.HealthCheckResponse.SERVING)
    names = [SERVICE_NAME, health.SERVICE_NAME, reflection.SERVICE_NAME]
    reflection.enable_server_reflection(names, server)
    return health_service


async def _keep_trimming() -> None:
    while True:
        # A short command should not spend its time measuring the cache.
        await asyncio.sleep(_TRIM_SECONDS)
        await in_thread(pruning.trim_if_due)


async def _keep_adopting(scheduler: Scheduler) -> None:
    while True:
        await asyncio.sleep(_ADOPT_SECONDS)
        await asyncio.shield(scheduler.adopt())
