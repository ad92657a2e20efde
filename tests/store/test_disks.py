"""A store on a disk that is full, read-only or on another machine."""

import os
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from types import SimpleNamespace

import pytest

from evaluator.errors import InputError
from evaluator.sandbox import SandboxChoice
from evaluator.store import Store
from evaluator.toolchains import ToolchainResolver
from tests.product import COMMAND, finished, spec
from tests.store.test_store import created

pytestmark = pytest.mark.toolchain

READ_ONLY_FOR_A_WHILE = """
import asyncio, os, tempfile
from pathlib import Path
from evaluator.store import Store, StoreError
from tests.store.test_store import created

async def main():
    first = Store(Path(tempfile.mkdtemp()))
    await created(first)  # Loads all that an ordinary user may be unable to read.
    if os.geteuid() == 0:
        os.setuid(65534)
    home = Path(tempfile.mkdtemp())
    store = Store(home)
    await created(store)
    store.close()
    for frozen in ([home / "evaluator.sqlite"], [home / "evaluator.sqlite", home]):
        for path in frozen:
            path.chmod(0o555)
        store = Store(home)
        assert (await store.runs.get("abc")).summary.trials == 2
        try:
            await store.runs.cancel("abc")
        except StoreError as error:
            print(error)
        for path in frozen:
            path.chmod(0o755)
        store.close()
        store = Store(home)
        await store.runs.cancel("abc")
        store.close()

asyncio.run(main())
"""


def test_on_a_full_disk_runs_are_listed_shown_exported_and_deleted(client, home, tmp_path):
    run = finished(client, spec("noop"))
    with closing(sqlite3.connect(home / "evaluator.sqlite")) as db:
        db.execute("VACUUM INTO ?", (str(tmp_path / "copy"),))
    disk, evaluator = tmp_path / "disk", shlex.join(COMMAND)
    script = f"""export EVALUATOR_HOME={disk}; cp {tmp_path}/copy {disk}/evaluator.sqlite
        {evaluator} list >/dev/null; cat /dev/zero >{disk}/filler 2>/dev/null || true
        {evaluator} show {run.id}; {evaluator} export {run.id} --format csv
        {evaluator} delete {run.id}; {evaluator} list"""
    bwrap = ToolchainResolver(SandboxChoice.BUBBLEWRAP).backend().program
    small = ("--dev-bind", "/", "/", "--size", str(48 << 20), "--tmpfs", disk)
    done = subprocess.run([bwrap, *small, "sh", "-ec", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert f"{run.id},noop" in done.stdout and "No runs yet" in done.stdout


def test_a_store_that_was_read_only_can_be_read_and_then_works_again():
    command = [sys.executable, "-c", READ_ONLY_FOR_A_WHILE]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert done.stdout.count("Make it and its folder writable") == 2


def test_an_emptied_store_is_reported_and_left_alone(home):
    Store(home).close()
    os.truncate(home / "evaluator.sqlite", 0)
    with pytest.raises(InputError, match="is empty"):
        Store(home)
    assert (home / "evaluator.sqlite").stat().st_size == 0


async def test_on_a_network_file_system_a_store_shares_no_memory(home, monkeypatch):
    Store(home).close()
    mounts = [
        SimpleNamespace(mountpoint=p, fstype=t) for p, t in (("/", "ext4"), (str(home), "nfs4"))
    ]
    monkeypatch.setattr("psutil.disk_partitions", lambda all: mounts)
    with closing(Store(home)) as store:
        assert (await created(store)).summary.trials == 2
        assert not list(home.glob("*-shm"))
