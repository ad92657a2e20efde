"""The seccomp filter that covers what Landlock doesn't."""

import errno
import os
import socket
from functools import cache

from landlockpy import Scope, scope_for_abi
from seccompy import Filter

from evaluator.sandbox.stops import notify_stops
from evaluator.sandbox.syscalls import bits, common_rules, compiled, known, refuse

SIGNAL_CALLS = "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"
PROCESS_CALLS = """
    prlimit64 sched_setaffinity sched_setscheduler sched_setparam sched_setattr
"""
"""Their first argument is a process, or 0 for the caller."""
_METADATA_CALLS = "chmod fchmod fchmodat utimensat"
_ABSENT = """
    fchmodat2 utime utimes futimesat file_setattr pidfd_open pidfd_send_signal
    shmat shmctl msgsnd msgrcv msgctl semop semtimedop semctl mq_open mq_unlink
"""
# fallocate can take more of the disk than the limit on a file's size allows.
_UNSUPPORTED = """
    setxattr lsetxattr fsetxattr setxattrat removexattr lremovexattr fremovexattr removexattrat
    fallocate
"""
# F_SETOWN, F_SETOWN_EX and F_SETLEASE, which signal or stall other processes.
_FCNTLS = (8, 15, 1024)
# Other requests change a file's attributes, or signal. These are those of terminals and of any
# descriptor (FIONREAD, FIONBIO, FIOCLEX), and those that list network interfaces.
_IOCTL_TERMINAL, _IOCTL_INTERFACES = 0x5400, (0x8910, 0x8912, 0x8913, 0x8933)
_SOCKET_TYPE = 0xF


@cache
def landlock_filter(abi: int, network: bool, watch_stops: bool) -> bytes:
    rules = common_rules()
    refuse(rules, _ABSENT, errno.ENOSYS)
    _files(rules)
    _processes(rules, abi)
    _sockets(rules, network)
    if watch_stops:
        notify_stops(rules)  # Last, so that every refusal comes first.
    return compiled(rules)


def _files(rules: Filter) -> None:
    refuse(rules, _UNSUPPORTED, errno.EOPNOTSUPP)
    # Archivers set the owner that a file has already. This succeeds and changes nothing.
    refuse(rules, "chown fchown lchown fchownat", 0)
    for name in known(_METADATA_CALLS):
        rules.notify(name)
    rules.allow("ioctl", args=[bits(1, _IOCTL_TERMINAL, 0xFFFFFF00)])
    for request in _IOCTL_INTERFACES:
        rules.allow("ioctl", args=[bits(1, request)])
    rules.errno("ioctl", errno.ENOTTY)
    # The calls by which the C library reaches /dev/shm.
    for flags in (os.O_RDWR | os.O_NOFOLLOW, os.O_RDWR | os.O_CREAT | os.O_EXCL):
        rules.notify("openat", args=[bits(2, flags, flags)])
    for name in known("link unlink") or known("linkat unlinkat"):
        rules.notify(name)


def _processes(rules: Filter, abi: int) -> None:
    for name in PROCESS_CALLS.split():
        rules.allow(name, args=[bits(0, 0)])
        rules.notify(name)
    if Scope.SIGNAL not in scope_for_abi(abi):
        for name in SIGNAL_CALLS.split():
            rules.notify(name)
    rules.allow("setpriority", args=[bits(0, os.PRIO_PROCESS), bits(1, 0)])
    refuse(rules, "setpriority ioprio_set", errno.EPERM)
    for command in _FCNTLS:
        rules.errno("fcntl", errno.EPERM, args=[bits(1, command)])


def _sockets(rules: Filter, network: bool) -> None:
    """A datagram names its own destination, so only streams can be kept inside."""
    stream = bits(1, socket.SOCK_STREAM, _SOCKET_TYPE)
    for kind in (stream, bits(1, socket.SOCK_SEQPACKET, _SOCKET_TYPE)):
        rules.allow("socketpair", args=[bits(0, socket.AF_UNIX), kind])
    for family in (socket.AF_INET, socket.AF_INET6):
        if network:
            rules.allow("socket", args=[bits(0, family)])
        else:
            rules.notify("socket", args=[bits(0, family), stream])
    if not network:
        rules.allow("socket", args=[bits(0, socket.AF_UNIX), stream])
        rules.notify("bind")
        rules.notify("connect")
        # TCP Fast Open connects without `connect`.
        for name, flags in (("sendto", 3), ("sendmsg", 2), ("sendmmsg", 3)):
            fast_open = bits(flags, socket.MSG_FASTOPEN, socket.MSG_FASTOPEN)
            rules.errno(name, errno.EOPNOTSUPP, args=[fast_open])
    refuse(rules, "socket socketpair", errno.EAFNOSUPPORT)
