"""Which user is at the other end of a connection on loopback. The kernel says: see sock_diag(7)."""

import os
import socket
import struct
from collections.abc import Collection
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import unquote

from evaluator.errors import InputError

_Address = IPv4Address | IPv6Address

_NETLINK_SOCK_DIAG, _SOCK_DIAG_BY_FAMILY, _REQUEST = 4, 20, 1
_ESTABLISHED = 1
_ANY = 0xFFFFFFFF
_HEADER = struct.Struct("=IHH8x")
_ANSWER = struct.Struct("=xB62xII")
"""A socket's state, user and inode."""


class OwnUser:
    """Admits the connections that this process's user made to a server on loopback."""

    def __init__(self, host: str) -> None:
        """Raises `InputError` if this system doesn't tell whose a connection is."""
        self.port = 0
        """The server's, once it has one."""
        try:
            self._hosts = [_address(host)]
        except ValueError:  # For localhost, gRPC listens at both.
            self._hosts = [_address("127.0.0.1"), _address("::1")]
        try:
            works = _finds_own_connection()
        except (OSError, AttributeError):  # Other systems than Linux have no netlink.
            works = False
        if not works:
            raise InputError(
                f"This system does not tell which user calls a server on {host}, so it needs a "
                "token. Set EVALUATOR_TOKEN to a secret, such as the output of "
                "`openssl rand -hex 32`."
            )

    def is_calling(self, peer: str) -> bool:
        """`peer` is as gRPC gives it. Ask at each call: a port may be another's the next moment."""
        host, _, port = unquote(peer).partition(":")[2].rpartition(":")
        try:
            return _users(_address(host), int(port), self._hosts, self.port) == {os.geteuid()}
        except (OSError, ValueError):
            return False


def _address(host: str) -> _Address:
    address = ip_address(host.strip("[]"))
    return getattr(address, "ipv4_mapped", None) or address


def _finds_own_connection() -> bool:
    host = IPv4Address("127.0.0.1")
    with (
        socket.create_server((str(host), 0)) as server,
        socket.create_connection(server.getsockname()) as client,
    ):
        ports = client.getsockname()[1], server.getsockname()[1]
        return _users(host, ports[0], [host], ports[1]) == {os.geteuid()}


def _users(source: _Address, port: int, hosts: Collection[_Address], to_port: int) -> set[int]:
    """Of the open connections from a port to a server, which may listen at several addresses."""
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    users = set()
    with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
        for host in (each for each in hosts if each.version == source.version):
            request = (
                struct.pack("=BB2xI", family, socket.IPPROTO_TCP, _ANY)
                + struct.pack("!HH16s16s", port, to_port, source.packed, host.packed)
                + struct.pack("=III", 0, _ANY, _ANY)
            )
            size = _HEADER.size + len(request)
            kernel.send(_HEADER.pack(size, _SOCK_DIAG_BY_FAMILY, _REQUEST) + request)
            answer = kernel.recv(8192, socket.MSG_DONTWAIT)
            if _HEADER.unpack_from(answer)[1] == _SOCK_DIAG_BY_FAMILY:
                state, user, inode = _ANSWER.unpack_from(answer, _HEADER.size)
                # A socket that its program has closed is said to be root's.
                if state == _ESTABLISHED and inode:
                    users.add(user)
    return users
