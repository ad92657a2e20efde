"""With no token and no config, a server is its own user's."""

import os
import socket
from contextlib import contextmanager

import grpc
import pytest
from evaluator_client import Client
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from evaluator.config import ServerConfig
from evaluator.errors import InputError
from evaluator.service.listener import listen_config
from evaluator.service.peers import OwnUser
from evaluator.service.server import ServerOptions, run_server
from tests.service.servers import serve


@contextmanager
def connection(host):
    """An `OwnUser` of a listening socket, a client's socket, and its name as gRPC would give it."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, 0), family=family) as server:
        own = OwnUser(host)
        own.port = server.getsockname()[1]
        with socket.create_connection((host, own.port)) as client, server.accept()[0]:
            source, port = client.getsockname()[:2]
            yield (
                own,
                client,
                f"ipv6:%5B{source}%5D:{port}" if ":" in host else f"ipv4:{source}:{port}",
            )


@pytest.mark.parametrize("host", ["127.0.0.1", "127.0.0.2", "::1"])
def test_only_an_open_connection_of_this_user_is_admitted(host, monkeypatch):
    with connection(host) as (own, client, peer):
        assert own.is_calling(peer)
        assert not any(map(own.is_calling, ["", "unix:/socket", f"ipv4:127.0.0.1:{own.port}"]))
        with monkeypatch.context() as other:
            other.setattr(os, "geteuid", lambda: os.getuid() + 1)
            assert not own.is_calling(peer)
        client.close()
        monkeypatch.setattr(os, "geteuid", lambda: 0)  # The kernel calls a closed socket root's.
        assert not own.is_calling(peer)


async def test_another_user_gets_only_the_health_check(home, monkeypatch):
    listener = listen_config(ServerConfig(listen="localhost:0"), from_file=False)
    async with (
        run_server(listener, ServerOptions(home)) as port,
        grpc.aio.insecure_channel(f"localhost:{port}") as channel,
    ):
        list_runs = channel.unary_unary("/evaluator.v1.EvaluatorService/ListRuns")
        assert await list_runs(b"") == b""
        monkeypatch.setattr(os, "geteuid", lambda: os.getuid() + 1)
        asked = [reflection_pb2.ServerReflectionRequest(list_services="")]
        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        for call in (list_runs(b""), reflect(asked)):
            assert await call.code() is grpc.StatusCode.PERMISSION_DENIED
            assert "EVALUATOR_TOKEN or --config" in await call.details()
        health = await health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
        assert health.status == health.SERVING


def test_plain_serve_is_for_its_own_user_over_ipv6_too(tmp_path):
    with serve(tmp_path / "log", "--listen", "[::1]:0") as (_, address):
        target = address.replace("127.0.0.1", "[::1]")
        with Client(target) as client:
            assert list(client.list_runs()) == []


def test_a_token_or_a_config_admits_others_and_a_system_that_cannot_tell_needs_one(monkeypatch):
    monkeypatch.delattr(socket, "AF_NETLINK")
    with pytest.raises(InputError, match="Set EVALUATOR_TOKEN"):
        listen_config(ServerConfig(), from_file=False)
    assert listen_config(ServerConfig()).own_user is None
    monkeypatch.setenv("EVALUATOR_TOKEN", "a-long-enough-secret")
    assert listen_config(ServerConfig(), from_file=False).own_user is None
