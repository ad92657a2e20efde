"""A head and two workers from `ray start`, each with a cache of its own, and `--ray local`."""

import asyncio
import ctypes
import json
import os
import re
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
import uuid
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from evaluator.errors import InputError, SetupError
from evaluator.grading import Grader
from evaluator.grading.jobs import Job
from evaluator.grading.ray import connect, connection
from evaluator.limits import Limits
from evaluator.sandbox import SandboxChoice
from evaluator.sandbox.processes import descendants
from evaluator.spec import GradeOptions
from evaluator.verdict import Status
from tests.grading.test_busy_machine import EXERCISE as TIMED
from tests.grading.test_busy_machine import paused_from_outside
from tests.grading.test_busy_machine import solution as timed_solution
from tests.product import CLAMP, cli, cli_runs, eventually, free_address, started, starter

pytestmark = pytest.mark.ray

FRESH = GradeOptions(use_cache=False)
SAMPLES = 100
KEY = "sk-of-the-service"
CLONE_NEWNET = 0x40000000
# `ray start` learns its own address from the route to a public DNS server. The variable that
# stops that also forbids a second node, so only the processes that it starts are given it.
RAY_ON_LOOPBACK = """
import os, signal
signal.signal(signal.SIGINT, signal.SIG_IGN)  # As for `ray start --block &` in a script.
from ray._private import services
from ray.scripts.scripts import main
services.node_ip_address_from_perspective = lambda address=None: "127.0.0.1"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
main()
"""


@pytest.fixture(scope="module", autouse=True)
def only_loopback():
    """Ray is set to stay on loopback. Where we may, we also leave it nothing else."""
    libc = ctypes.CDLL(None)
    with Path("/proc/thread-self/ns/net").open() as usual:
        apart = shutil.which("ip") and libc.unshare(CLONE_NEWNET) == 0
        if apart:
            subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        yield
        if apart:
            assert libc.setns(usual.fileno(), CLONE_NEWNET) == 0


class Cluster:
    def __init__(self, folder):
        self.folder, self.address, self.token = folder, free_address(), secrets.token_hex(32)
        self.nodes = {}
        # See docs/operations.md: without it the head asks metadata hosts which cloud it is in.
        (folder / "ray_bootstrap_config.yaml").write_text("{}\n")

    def bring_up(self, workers=("first", "second")):
        if "head" not in self.nodes:
            port = self.address.partition(":")[2]
            temporary = f"--temp-dir={self.folder}"
            self.start("head", 0, "--head", f"--port={port}", "--include-dashboard=no", temporary)
            self.wait_for("head")
        # One after the other, or two nodes of one host pick the same socket names.
        for name in sorted(set(workers) - self.nodes.keys()):
            self.start(name, 1, f"--address={self.address}")
            self.wait_for(name)

    def start(self, name, cores, *flags, **variables):
        env = {
            "PATH": os.environ["PATH"],
            "HOME": str(self.folder),
            "EVALUATOR_CACHE": str(self.folder / name),
            "PYTHONUNBUFFERED": "1",
            "RAY_AUTH_MODE": "token",
            "RAY_AUTH_TOKEN": self.token,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",
            "RAY_raylet_start_wait_time_s": "90",
            "RAY_enable_worker_prestart": "0",
            # By default a head takes some 15 s to declare a killed node dead.
            "RAY_health_check_period_ms": "500",
            **variables,
        }
        command = [sys.executable, "-c", RAY_ON_LOOPBACK, "start", "--block", *flags]
        command += [f"--num-cpus={cores}", "--num-gpus=0", '--resources={"TPU": 0}']
        command += ["--node-ip-address=127.0.0.1", "--min-worker-port=0", "--max-worker-port=0"]
        command += ["--dashboard-agent-listen-port=0", f"--object-store-memory={100 << 20}"]
        with (self.folder / f"{name}.log").open("w") as log:
            self.nodes[name] = subprocess.Popen(
                command, env=env, cwd="/", stdout=log, stderr=log, start_new_session=True
            )

    def wait_for(self, name):
        log = self.folder / f"{name}.log"
        eventually(lambda: "--block" in log.read_text() or self.nodes[name].poll() is not None)
        if self.nodes[name].poll() is not None:
            del self.nodes[name]
            pytest.fail(log.read_text())

    def kill(self, *names):
        for node in map(self.nodes.pop, names):
            for pid in [node.pid, *descendants(node.pid)]:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            node.wait()


def about(pid, what):
    with suppress(OSError):
        return Path(f"/proc/{pid}/{what}").read_text(errors="replace")
    return ""


