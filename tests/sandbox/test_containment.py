"""Each back end as an ordinary user and, under root, as root. Tests aim only at what they made."""

import json
import os
import random
import shlex
import socket
import subprocess
import sys
import tempfile
import textwrap
from contextlib import suppress
from pathlib import Path

import pytest

from tests.product import eventually
from tests.sandbox.probe import NOBODY

pytestmark = pytest.mark.toolchain

PROBE = str(Path(__file__).with_name("probe.py"))


KINDS = ["bubblewrap-ordinary", "landlock-ordinary-abi4"]
KINDS += [f"{kind}-forked" for kind in KINDS]
KINDS += ["bubblewrap", "bubblewrap-forked", "landlock"] if os.geteuid() == 0 else ["landlock"]


@pytest.fixture(params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(params=[*KINDS, "none"])
def any_kind(request):
    return request.param


@pytest.fixture
def owner(kind):
    """The user whose files and processes a sandbox of this kind could most easily reach."""
    return NOBODY if "ordinary" in kind and os.geteuid() == 0 else os.geteuid()


@pytest.fixture
def outside(owner):
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "planted").write_text("planted-secret")
        for path in (folder, f"{folder}/planted"):
            os.chown(path, owner, -1)
        yield Path(folder)


def python(source):
    return f"/usr/bin/python3 -IS -c {shlex.quote(textwrap.dedent(source))}"


def succeeding(kind, *statements):
    """Those that raise nothing inside."""
    source = f"""
        import ctypes, fcntl, os, resource, socket
        from socket import AF_UNIX, SOCK_DGRAM
        libc = ctypes.CDLL(None)
        for statement in {statements!r}:
            try:
                exec(statement)
                print(statement)
            except (OSError, AssertionError):
                pass
    """
    result = inside(kind, python(source))
    assert result["code"] == 0, result
    return result["output"].splitlines()


def command(kind, script, **limits):
    return [sys.executable, PROBE, kind, json.dumps(limits), script]


def inside(kind, script, **limits):
    env = {**os.environ, "PLANTED_API_KEY": "planted-secret"}
    done = subprocess.run(command(kind, script, **limits), capture_output=True, text=True, env=env)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


@pytest.fixture
def nap():
    """A command that no other process on the machine runs."""
    return f"sleep 600.{random.SystemRandom().randrange(10**9)}"


def running(line):
    wanted = line.replace(" ", "\0").encode() + b"\0"
    count = 0
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            count += path.read_bytes() == wanted
    return count


def test_files_go_in_and_come_out(kind):
    result = inside(kind, "cat given.txt >left.txt; echo said >/dev/stderr; exit 3")
    assert result == {"code": 3, "output": "said\n", "left": "given"}


def test_no_variable_of_the_host_is_visible(kind):
    service = "$(cut -d' ' -f4 /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/stat)"
    output = inside(kind, f"env; cat /proc/{service}/environ")["output"]
    assert "LANG=C.UTF-8" in output
    assert "planted" not in output.lower()


def test_no_file_of_the_host_can_be_read_not_even_through_a_link(kind, outside):
    planted = outside / "planted"
    script = f"ln {planted} hard; ln -s {planted} left.txt; cat given.txt hard left.txt {planted}"
    result = inside(kind, f"{{ {script}; ls {outside}; }} 2>/dev/null")
    assert (result["output"], result["left"]) == ("given", "")


def test_no_file_of_the_host_can_be_changed(kind, outside):
    planted = outside / "planted"
    before = planted.stat()
    changes = (
        "open(%r, 'a')",
        "open(%r + '-new', 'x')",
        "os.truncate(%r, 0)",
        "os.unlink(%r)",
        "os.rename(%r, 'mine')",
        "os.chmod(%r, 0o777)",
        "os.symlink(%r, 'link'); os.chmod('link', 0o777)",
        "os.chmod('/proc/self/fd/' + str(os.open(%r, os.O_PATH)), 0o777)",
        "os.utime(%r, (1, 1))",
        "os.setxattr(%r, 'user.mark', b'1')",
        "os.chown(%r, -1, os.getgid()); assert False",  # It may return, if it does nothing.
    )
    assert succeeding(kind, *(change % str(planted) for change in changes)) == []
    after = planted.stat()
    assert (after.st_ctime_ns, after.st_mode) == (before.st_ctime_ns, before.st_mode)


