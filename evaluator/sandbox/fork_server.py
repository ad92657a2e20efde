"""A Python that has imported what test runs need, and forks a sandbox for each.

Arguments: a socket to the service, the folder of the modules, their names, and the source of
`supervisor.py`. A request holds a sandbox's limits and descriptors. Commands, files and keys go
to that sandbox's own shell, so this process never holds any, and it runs no code but ours.

The shell forks too. It runs a command for this same interpreter in that fork, and executes any
other.
"""

# It imports no more than it must, and in this order.
# ruff: noqa: E402, PTH112, PTH123, PTH208, SIM105

import sys

sys.path[0] = sys.argv[2]
for _name in sys.argv[3].split():
    __import__(_name)
_PRELOADED = set(sys.modules)

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import gc
import marshal
import os
import resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CLONE = {"x86_64": 56, "aarch64": 220}[os.uname().machine]
# Mounts, cgroups, host name, IPC, processes and network.
_NAMESPACES, _NEW_USER = 0x6E020000, 0x10000000
_NOSUID, _NODEV, _NOEXEC, _BIND, _RECURSIVE = 2, 4, 8, 0x1000, 0x4000
_SET_DUMPABLE, _CAPBSET_DROP = 4, 24
_SET_INTERFACE_FLAGS, _LOOPBACK_UP = 0x8914, b"lo".ljust(16, b"\0") + b"\x49".ljust(24, b"\0")
_MOST_DESCRIPTORS = 1 << 30

_supervisor: "dict[str, Any]" = {"__name__": "supervisor"}
exec(sys.argv[4], _supervisor)
_call = _supervisor["call"]
for _name in ("mount", "ioctl", "prctl", "capset", "syscall"):
    getattr(_supervisor["_libc"], _name)  # It is looked up once, not in each fork.
del os.environ["LD_BIND_NOW"]


def _serve(service: _socket.socket) -> "tuple[dict[str, Any], list[int]]":
    """Returns in each new child."""
    _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)
    clone = ctypes.PyDLL(None, use_errno=True).syscall
    service.send(b".")
    while True:
        message, ancillary, _, _ = service.recvmsg(1 << 16, _socket.CMSG_SPACE(64))
        if not message:
            os._exit(0)
        request, descriptors = marshal.loads(message), list(memoryview(ancillary[0][2]).cast("i"))
        if "supervise" in request:
            child = os.fork()
        else:
            # One call makes the process and its namespaces. Its own forks are ordinary ones.
            flags = _NAMESPACES | _signal.SIGCHLD | (0 if request["uid"] else _NEW_USER)
            child = clone(*map(ctypes.c_long, (_CLONE, flags, 0, 0, 0, 0)))
        if child == 0:
            service.close()
            return request, descriptors
        if child < 0:
            os.write(descriptors[1], f"clone: {os.strerror(ctypes.get_errno())}".encode())
        for each in descriptors:
            os.close(each)


def _greet(*descriptors: int) -> None:
    """Tells the service of this process, and hands it these."""
    sent = (os.pidfd_open(os.getpid()), *descriptors)
    rights = b"".join(each.to_bytes(4, sys.byteorder) for each in sent)
    control = _socket.socket(fileno=0)
    control.sendmsg([b"%10d" % os.getpid()], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, rights)])
    control.detach()
    for each in sent:
        os.close(each)


def _write(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY)
    os.write(descriptor, text.encode())
    os.close(descriptor)


def _mount(kind: str, target: str, flags: int, options: str = "") -> None:
    _call("mount", kind.encode(), os.fsencode(target), kind.encode(), flags, options.encode())


def _isolate(request: "dict[str, Any]", user: int, group: int) -> None:
    """Gives the new namespaces all that bubblewrap would, and then gives up every privilege."""
    if not request["uid"]:
        _write("/proc/self/setgroups", "deny")
        _write("/proc/self/uid_map", f"{user} {user} 1")
        _write("/proc/self/gid_map", f"{group} {group} 1")
    scratch = request["scratch"]
    shown = {f"{scratch}/{name}" for name in os.listdir(scratch)}
    covered = {path: os.open(path, os.O_PATH) for path in shown}
    for target, size in request["tmpfs"].items():
        _mount("tmpfs", target, _NOSUID | _NODEV, f"mode=1777,size={size}")
    for path, handle in covered.items():
        source = f"/proc/self/fd/{handle}"
        (os.mkdir if os.path.isdir(source) else os.mknod)(path)
        _call("mount", source.encode(), os.fsencode(path), None, _BIND | _RECURSIVE, None)
    _mount("devpts", "/dev/pts", _NOSUID | _NOEXEC, "newinstance,ptmxmode=0666,mode=620")
    _mount("proc", "/proc", _NOSUID | _NODEV | _NOEXEC)
    network = _socket.socket(_socket.AF_INET, _socket.SOCK_DGRAM)
    _call(
        "ioctl", network.fileno(), _SET_INTERFACE_FLAGS, ctypes.create_string_buffer(_LOOPBACK_UP)
    )
    network.close()
    os.chdir(scratch)
    for capability in range(_LAST_CAPABILITY + 1):
        _call("prctl", _CAPBSET_DROP, capability, 0, 0, 0)
    if uid := request["uid"]:
        os.setgroups([])
        os.setresgid(uid, uid, uid)
        os.setresuid(uid, uid, uid)
    _supervisor["drop_privileges"]()
    _supervisor["load_filter"](request["filter"], 0)
    _call("prctl", _SET_DUMPABLE, 1, 0, 0, 0)
    _greet(*(os.open(path, os.O_RDONLY | os.O_DIRECTORY) for path in (scratch, "/proc")))


