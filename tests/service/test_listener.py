import json
import os
import subprocess
import threading

import grpc
import pytest
from evaluator_client import Client, ServiceError, v1
from evaluator_client.connection import route
from evaluator_client.v1 import service_pb2
from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

from evaluator.config import ServerConfig
from evaluator.errors import InputError
from evaluator.service import interceptor
from evaluator.service.listener import listen_config
from tests.product import CLAMP, cli, eventually, spec
from tests.service.servers import refusal, serve, shell_suite

TOKEN = "a-token-for-these-tests"
[SERVICE] = service_pb2.DESCRIPTOR.services_by_name.values()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=tests "
        "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder


@pytest.fixture(scope="module")
def shared(folder):
    """A server as a team has it."""
    (folder / "server.toml").write_text(
        '[server]\nlisten = "0.0.0.0:0"\ntoken_env = "TEAM_TOKEN"\n'
        'tls_cert = "cert.pem"\ntls_key = "key.pem"\n'
    )
    env = os.environ | {"TEAM_TOKEN": f"{TOKEN}\n", "EVALUATOR_HOME": str(folder / "home")}
    with serve(folder / "log", "--config", folder / "server.toml", env=env) as (_, address):
        yield address


@pytest.fixture
def channel(shared, folder):
    credentials = grpc.ssl_channel_credentials((folder / "cert.pem").read_bytes())
    with grpc.secure_channel(shared, credentials) as channel:
        yield channel


@pytest.mark.parametrize("header", [None, "Bearer ", "Bearer wrong", f"Basic {TOKEN}", TOKEN])
def test_every_call_but_health_refuses_a_missing_or_wrong_token(channel, header):
    methods = [f"/{SERVICE.full_name}/{method.name}" for method in SERVICE.methods]
    methods.append("/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo")
    metadata = [("authorization", header)] if header else []
    for method in methods:
        with pytest.raises(grpc.RpcError) as caught:
            list(channel.stream_stream(method)(iter([b""]), metadata=metadata))
        assert caught.value.code() is StatusCode.UNAUTHENTICATED, method
    answer = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest())
    assert answer.status == health_pb2.HealthCheckResponse.SERVING


def test_the_command_reaches_a_shared_server_and_the_log_has_no_token(shared, folder, tmp_path):
    env = os.environ | {"EVALUATOR_TOKEN": TOKEN, "EVALUATOR_TLS_CA": str(folder / "cert.pem")}
    done = cli("run", shell_suite(tmp_path / "mine"), "--server", shared, "--json", env=env)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["runs"][0]["summary"]["solved"] == 1
    done = cli("run", "--api-base", f"http://{shared}", "--server", shared, env=env)
    assert done.returncode == 2 and "allow_api_base" in done.stderr

    log = (folder / "log").read_text()
    calls = {(line.get("method"), line.get("code")) for line in map(json.loads, log.splitlines())}
    assert {("Upload", "OK"), ("CreateRun", "OK"), ("CreateRun", "PERMISSION_DENIED")} <= calls
    assert TOKEN not in log


@pytest.mark.parametrize(
    ("server", "token", "authority", "named"),
    [
        ("127.0.0.1", "wrong", "cert.pem", "Set EVALUATOR_TOKEN"),
        ("127.0.0.1", "naïve", "cert.pem", "printable ASCII"),
        ("127.0.0.1", TOKEN, "", "If it has TLS"),
        ("https://127.0.0.1", TOKEN, "", "not trusted"),
        ("localhost", TOKEN, "cert.pem", "another name"),
        ("127.0.0.1", TOKEN, "server.toml", "no PEM certificate"),
    ],
)
def test_a_wrong_connection_gets_one_line(shared, folder, server, token, authority, named):
    env = os.environ | {"EVALUATOR_TOKEN": token, "EVALUATOR_TLS_CA": authority}
    done = cli("list", "--server", f"{server}:{shared.split(':')[1]}", env=env, cwd=folder)
    assert done.returncode and done.stderr.count("\n") == 1 and named in done.stderr, done.stderr