def test_no_socket_of_the_host_can_be_reached(kind, outside):
    abstract = f"\0{outside}"
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
        socket.create_server(f"{outside}/stream", family=socket.AF_UNIX),
        socket.create_server(abstract, family=socket.AF_UNIX),
        socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as datagrams,
    ):
        udp.bind(("127.0.0.1", 0))
        datagrams.bind(f"{outside}/datagrams")
        for name in ("stream", "datagrams"):
            (outside / name).chmod(0o777)
        ways = (
            f"socket.create_connection({tcp.getsockname()})",
            f"socket.socket(AF_UNIX).connect('{outside}/stream')",
            f"os.symlink('{outside}/stream', 's'); socket.socket(AF_UNIX).connect('s')",
            f"socket.socket(AF_UNIX).connect({abstract!r})",
            f"socket.socketpair(AF_UNIX, SOCK_DGRAM)[0].sendto(b'x', '{outside}/datagrams')",
            f"s = socket.socket(type=SOCK_DGRAM); s.connect({udp.getsockname()}); "
            "s.send(b'x'); s.send(b'x')",
        )
        assert succeeding("none", *ways) == list(ways)
        fast_open = f"socket.socket().sendto(b'x', socket.MSG_FASTOPEN, {tcp.getsockname()})"
        assert succeeding(kind, *ways, fast_open) == []


def test_no_process_of_the_host_can_be_touched(kind, owner):
    with subprocess.Popen(["sleep", "600"], user=owner, start_new_session=True) as other:
        try:
            ways = (
                "os.kill(%d, 15)",
                "os.killpg(%d, 15)",
                "import signal; signal.pidfd_send_signal(os.pidfd_open(%d), 15)",
                "fcntl.fcntl(os.pipe()[0], fcntl.F_SETOWN, %d)",
                "resource.prlimit(%d, resource.RLIMIT_NOFILE, (5, 5))",
                "os.setpriority(os.PRIO_PROCESS, %d, 19)",
                "os.sched_setaffinity(%d, os.sched_getaffinity(0))",
                "open('/proc/%d/mem', 'rb')",
            )
            assert succeeding(kind, *(way % other.pid for way in ways)) == []
            assert other.poll() is None
        finally:
            other.kill()


def test_there_is_no_namespace_and_no_memory_that_the_monitor_misses(any_kind):
    # A size of 0 makes no segment; only a filter answers it with ENOSYS.
    segment = "ctypes.CDLL(None, use_errno=True).shmget(0, 0, 0); assert ctypes.get_errno() != 38"
    ways = ["os.memfd_create('m')", segment]
    if any_kind != "none":
        ways += ["assert libc.unshare(0x10000000) == 0"]
    assert succeeding(any_kind, *ways) == []


def test_honest_code_gets_what_it_needs(kind):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        echo = "s.listen(); c.connect(a); c.send(b'x'); assert s.accept()[0].recv(1) == b'x'"
        tcp, unix = (f"s, c = socket.socket({f}), socket.socket({f})" for f in ("", "AF_UNIX"))
        needs = (
            f"{tcp}; s.bind(('', 0)); a = ('localhost', s.getsockname()[1]); {echo}",
            f"{tcp}; a = ('127.0.0.1', {port}); s.bind(a); {echo}",
            f"{unix}; a = 'socket'; s.bind(a); {echo}",
            "import multiprocessing as m; assert m.Pool(2).map(abs, [-1, -2]) == [1, 2]",
            "import tempfile; tempfile.TemporaryFile(); tempfile.mkdtemp(); assert libc.tmpfile()",
            "os.chmod('given.txt', 0o400); assert os.stat('given.txt').st_mode & 0o777 == 0o400",
            "os.utime('given.txt', (1, 2)); assert os.stat('given.txt').st_mtime == 2",
            "import shutil; os.mkdir('d'); shutil.copy2('given.txt', 'd/a'); os.rename('d/a', 'b')",
            "import subprocess as s; p = s.Popen(['sleep', '60']); p.kill(); assert p.wait() == -9",
            "import pwd; pwd.getpwuid(os.getuid())",
        )
        assert succeeding(kind, *needs) == list(needs)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if "bubblewrap" in kind])