def _enter(request: "dict[str, Any]", descriptors: "list[int]") -> None:
    """Returns in the shell, which is confined and has no descriptors but its two."""
    control, output, *others = descriptors
    for stream, source in enumerate((control, output, output)):
        os.dup2(source, stream)
    os.close(control)
    os.close(output)
    os.setsid()
    os.umask(0o022)
    _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    for name, value in request["env"].items():
        os.environ[name] = value
    if "supervise" in request:
        _greet()
        _supervisor["supervise"](others[0], *request["supervise"], others[1] if others[1:] else -1)
    else:
        _isolate(request, _USER, _GROUP)
    os.closerange(3, _MOST_DESCRIPTORS)


def _receive() -> "Any":
    """The next message of the service's."""
    data, size = b"", 4
    while len(data) < size:
        if not (chunk := os.read(0, size - len(data))):
            os._exit(0)
        data += chunk
        size = 4 + int.from_bytes(data[:4], "big") if len(data) >= 4 else 4
    return marshal.loads(data[4:])


def _shell() -> "tuple[str, list[str], dict[str, str]]":
    """Returns in each command's process."""
    for kind, most in {resource.RLIMIT_CORE: 0, **_receive()}.items():
        hard = resource.getrlimit(kind)[1]
        resource.setrlimit(kind, (most if hard < 0 else min(most, hard),) * 2)
    os.write(0, b"\n")
    while True:
        command: tuple[str, list[str], dict[str, str]] = _receive()
        if not (child := os.fork()):
            return command
        while (ended := os.wait())[0] != child:
            pass
        if (code := os.waitstatus_to_exitcode(ended[1])) < 0:
            if -code not in (_signal.SIGINT, _signal.SIGPIPE):
                os.write(2, f"{_signal.strsignal(-code)}\n".encode())
            code = 128 - code
        os.write(0, b"%d\n" % code)


def _prepare(folder: str, words: "list[str]", env: "dict[str, str]") -> "tuple[Any, Any]":
    """The code of a command that runs in this interpreter, and its globals."""
    os.close(0)
    os.set_inheritable(os.open(os.devnull, os.O_RDONLY), True)
    try:
        _write("/proc/self/oom_score_adj", "1000")
    except PermissionError:
        pass  # Under Landlock.
    os.chdir(folder)
    os.environ["PWD"] = folder
    if env or words[:2] != [_PYTHON, "-S"] or words[2] not in ("-c", *_SCRIPTS):
        _execute(words, env)
    _signal.signal(_signal.SIGINT, _signal.default_int_handler)
    main = sys.modules["__main__"] = type(sys)("__main__")
    vars(main)["__builtins__"] = sys.modules["builtins"]
    sys.orig_argv = words
    if words[2] == "-c":
        sys.path[0], sys.argv[:] = "", ["-c", *words[4:]]
        return compile(words[3], "<string>", "exec"), vars(main)
    sys.argv[:], main.__file__ = words[2:], words[2]
    return _SCRIPTS[words[2]], vars(main)


def _execute(words: "list[str]", env: "dict[str, str]") -> None:
    os.environ.update(env)
    for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
        _signal.signal(number, _signal.SIG_DFL)
    # The shell finds the program, and has the words and codes for a failure.
    os.execv("/bin/sh", ["/bin/sh", "-c", 'exec "$@"', "/bin/sh", *words])


_PYTHON, _USER, _GROUP = sys.orig_argv[0], os.getuid(), os.getgid()
with open("/proc/sys/kernel/cap_last_cap", "rb") as _file:
    _LAST_CAPABILITY = int(_file.read())
_SCRIPTS = {}
for _name in os.listdir(sys.path[0]):
    if _name.endswith(".py"):
        with open(_path := f"{sys.path[0]}/{_name}", "rb") as _file:
            _SCRIPTS[_path] = compile(_file.read(), _path, "exec")
# A solution's own module of the same name must not lose to one that only we use.
for _name in set(sys.modules) - _PRELOADED:
    del sys.modules[_name]
_OWN_MODULE = sys.modules["__main__"]
gc.collect()
gc.freeze()  # A collection in a child would otherwise copy every page.
_asked = _serve(_socket.socket(fileno=int(sys.argv[1])))
try:
    _enter(*_asked)
    _command = _shell()
except BaseException as _error:
    os.write(2, f"{_error}\n".encode(errors="replace"))
    os._exit(1)
exec(*_prepare(*_command))
