"""The system calls that no sandbox gets, as seccomp rules."""

import errno
import os
import struct
from functools import cache

from seccompy import Action, ArgCmp, CmpOp, Filter
from seccompy.syscalls import syscall_nr

_UNMETERED_MEMORY = "memfd_create memfd_secret shmget msgget semget"
# A filter cannot read the flags of clone3, and io_uring makes calls that pass no filter.
_ABSENT = "clone3 io_uring_setup io_uring_enter io_uring_register userfaultfd"
_FORBIDDEN = """
    unshare setns mount umount2 pivot_root chroot open_tree open_tree_attr move_mount fsopen
    fsconfig fsmount fspick mount_setattr bpf perf_event_open add_key request_key keyctl
    open_by_handle_at syslog
"""
_NAMESPACE_FLAGS = (0x20000, *(1 << bit for bit in range(25, 31)))
_PAGE, _HUGE_PAGES = 4096, 0o4000
_NEWEST_CALL = "file_setattr"


def known(names: str) -> list[str]:
    """Those that this architecture has."""
    found = []
    for name in names.split():
        try:
            syscall_nr(name)
        except ValueError:
            continue
        found.append(name)
    return found


def bits(argument: int, value: int, mask: int = 0xFFFFFFFF) -> ArgCmp:
    """The kernel ignores the upper half of an `int`, so a rule must too."""
    return ArgCmp(argument, CmpOp.MASKED_EQ, value, mask)


def refuse(rules: Filter, names: str, error: int) -> None:
    """Libraries fall back on older calls after ENOSYS."""
    for name in known(names):
        rules.errno(name, error)


def common_rules(small_segments: bool = False) -> Filter:
    """An IPC namespace holds at most 4,096 segments, so small ones come to 16 MB."""
    rules, unmetered = Filter(), _UNMETERED_MEMORY
    if small_segments:
        unmetered = unmetered.replace("shmget", "")
        for refused in (ArgCmp(1, CmpOp.GT, _PAGE), bits(2, _HUGE_PAGES, _HUGE_PAGES)):
            rules.errno("shmget", errno.ENOSYS, args=[refused])
    refuse(rules, f"{unmetered} {_ABSENT}", errno.ENOSYS)
    refuse(rules, _FORBIDDEN, errno.EPERM)
    for flag in _NAMESPACE_FLAGS:
        rules.errno("clone", errno.EPERM, args=[bits(0, flag, flag)])
    return rules


def compiled(rules: Filter) -> bytes:
    """Also refuses calls newer than these rules, and x32's second number for each call."""
    load, jump_if_greater, give = 0x20, 0x25, 0x06
    guard = (
        (load, 0, 0, 0),
        (jump_if_greater, 0, 1, syscall_nr(_NEWEST_CALL)),
        (give, 0, 0, Action.ERRNO | errno.ENOSYS),
    )
    return b"".join(struct.pack("HBBI", *step) for step in guard) + rules.program


@cache
def common_filter(small_segments: bool = False) -> bytes:
    return compiled(common_rules(small_segments))


@cache
def memory_filter() -> bytes:
    """Refuses only the kinds of memory that the monitor cannot see."""
    rules = Filter()
    refuse(rules, _UNMETERED_MEMORY, errno.ENOSYS)
    return rules.program


def as_descriptor(program: bytes) -> int:
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as file:
        file.write(program)
    return reading
