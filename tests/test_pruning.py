"""The cache and the uploads stay under their sizes, and what is in use stays."""

import json
import os

import pytest

from evaluator import pruning
from evaluator.limits import Limits
from evaluator.sandbox import Mount, SandboxSpec
from evaluator.toolchains import ToolchainResolver
from evaluator.toolchains.cache import cache_dir, make_once
from tests.product import cli, finished
from tests.service.servers import configured, refusal, shell_suite

MB = 1_000_000


@pytest.fixture
def made(tmp_path, monkeypatch):
    """Three environments of a megabyte each, oldest first, in a cache of their own."""
    resolver = ToolchainResolver()
    resolver.backend()
    monkeypatch.setenv("EVALUATOR_CACHE", str(tmp_path / "cache"))
    found = [cache_dir(name, 0) for name in "abc"]
    for age, folder in enumerate(found):
        make_once(folder, lambda inside: (inside / "data").write_bytes(os.urandom(MB)))
        os.utime(folder, (age, age))
    return resolver, found


def test_trimming_removes_the_least_recently_used(made, monkeypatch):
    monkeypatch.setenv("EVALUATOR_CACHE_GB", "0.0025")
    pruning.trim_if_due()
    assert [folder.exists() for folder in made[1]] == [False, True, True]


@pytest.mark.toolchain
def test_pruning_frees_all_but_what_a_sandbox_is_using(made, tmp_path):
    resolver, found = made
    (tmp_path / "cache/verdicts/ab").mkdir(parents=True)
    (tmp_path / "cache/verdicts/ab/abc.json").write_text("{}")
    with resolver.sandbox(SandboxSpec((Mount(found[0]),)), Limits()) as sandbox:
        said = json.loads(cli("cache", "--prune", "--json").stdout)
        assert sandbox.run("test", "-s", found[0] / "data").code == 0
    assert [folder.exists() for folder in found] == [True, False, False]
    assert 2 * MB < said["freed_bytes"] < 3 * MB
    assert {part["name"]: part["entries"] for part in said["parts"]}["verdicts"] == 0


def test_an_old_upload_makes_room_unless_a_run_needs_it(home, tmp_path):
    def upload(name):
        suite = shell_suite(tmp_path / name)
        (suite / "padding").write_bytes(bytes(400_000))
        return client.upload(suite)

    def age(*sources):
        for source in sources:
            os.utime(home / "uploads" / source.removeprefix("upload:"), (0, 0))

    with configured(tmp_path, "server.max_stored_uploads_mb = 1") as client:
        needed, spare = upload("needed"), upload("spare")
        finished(client, {"selection": {"suite": needed}, "model": {"model": "noop"}})
        assert "no room" in str(refusal(upload, "early"))
        age(needed, spare)
        late = upload("late")
    assert {f"upload:{each.name}" for each in (home / "uploads").iterdir()} == {needed, late}