def test_only_this_machine_is_called_in_clear_unless_the_address_says_so():
    clear = ["127.0.0.1:1", "localhost:1", "[::1]:1", "unix:/a/socket", "http://example.test:1"]
    secure = ["example.test:1", "192.0.2.1:1", "127.0.0.1.example.test:1", "https://localhost:1"]
    assert [each for each in clear + secure if route(each, None).credentials] == secure


def test_a_proxy_waives_tls_but_neither_the_token_nor_the_rules(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALUATOR_TOKEN", TOKEN)
    with (
        serve(tmp_path / "log", "--listen", "0.0.0.0:0", "--behind-proxy") as (_, address),
        Client(address) as stranger,
        Client(f"http://{address}", token=TOKEN) as client,
    ):
        assert refusal(stranger.list_runs).code is StatusCode.UNAUTHENTICATED
        assert client.get_exercise("starter", CLAMP).files
        assert refusal(client.create_run, spec(suite=tmp_path)).code is StatusCode.PERMISSION_DENIED
        assert "does not speak TLS" in cli("list", "--server", f"https://{address}").stderr


def test_a_plain_server_takes_a_path_but_no_command(tmp_path):
    with serve(tmp_path / "log", "--listen", "127.0.0.1:0") as (_, at), Client(at) as client:
        assert client.get_exercise(str(shell_suite(tmp_path / "mine")), "sh/task1").prompt
        error = refusal(client.create_run, v1.RunSpec(agent={"command": "true"}))
    assert error.code is StatusCode.PERMISSION_DENIED


@pytest.mark.parametrize(
    ("token", "settings", "named"),
    [
        ("", {"listen": "0.0.0.0:0", "behind_proxy": True}, "needs a token"),
        ("", {"listen": "[::]:0", "tls_cert": "cert.pem", "tls_key": "key.pem"}, "needs a token"),
        (" ", {"behind_proxy": True}, "needs a token"),
        (TOKEN, {"token_env": "UNSET_TOKEN"}, "Set UNSET_TOKEN"),
        (TOKEN, {"listen": "0.0.0.0:0"}, "needs TLS"),
        (TOKEN, {"tls_cert": "cert.pem"}, "both"),
        (TOKEN, {"tls_cert": "key.pem", "tls_key": "cert.pem"}, "not a certificate and its key"),
        (TOKEN, {"tls_cert": "absent.pem", "tls_key": "key.pem"}, "absent.pem"),
        (TOKEN, {"listen": "50051"}, "HOST:PORT"),
    ],
)
def test_a_server_does_not_start_unguarded(folder, monkeypatch, token, settings, named):
    monkeypatch.setenv("EVALUATOR_TOKEN", token)
    with pytest.raises(InputError, match=named):
        listen_config(ServerConfig.model_validate(settings, context=folder))


@pytest.mark.toolchain
def test_a_full_queue_refuses_at_once_and_then_has_room_again(client, monkeypatch):
    monkeypatch.setitem(interceptor.MOST_CALLS, "GradeReplies", 1)
    request, finish = v1.GradeReplyRequest(exercise=CLAMP, reply="No."), threading.Event()

    def slowly():
        yield request
        finish.wait(60)

    held = client.grade_replies(slowly())
    next(held)
    assert refusal(client.grade_replies, [request]).code is StatusCode.RESOURCE_EXHAUSTED
    held.close()
    finish.set()

    def has_room():
        try:
            return list(client.grade_replies([request]))
        except ServiceError:
            return None

    eventually(has_room, 10)


def test_ray_is_the_servers_choice():
    done = cli("validate", "--ray", "local", "--server", "127.0.0.1:1")
    assert done.returncode == 2 and "give --ray to `evaluator serve`" in done.stderr
