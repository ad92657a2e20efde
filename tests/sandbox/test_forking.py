"""A command that runs in a fork of the warm interpreter, with no `exec` to clean up after it."""

import gc
import json
import os
import shutil
import signal
import tempfile
import uuid
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import pytest

from evaluator.errors import SetupError
from evaluator.limits import Limits
from evaluator.sandbox import Mount, Sandbox, SandboxChoice, SandboxSpec, WarmPython, forking
from evaluator.sandbox.processes import descendants
from evaluator.toolchains import ToolchainResolver
from tests.product import eventually

PYTHON = "/usr/bin/python3"
STATE = """
import json, os, resource, signal, sys
signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job hands it down ignored.
status = dict(line.split(":\\t", 1) for line in open("/proc/self/status").read().splitlines())
keys = "CapInh CapPrm CapEff CapBnd CapAmb NoNewPrivs Seccomp Umask Groups SigIgn SigBlk SigCgt"
root = os.path.dirname(os.environ["HOME"])
mounts = {row[4]: row[5] for row in map(str.split, open("/proc/self/mountinfo"))}
print(json.dumps({
    **{key: status[key] for key in keys.split()},
    "descriptors": os.listdir("/proc/self/fd"),
    "user": os.getresuid(),
    "writable": sorted(path for path, how in mounts.items() if how.startswith("rw")),
    "limits": [resource.getrlimit(n) for n in range(16) if n != resource.RLIMIT_NPROC],
    "first to go": open("/proc/self/oom_score_adj").read(),
    "env": {k: v for k, v in sorted(os.environ.items()) if k != "OLDPWD"},
    "python": [sys.argv, sys.path, str(sys.flags), sys.stdin.read(), os.getcwd(), __name__],
    "modules": [name in sys.modules for name in ("ctypes", "struct", "_socket")],
}).replace(root, "ROOT"))
"""


@pytest.fixture(scope="module", params=[SandboxChoice.BUBBLEWRAP, SandboxChoice.LANDLOCK])
def backend(request):
    return ToolchainResolver(request.param).backend()


@pytest.fixture
def spec():
    """Its library lies in /tmp, which each sandbox has anew."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name, "library")
        folder.mkdir()
        folder.parent.chmod(0o755)
        (folder / "ours.py").write_text("import os\nIMPORTED_BY, seen = os.getpid(), []")
        warm = WarmPython(PYTHON, folder, ("ours", "random"), label=uuid.uuid4().hex)
        yield SandboxSpec((Mount(folder),), warm=warm)


def python(sandbox, code):
    return sandbox.run(PYTHON, "-S", "-c", code, "argument")


def once(backend, spec, code):
    with Sandbox(backend, spec, Limits()) as sandbox:
        assert sandbox.forked == bool(spec.warm)
        return python(sandbox, code)


def server_processes(spec):
    found = []
    for pid in descendants(os.getpid()):
        with suppress(OSError):
            found += [pid] * (spec.warm.label in Path(f"/proc/{pid}/cmdline").read_text())
    return found


def test_it_is_in_the_state_of_a_new_interpreter_in_a_new_sandbox(backend, spec):
    forked, new = (once(backend, each, STATE) for each in (spec, replace(spec, warm=None)))
    assert json.loads(forked.output) == json.loads(new.output)


@pytest.mark.parametrize(
    "code",
    [
        "raise SystemExit(3)",
        "import os; os.kill(os.getpid(), 9)",
        "import atexit, threading; atexit.register(print, 2); threading.Timer(0.1, print).start()",
        "import os; os.execvp('sh', ['sh', '-c', 'ls /proc/self/fd'])",
    ],
)
def test_it_ends_as_a_new_interpreter_would(backend, spec, code):
    assert once(backend, spec, code) == once(backend, replace(spec, warm=None), code)


def test_nothing_passes_from_one_sandbox_to_the_next(backend, spec):
    code = """
import os, ours, random
print(ours.IMPORTED_BY != os.getpid(), ours.seen, os.listdir(), random.random())
ours.seen.append(1); open("left", "w")
"""
    first, second = (once(backend, spec, code).output.rsplit(maxsplit=1) for _ in "ab")
    assert first[0] == second[0] == "True [] []"
    assert first[1] != second[1]


def test_two_at_once_cannot_reach_each_other(backend, spec):
    serve = """
import os, socket, time
server = socket.create_server(("127.0.0.1", 0)); open("/dev/shm/mine", "x+").close() if {} else 0
if child := os.fork():
    print(child, server.getsockname()[1], os.getcwd())
else:
    time.sleep(60)
""".format(backend.name == "bubblewrap")
    with Sandbox(backend, spec, Limits()) as first:
        first.write({"secret": "planted"})
        pid, port, folder = python(first, serve).output.split()
        for way in (
            f"open('{folder}/secret')",
            "open('/dev/shm/mine')",
            f"open('/proc/{pid}/mem', 'rb')",
            f"import os; os.kill({pid}, 0)",
            f"import socket; socket.create_connection(('127.0.0.1', {port}))",
            f"open('{spec.warm.folder}/ours.py', 'a')",
            f"open('{spec.warm.folder.parent}/new', 'w')",
        ):
            assert "Error" in once(backend, spec, way).output, way


def test_a_library_that_is_made_anew_gets_a_new_server(backend, spec):
    once(backend, spec, "")
    folder = spec.warm.folder
    shutil.copytree(folder.rename(folder.with_name("old")), folder)
    (folder / "ours.py").write_text("NEW = 1")
    assert once(backend, spec, "import ours; print(ours.NEW)").output == "1\n"


def test_a_server_that_is_killed_is_replaced_and_one_that_is_dropped_ends(backend, spec):
    once(backend, spec, "")
    for pid in server_processes(spec):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    eventually(lambda: not server_processes(spec))
    assert once(backend, spec, "print(1)").output == "1\n"
    forking._servers.clear()
    eventually(lambda: gc.collect() is None or not server_processes(spec), 20)


def test_a_run_that_dies_with_its_server_is_our_error(spec):
    backend = ToolchainResolver(SandboxChoice.BUBBLEWRAP).backend()
    with Sandbox(backend, spec, Limits()) as sandbox:
        os.kill(server_processes(spec)[1], signal.SIGKILL)
        with pytest.raises(SetupError, match="killed from outside"):
            python(sandbox, "import time; time.sleep(60)")


def test_where_forking_fails_a_sandbox_is_started_anew(backend, spec, monkeypatch):
    monkeypatch.setattr("evaluator.sandbox.sandbox._cannot_fork", {})
    broken = replace(spec, warm=replace(spec.warm, modules=("no_such_module",)))
    with Sandbox(backend, broken, Limits()) as sandbox:
        assert (sandbox.forked, python(sandbox, "print(1)").output) == (False, "1\n")
