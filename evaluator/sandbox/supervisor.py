"""A program that starts the shell where no namespace holds its processes, and ends them all.

Arguments: a socket to the service, the folder to remove, the seccomp filter in hex, the Landlock
ruleset's descriptor or -1, Python code to run first, and the command. Each byte on the socket asks
it to kill everything. When the socket closes, as it does if the service dies, it also removes the
folder.

It starts once for each test run, so it imports no more than it must.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import os
import sys

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER, _SET_NO_NEW_PRIVS = 1, 36, 38
_LANDLOCK_RESTRICT_SELF = 446
_SECCOMP = {"x86_64": 317, "aarch64": 277}
_SET_MODE_FILTER = 1
_NEW_LISTENER, _WAIT_KILLABLE_RECV = 8, 32
_CAPABILITY_VERSION_3 = 0x20080522
_REMOVE = 'rm -rf "$0" || { chmod -R u+rwx "$0"; rm -rf "$0"; }'

_libc = ctypes.CDLL(None, use_errno=True)
_TWO_WORDS, _SIX_WORDS = ctypes.c_uint32 * 2, ctypes.c_uint32 * 6


class _Program(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("steps", ctypes.c_char_p))


def call(function: str, *arguments: object) -> int:
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    result: int = getattr(_libc, function)(*words)
    if result < 0:
        raise OSError(f"{function} {arguments[0]}: {os.strerror(ctypes.get_errno())}")
    return result


def load_filter(program: bytes, flags: int) -> int:
    header = _Program(len(program) // 8, program)
    return call(
        "syscall", _SECCOMP[os.uname().machine], _SET_MODE_FILTER, flags, ctypes.byref(header)
    )


def drop_privileges() -> None:
    call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("capset", _TWO_WORDS(_CAPABILITY_VERSION_3, 0), _SIX_WORDS())


def _confine(service: _socket.socket, program: bytes, ruleset: int) -> None:
    if ruleset < 0:
        call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
        load_filter(program, 0)
        return
    drop_privileges()
    call("syscall", _LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    listener = load_filter(program, _NEW_LISTENER | _WAIT_KILLABLE_RECV)
    rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS, listener.to_bytes(4, sys.byteorder))
    service.sendmsg([b"."], [rights])
    os.close(listener)


def _kill_descendants() -> None:
    """The children of each one that dies become ours."""
    own_group = os.getpgid(0)
    while True:
        with open(f"/proc/self/task/{os.getpid()}/children", "rb") as file:  # noqa: PTH123
            children = [int(word) for word in file.read().split()]
        for child in children:
            # A whole group at once, which a fork bomb cannot outrun.
            group = os.getpgid(child)
            for target in (child,) if group == own_group else (-group, child):
                _libc.kill(target, _signal.SIGKILL)
        try:
            os.wait()
        except ChildProcessError:
            return
        _reap()


def _reap() -> None:
    while _libc.waitpid(-1, None, os.WNOHANG) > 0:
        pass


def supervise(channel: int, folder: str, program: bytes, first: str, ruleset: int) -> None:
    """Returns in a child, which is confined."""
    os.set_inheritable(channel, False)
    service = _socket.socket(fileno=channel)
    call("prctl", _SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    if os.fork() == 0:
        try:
            os.setsid()
            call("prctl", _SET_PDEATHSIG, _signal.SIGKILL, 0, 0, 0)
            exec(first, {})
            _confine(service, program, ruleset)
        except OSError as error:
            print(error, file=sys.stderr, flush=True)
            os._exit(1)
        service.close()
        return
    # The service learns of the shell's death from the end of these.
    nothing = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(nothing, stream)
    asked = True
    while asked:
        _signal.signal(_signal.SIGCHLD, _signal.SIG_IGN)  # The kernel reaps the orphans.
        try:
            asked = bool(service.recv(1))
        except OSError:
            asked = False
        _signal.signal(_signal.SIGCHLD, _signal.SIG_DFL)
        _kill_descendants()
        _libc.write(service.fileno(), b".", 1)
    os.execv("/bin/sh", ["sh", "-c", _REMOVE, folder])


def _main(channel: str, folder: str, program: str, ruleset: str, first: str, *command: str) -> None:
    supervise(int(channel), folder, bytes.fromhex(program), first, int(ruleset))
    _signal.signal(_signal.SIGPIPE, _signal.SIG_DFL)
    os.execv(command[0], command)


if __name__ == "__main__":
    _main(*sys.argv[1:])