def running(ancestor, word):
    return [pid for pid in descendants(ancestor) if word in about(pid, "cmdline")]


@pytest.fixture(scope="module")
def machines(only_loopback):
    # A short path, for Ray's sockets; open, for sandboxes that run under another uid.
    with tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True) as folder:
        Path(folder).chmod(0o755)
        cluster = Cluster(Path(folder))
        yield cluster
        cluster.kill(*cluster.nodes)


@pytest.fixture
def cluster(machines, monkeypatch):
    machines.bring_up()
    monkeypatch.setenv("RAY_AUTH_TOKEN", machines.token)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return machines


@asynccontextmanager
async def connected(address):
    workers = await connect(address, SandboxChoice.AUTO, None, None)
    try:
        yield workers
    finally:
        await workers.close()


def solution(before=""):
    return {path: f"{before}\n{text}" for path, text in starter().reference.items()}


def sleeper(seconds):
    """A job that passes after a while, and a word on the command line of its sleep."""
    word = f"{seconds}.{uuid.uuid4().int % 10**12:012}"
    files = solution(f"import subprocess; subprocess.run(['sleep', '{word}'])")
    return Job(starter(), files, Limits()), word


async def until(condition):
    return await asyncio.to_thread(eventually, condition, 60)


async def test_verdicts_equal_the_local_ones(cluster):
    ranges = starter("python/page-ranges")
    work = [(each, files) for each in (starter(), ranges) for files in (each.stub, each.reference)]
    work += [(starter(), solution("def (")), (starter(), solution("import os; os._exit(0)"))]

    async def verdicts(grader):
        graded = await asyncio.gather(*(grader.grade(*each, FRESH) for each in work))
        versions = await grader.prepare([ranges])
        return [replace(verdict, seconds=0) for verdict in graded], versions

    async with connected(cluster.address) as workers:
        assert workers.slots == 2
        remote = await verdicts(Grader(backend=workers))
        ready = await asyncio.gather(*(workers.prepare(ranges, True) for _ in range(2)))
        ray = [pid for node in cluster.nodes.values() for pid in descendants(node.pid)]
        ray += running(os.getpid(), "ray.driver")
        assert not [pid for pid in ray if KEY in about(pid, "environ")]
    assert remote == await verdicts(Grader())
    assert {each.status for each in remote[0]} > {Status.PASSED, Status.FAILED}
    assert ready[0] == ready[1]
    for name in ("first", "second"):
        assert list((cluster.folder / name / "shelf").glob("pytest-*/.whole"))


async def test_a_cancelled_test_run_ends_and_a_killed_one_is_done_again(cluster):
    async with connected(cluster.address) as workers:
        job, word = sleeper(300)
        call = asyncio.create_task(workers.run(job))
        await until(lambda: running(os.getpid(), word))
        call.cancel()
        await until(lambda: not running(os.getpid(), word))

        job, word = sleeper(2)
        call = asyncio.create_task(workers.run(job))
        await until(lambda: running(os.getpid(), word))
        [pid] = [pid for pid in running(os.getpid(), "ray::") if running(pid, word)]
        os.kill(pid, signal.SIGKILL)
        assert [case.outcome for case in (await call).cases] == ["passed"] * 5


async def test_a_run_that_was_paused_on_a_worker_is_repeated(cluster):
    async with connected(cluster.address) as workers:
        grader = Grader(backend=workers)
        with paused_from_outside(times=1) as code:
            result = await grader.observe(TIMED, timed_solution(code), Limits())
    assert [case.outcome for case in result.cases] == ["passed"]


async def test_a_worker_with_another_build_is_refused(cluster, monkeypatch):
    monkeypatch.setattr(connection, "worker_version", lambda: "newer")
    async with connected(cluster.address) as workers:
        with pytest.raises(SetupError, match=r"has evaluator build \w+ and the service newer"):
            await workers.run(Job(starter(), starter().stub, Limits()))


async def test_a_wrong_token_is_named(cluster, monkeypatch):
    monkeypatch.setenv("RAY_AUTH_TOKEN", "wrong")
    with pytest.raises(SetupError, match="token is missing or wrong"):
        await connect(cluster.address, SandboxChoice.AUTO, None, None)