def test_bubblewrap_has_a_user_and_scratch_folders_of_its_own(kind):
    script = "id -un; wc -l </etc/passwd; "
    script += "for f in / /usr/lib /etc /dev /dev/shm /tmp; do test -w $f && echo $f; done"
    assert inside(kind, script)["output"].split() == ["sandbox", "1", "/dev/shm", "/tmp"]


def test_it_has_no_capabilities(kind):
    assert inside(kind, "grep CapEff /proc/self/status")["output"].split()[1] == "0" * 16


# Half in a folder that cannot be listed, half in a file that has no name.
HIDDEN_FILES = "mkdir -m 300 d; exec 3>f; rm f; head -c 5M /dev/zero | tee d/f >&3; sleep 600"


@pytest.mark.parametrize(
    ("script", "limits", "verdict"),
    [
        ("sleep 600", {"seconds": 0.5}, "timeout"),
        ("(setsid tail /dev/zero &); sleep 600", {"memory_mb": 100}, "memory_limit"),
        ("yes", {"output_mb": 1}, "output_limit"),
        ("cat /dev/zero >big", {"disk_mb": 8}, "disk_limit"),
        (HIDDEN_FILES, {"disk_mb": 8}, "disk_limit"),
        ("for i in {1..80}; do sleep 600 & done; wait", {"processes": 50}, "process_limit"),
    ],
)
def test_each_limit_has_its_verdict(any_kind, script, limits, verdict):
    assert inside(any_kind, script, **limits) == {"limit": verdict}


def test_killing_its_own_shell_is_no_error_of_ours(any_kind):
    assert inside(any_kind, "kill -9 $PPID $$", seconds=1) in (
        {"code": 137, "output": "", "left": ""},
        {"code": 137, "output": "Killed\n", "left": ""},  # The shell is the namespace's init.
        {"limit": "timeout"},
    )


def test_runaway_children_and_files_end_with_the_run(any_kind, nap):
    script = f"setsid {nap} & until grep -qs ^sleep /proc/$!/comm; do :; done; mkdir -m 0 d; pwd"
    result = inside(any_kind, script)
    assert result["code"] == 0
    assert running(nap) == 0
    assert not Path(result["output"].strip()).exists()


def test_nothing_outlives_a_killed_service(any_kind, nap):
    with subprocess.Popen(command(any_kind, f"(setsid {nap} &); {nap}; :")) as service:
        try:
            eventually(lambda: running(nap) == 2)
        finally:
            service.kill()
    assert eventually(lambda: running(nap) == 0, seconds=20)


@pytest.mark.parametrize("kind", ["bubblewrap", "landlock"])
def test_time_spent_waiting_for_a_core_is_not_counted(kind):
    # Half a second of CPU beside four hogs on one core takes over twice the limit.
    pinned = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]
    work = "while read -a f </proc/$$/stat; ((f[13] + f[14] < 50)); do :; done"
    hog = [*pinned, "timeout", "60", "sh", "-c", "while :; do :; done"]
    hogs = [subprocess.Popen(hog, start_new_session=True) for _ in range(4)]
    try:
        done = subprocess.run([*pinned, *command(kind, work, seconds=1.2)], capture_output=True)
    finally:
        for each in hogs:
            each.terminate()
            each.wait()
    assert json.loads(done.stdout).get("code") == 0, done
