"""Each README's own commands and example, in a new project, against `evaluator serve`."""

import os
import re
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from evaluator_client import Client

from tests.product import finished, free_address, spec, started

pytestmark = pytest.mark.toolchain

CLIENTS = Path(__file__).parents[2] / "clients"
TOKEN = "a-token-that-only-this-test-knows"
TRIALS = [f"python/{name} {n} SOLVED" for name in ("clamp", "page-ranges") for n in range(5)]


def block(language, kind, index=0):
    readme = (CLIENTS / language / "README.md").read_text()
    return re.findall(rf"```{kind}\n(.*?)```", readme, re.DOTALL)[index]


def shell(commands, folder):
    env = {**os.environ, "npm_config_prefer_offline": "true", "npm_config_audit": "false"}
    done = subprocess.run(
        ["sh", "-ec", commands], cwd=folder, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def build_go(folder, address, index=0):
    (folder / "main.go").write_text(block("go", "go", index).replace("127.0.0.1:50051", address))
    install = block("go", "sh").replace("/path/to/evaluator", str(CLIENTS.parent))
    shell(f"go mod init example\n{install}\ngo build -o example .", folder)
    return [folder / "example"]


def build_typescript(folder, address, index=0):
    copy = folder / "clients/typescript"
    built = shutil.ignore_patterns("node_modules", "dist")
    shutil.copytree(CLIENTS / "typescript", copy, ignore=built)
    (folder / "package.json").write_text('{"type": "module"}')
    (folder / "main.ts").write_text(
        block("typescript", "ts", index).replace("127.0.0.1:50051", address)
    )
    install = block("typescript", "sh").replace("/path/to/evaluator", str(folder))
    tsc = f"{copy}/node_modules/.bin/tsc --strict --skipLibCheck --module nodenext"
    shell(f"{install}\n{tsc} --typeRoots {copy}/node_modules/@types main.ts", folder)
    return ["node", folder / "main.js"]


@pytest.fixture(scope="module", params=[build_go, build_typescript], ids=["go", "typescript"])
def example(request, tmp_path_factory):
    address = free_address()
    return request.param(tmp_path_factory.mktemp("project"), address), address


@contextmanager
def run_server(address, *flags):
    with started("serve", "--listen", address, "--jobs", 1, *flags) as process:
        assert process.stdout.readline().startswith("Listening"), process.stderr.read()
        yield process


def assert_whole(output):
    *trials, rate = output.replace("OUTCOME_", "").splitlines()
    assert (sorted(trials), rate) == (TRIALS, "solve rate: 1")


def test_a_watch_outlives_a_killed_and_a_stopped_server(example):
    command, address = example
    with run_server(address) as server:
        program = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        first = program.stdout.readline()
        server.kill()
    try:
        with run_server(address) as server:
            assert program.poll() is None
            second = program.stdout.readline()
            server.terminate()
            server.wait(60)
        with run_server(address):
            assert program.poll() is None
            rest = program.stdout.read()
        assert program.wait(60) == 0
    finally:
        program.kill()
        program.stdout.close()
    assert_whole(first + second + rest)


def test_the_example_needs_the_token_and_the_authority(example, tmp_path, monkeypatch):
    command, address = example
    shell(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        " -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem",
        tmp_path,
    )
    certificate = str(tmp_path / "cert.pem")

    def run(token, authority):
        env = {**os.environ, "EVALUATOR_TOKEN": token, "EVALUATOR_TLS_CA": authority}
        return subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)

    monkeypatch.setenv("EVALUATOR_TOKEN", TOKEN)
    with run_server(address, "--tls-cert", certificate, "--tls-key", tmp_path / "key.pem"):
        assert "unauthenticated" in run("wrong", certificate).stderr.lower()
        assert run(TOKEN, "").returncode != 0
        done = run(TOKEN, certificate)
    assert done.returncode == 0, done.stderr
    assert_whole(done.stdout)


@pytest.mark.parametrize(
    ("build", "said"),
    [
        (build_go, "reference won [python/clamp python/page-ranges], p = 0.50\n"),
        (build_typescript, "the first run won python/clamp, p = 1\n"),
    ],
    ids=["go", "typescript"],
)
def test_the_second_example_compares_two_runs_and_saves_their_report(build, said, tmp_path):
    address = free_address()
    command = build(tmp_path, address, index=1)
    with run_server(address), Client(address) as client:
        if build is build_typescript:
            command += [finished(client, spec(model)).id for model in ("reference", "noop")]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
        assert done.stdout == said, done.stderr
        oldest_first = [run.id for run in client.list_runs()][::-1]
        report = b"".join(piece.data for piece in client.export_runs(oldest_first, "html"))
    assert b"python/clamp" in report and (tmp_path / "report.html").read_bytes() == report