async def test_workers_with_another_toolchain_or_no_evaluator_give_no_result(
    cluster, tmp_path, caplog
):
    (tmp_path / "odd/pytest-1.0.dist-info").mkdir(parents=True)
    (tmp_path / "odd/pytest-1.0.dist-info/METADATA").write_text("Name: pytest\nVersion: 1.0\n")
    (tmp_path / "bare").mkdir()
    (tmp_path / "bare/sitecustomize.py").write_text("import sys; sys.modules['evaluator'] = None")
    warnings = {
        "odd": "is refused for python. It has pytest 1.0",
        "bare": "install the service's evaluator",
    }
    async with connected(cluster.address) as workers:
        usual = await workers.prepare(starter(), True)
        # With every slot taken, further tasks go to any node.
        job, word = sleeper(300)
        busy = [asyncio.create_task(workers.run(job)) for _ in range(2)]
        await until(lambda: len(running(os.getpid(), word)) == 2)
        try:
            for name, warning in warnings.items():
                path = str(tmp_path / name)
                cluster.start(name, 1, f"--address={cluster.address}", PYTHONPATH=path)
                async with asyncio.timeout(90):
                    while warning not in caplog.text:
                        assert await workers.prepare(starter(), True) == usual
                        await asyncio.sleep(0.2)
            assert not any(call.done() for call in busy)
        finally:
            for call in busy:
                call.cancel()
            cluster.kill(*warnings.keys() & cluster.nodes.keys())


def run_flags(address, samples):
    return f"run starter --exercise {CLAMP} --samples {samples} --no-cache --ray {address}".split()


def is_under_way(client):
    return any(run.summary.solved and run.summary.unfinished for run in client.list_runs())


def test_killing_a_worker_in_mid_run_loses_and_doubles_nothing(cluster, client):
    with started(*run_flags(cluster.address, SAMPLES), "--json") as process:
        eventually(lambda: is_under_way(client))
        cluster.kill("first")
        output, errors = process.communicate(timeout=120)
    assert process.returncode == 0, errors
    summary = json.loads(output)["runs"][0]["summary"]
    counts = [summary[name] for name in ("trials", "replies", "solved_first_attempt", "errors")]
    assert counts == [SAMPLES, SAMPLES, SAMPLES, 0]


async def test_a_dead_cluster_stops_a_run_resumably_and_a_service_outlives_it(cluster, client):
    async with connected(cluster.address) as workers:
        with started(*run_flags(cluster.address, SAMPLES), "--json") as process:
            await until(lambda: is_under_way(client))
            call = asyncio.create_task(workers.run(sleeper(300)[0]))
            cluster.kill(*cluster.nodes)
            with pytest.raises(SetupError, match=f"Ray cluster at {cluster.address}"):
                await asyncio.wait_for(call, 30)
            output, errors = process.communicate(timeout=60)
        await asyncio.to_thread(cluster.bring_up, ["first"])
        assert (await workers.run(Job(starter(), solution(), Limits()))).exit_code == 0
    [run] = json.loads(output)["runs"]
    assert (run["state"], run["stop_cause"], run["summary"]["unsolved"]) == ("failed", "setup", 0)
    assert f"Ray cluster at {cluster.address}" in run["error"]
    assert "Traceback" not in errors
    [run] = cli_runs("resume", run["id"])
    assert (run["summary"]["solved_first_attempt"], run["summary"]["replies"]) == (SAMPLES, SAMPLES)


def test_local_ray_gets_no_key_and_ends_with_its_service(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with started(*run_flags("local", 1000)) as process:
        eventually(lambda: running(process.pid, "run_pytest") or process.poll() is not None)
        [driver] = running(process.pid, "ray.driver")
        ray = [driver, *descendants(driver)]
        scratch = Path(re.search("(?:^|\0)HOME=([^\0]+)", about(driver, "environ"))[1])
        assert (scratch / "ray_bootstrap_config.yaml").exists()
        assert not [pid for pid in ray if KEY in about(pid, "environ")]
        assert "_raylet" not in about(process.pid, "maps")
    eventually(lambda: not scratch.exists() and not any(about(pid, "cmdline") for pid in ray), 60)


async def test_an_unreachable_cluster_is_named():
    address = free_address()
    with pytest.raises(SetupError, match=f"{address} cannot be reached"):
        await connect(address, SandboxChoice.AUTO, None, None)


@pytest.mark.parametrize("address", ["", "head", "head:x", ":1", "ray://head:1", "a..b:1", "[:1"])
async def test_an_address_that_is_none_is_refused(address):
    with pytest.raises(InputError, match="HOST:PORT"):
        await connect(address, SandboxChoice.AUTO, None, None)


def test_without_the_extra_only_the_flag_misses_ray(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['ray'] = None")
    env = {**os.environ, "PYTHONPATH": str(tmp_path)}
    assert cli("validate", "starter", "--exercise", CLAMP, env=env).returncode == 0
    done = cli("validate", "starter", "--ray", "local", env=env)
    assert done.returncode
    assert 'pip install ".[ray]"' in done.stderr
    assert "Traceback" not in done.stderr
