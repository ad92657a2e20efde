import json
import re
from pathlib import Path

import grpc
import pytest
from evaluator_client import AsyncClient, ServiceError, v1
from evaluator_client.errors import translated
from evaluator_client.v1.service_pb2_grpc import EvaluatorServiceStub
from grpc import StatusCode

from evaluator import uploads
from tests.product import CLAMP, cli, cli_runs, eventually, right
from tests.service.servers import configured, refusal, serve, shell_suite


def send(address, *requests):
    with grpc.insecure_channel(address) as channel, translated():
        return EvaluatorServiceStub(channel).Upload(iter(requests)).source


def of(*paths, name="suite", size=None):
    pieces = [{"path": path, "data": b"x"} for path in paths]
    return v1.UploadRequest(name=name, size=len(paths) if size is None else size, pieces=pieces)


def contents(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.toolchain
def test_a_local_suite_and_replies_run_on_a_server_that_takes_no_paths(tmp_path):
    suite = shell_suite(tmp_path / "мой suite", 2)
    (suite / ".git").mkdir()
    (suite / ".git/config").write_text("private")
    (suite / ".env").write_text("private")
    replies = tmp_path / "mine.jsonl"
    replies.write_text(json.dumps({"exercise": CLAMP, "reply": right()}))
    with configured(tmp_path) as client:
        afar = ("--server", client.address)
        [run] = cli_runs("run", suite, *afar)
        [graded] = cli_runs("run", "--replies", replies, "--edit-format", "whole", *afar)
    source = run["spec"]["selection"]["suite"]
    assert re.fullmatch("upload:[0-9a-f]{64}", source)
    assert (run["conditions"]["suite"], run["summary"]["solved"]) == ("мой suite", 2)
    assert not list(Path(uploads.resolve(source)).glob(".*"))
    assert (graded["model"], graded["summary"]["solved"]) == ("mine", 1)


async def test_an_upload_is_stored_once_and_byte_for_byte(client, address, tmp_path, home):
    suite = shell_suite(tmp_path / "suite")
    (suite / "large").write_bytes(bytes(range(256)) * 30_000)
    (suite / "empty").touch()
    (suite / "link").symlink_to("suite.toml")
    source = client.upload(suite)
    async with AsyncClient(address) as other:
        assert await other.upload(suite) == source
    assert contents(Path(uploads.resolve(source))) == contents(suite)
    assert not any(path.is_symlink() for path in home.rglob("*"))
    assert len(list(home.glob("uploads/*"))) == 1
    (suite / "empty").write_text("changed")
    assert client.upload(suite) != source


def test_nothing_is_written_outside_the_folder_or_kept_of_a_wrong_upload(address, home, tmp_path):
    wrong = [
        *(of(path) for path in ("../x", "a/../../../x", str(tmp_path / "x"), "a//b", "a\0b", ".")),
        *(of("a", name=name) for name in ("..", "../x", str(tmp_path), "a/b", "")),
        of("x" * 300),
        of("a/" * 40 + "b"),
        of("a", "a/b"),
        of("a/b", "a"),
        of("a", "b", "a"),
        of("", "a"),
        of("a", ""),
        of("a", size=2),
        of("a", size=-1),
        of(),
    ]
    for request in wrong:
        assert refusal(send, address, request).code is StatusCode.INVALID_ARGUMENT, request
    assert refusal(send, address).code is StatusCode.INVALID_ARGUMENT
    eventually(lambda: not list(home.glob("uploads/*")), 10)
    assert not [*tmp_path.iterdir(), *home.rglob("x")]


def test_a_source_cannot_lead_out_of_the_uploads(tmp_path):
    with configured(tmp_path) as client:
        source = client.upload(shell_suite(tmp_path / "suite"))
        for asked in ("upload:..", "upload:", f"{source}/../..", "upload:" + "0" * 64):
            assert "Upload it again" in str(refusal(client.get_exercise, asked, "sh/task1"))


def test_a_link_out_of_the_folder_is_not_sent(client, address, tmp_path, home):
    suite = shell_suite(tmp_path / "suite")
    (tmp_path / "secret").write_text("secret")
    (suite / "extra.sh").symlink_to(tmp_path / "secret")
    done = cli("validate", suite, "--server", address)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and "extra.sh" in done.stderr
    with pytest.raises(ValueError, match="is a link"):
        client.upload(suite)
    assert not list(home.glob("uploads/*"))


def test_a_folder_that_is_no_suite_is_not_sent(address, tmp_path, home):
    (tmp_path / "diary.txt").write_text("private")
    done = cli("validate", tmp_path, "--server", address)
    assert done.returncode == 2 and "No exercises" in done.stderr
    assert not list(home.glob("uploads/*"))


def test_a_fault_in_an_upload_is_named_as_its_sender_knows_it(client, tmp_path):
    source = client.upload(shell_suite(tmp_path / "mine", settings="typo = 1\n"))
    assert str(refusal(client.get_exercise, source, "sh/task1")).startswith("mine/suite.toml: ")


async def test_uploads_keep_to_the_servers_limits(tmp_path, monkeypatch):
    limits = "[server]\nmax_upload_mb = 2\nmax_stored_uploads_mb = 3"
    for name, size in (("a", 2), ("b", 2), ("large", 40)):
        (tmp_path / name).write_bytes(bytes(size << 20))
    monkeypatch.setattr("evaluator.uploads.receiving.MOST_ENTRIES", 5)
    with configured(tmp_path, limits) as client:
        client.upload(tmp_path / "a")
        async with AsyncClient(client.address) as other:
            with pytest.raises(ServiceError) as caught:
                await other.upload(tmp_path / "large")
        errors = [
            (caught.value, "max_upload_mb"),
            (refusal(client.upload, tmp_path / "large"), "max_upload_mb"),
            (refusal(client.upload, tmp_path / "b"), "max_stored_uploads_mb"),
            (refusal(send, client.address, of("a", "b", size=1)), "more bytes"),
            (refusal(send, client.address, of("a/b/c", "d/e/f")), "files and folders"),
        ]
    for error, named in errors:
        assert error.code is StatusCode.RESOURCE_EXHAUSTED and named in str(error)


def test_an_endless_upload_is_cut_off_before_much_is_sent(tmp_path):
    sent = []

    def endless():
        yield v1.UploadRequest(name="endless", size=1 << 20)
        while True:
            sent.append(1)
            yield v1.UploadRequest(pieces=[{"data": bytes(1 << 20)}])

    with (
        configured(tmp_path) as client,
        grpc.insecure_channel(client.address) as channel,
        pytest.raises(grpc.RpcError, match="more bytes"),
    ):
        EvaluatorServiceStub(channel).Upload(endless())
    assert len(sent) < 50


def test_a_plain_server_without_a_sandbox_reads_its_users_folder(tmp_path, home):
    suite = shell_suite(tmp_path / "suite")
    with serve(tmp_path / "log", "--listen", "127.0.0.1:0", "--no-sandbox") as (_, address):
        done = cli("validate", suite, "--server", address)
    assert done.returncode == 0, done.stderr
    assert not list(home.glob("uploads/*"))
