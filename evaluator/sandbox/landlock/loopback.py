"""Lets a sandbox reach its own servers, and no others, on a loopback that it shares."""

import errno
import os
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from pathlib import Path

from evaluator.sandbox.landlock.call import AT_FDCWD, Call, failure

_INTERNET: dict[int, str] = {socket.AF_INET: "tcp", socket.AF_INET6: "tcp6"}
_TABLES = tuple(_INTERNET.values())
_LISTENING = "0A"
_LONGEST_ADDRESS = 128


class Loopback:
    def __init__(self, writable: Sequence[Path], processes: Callable[[], list[int]]) -> None:
        self._writable, self._processes = writable, processes
        self._moved: dict[int, list[int]] = {}
        """A port that the sandbox asked for -> those that it got."""

    def new_socket(self, call: Call) -> int:
        """Whatever address it binds, no other machine reaches it."""
        with _on_loopback(call.integer(0)) as made:
            made.setblocking(not call.integer(1) & socket.SOCK_NONBLOCK)
            return call.give(made.fileno(), bool(call.integer(1) & socket.SOCK_CLOEXEC))

    def bind(self, call: Call) -> int | None:
        """A fixed port that the host or another sandbox holds is swapped for a free one."""
        family, address = _address(call)
        if family not in _INTERNET or not (port := int.from_bytes(address[2:4])):
            return None
        if self._own_port(port, [_INTERNET[family]]):
            raise failure(errno.EADDRINUSE)
        host = str(_host(family, address))
        with _on_loopback(family) as made:
            try:
                if _listeners(port):
                    raise failure(errno.EADDRINUSE)
                made.bind((host, port))
            except OSError as error:
                if error.errno != errno.EADDRINUSE:
                    raise
                made.bind((host, 0))
                self._moved.setdefault(port, []).append(made.getsockname()[1])
            _replace(call, made)
        return 0

    def connect(self, call: Call) -> int:
        """The caller could change the address after a check, so we connect a socket for it."""
        family, address = _address(call)
        if family == socket.AF_UNIX:
            if not (path := os.fsdecode(address[2:].partition(b"\0")[0])):
                raise failure(errno.ECONNREFUSED)
            with (
                call.own_file(self._writable, AT_FDCWD, path) as pinned,
                socket.socket(family) as made,
            ):
                return _connect(call, made, str(pinned))
        if family not in _INTERNET:
            raise failure(errno.EAFNOSUPPORT)
        host = _host(family, address)
        plain = (host.ipv4_mapped if isinstance(host, IPv6Address) else None) or host
        if not (plain.is_loopback or plain.is_unspecified):
            raise failure(errno.ENETUNREACH)
        asked = int.from_bytes(address[2:4])
        if not (port := self._own_port(asked, [_INTERNET[family]]) or self._own_port(asked)):
            raise failure(errno.ECONNREFUSED)
        if not _listeners(port) <= set(_open_files(self._processes())):
            raise failure(errno.ECONNREFUSED)
        with _on_loopback(family) as made:
            made.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return _connect(call, made, (str(host), port))

    def _own_port(self, asked: int, tables: Sequence[str] = _TABLES) -> int | None:
        """Where the sandbox listens, of the ports that stand for this one."""
        own = set(_open_files(self._processes()))
        ports = (*self._moved.get(asked, ()), asked)
        return next((port for port in ports if _listeners(port, tables) & own), None)


def _address(call: Call) -> tuple[int, bytes]:
    address = call.memory(1, min(max(call.integer(2), 0), _LONGEST_ADDRESS))
    return int.from_bytes(address[:2], sys.byteorder), address


def _host(family: int, address: bytes) -> IPv4Address | IPv6Address:
    return ip_address(address[4:8] if family == socket.AF_INET else address[8:24])


def _on_loopback(family: int) -> socket.socket:
    made = socket.socket(family)
    made.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    return made


def _replace(call: Call, made: socket.socket) -> None:
    """Puts it in the place of the caller's socket, with that one's flags."""
    number = call.integer(0)
    about = Path(f"/proc/{call.request.pid}/fdinfo/{number}").read_text()
    flags = int(about.partition("flags:")[2].split()[0], 8)
    made.setblocking(not flags & os.O_NONBLOCK)
    call.give(made.fileno(), bool(flags & os.O_CLOEXEC), replacing=number)


def _connect(call: Call, made: socket.socket, address: str | tuple[str, int]) -> int:
    made.setblocking(False)
    outcome = made.connect_ex(address)
    if outcome not in (0, errno.EINPROGRESS):
        raise failure(outcome)
    _replace(call, made)
    if outcome and not made.getblocking():
        raise failure(outcome)
    return 0


def _listeners(port: int, tables: Sequence[str] = _TABLES) -> set[str]:
    found = set()
    for table in tables:
        with suppress(FileNotFoundError), Path("/proc/net", table).open() as rows:
            next(rows)
            for row in map(str.split, rows):
                if row[3] != _LISTENING:  # The kernel lists the listeners first.
                    break
                if row[1].endswith(f":{port:04X}"):
                    found.add(f"socket:[{row[9]}]")
    return found


def _open_files(processes: Sequence[int]) -> Iterator[str]:
    for process in processes:
        with suppress(OSError):
            for entry in Path(f"/proc/{process}/fd").iterdir():
                with suppress(OSError):
                    yield str(entry.readlink())
