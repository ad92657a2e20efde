"""Suites that `mine` wrote in each format, all from one small repository."""

import json
import shutil
from pathlib import Path

import pytest

from evaluator.grading import Grader
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite
from evaluator.suites.mined import Task
from evaluator.suites.patches import write_patch
from evaluator.suites.snapshots import Snapshot, Snapshots
from evaluator.tree import Executable
from evaluator.uploads import resolve
from evaluator.verdict import Validity
from tests.mining.repositories import commit

FIXTURES = Path(__file__).with_name("fixtures")
# As the release that wrote format 1 loaded it, with bytes as Latin-1.
CONTENTS = json.loads((FIXTURES / "contents.json").read_text())


def contents(source):
    def latin(tree):
        return {path: data.decode("latin-1") for path, data in tree.items()}

    return {
        task.id: {
            **{name: getattr(task, name) for name in ("stub", "reference")},
            **{name: latin(getattr(task, name)) for name in ("tests", "older_tests", "support")},
        }
        for task in load_suite(str(source)).exercises
    }


def files_in(folder):
    return {str(p.relative_to(folder)): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_it_opens_whole_from_a_folder_a_git_url_and_an_upload(name, tmp_path, client, monkeypatch):
    monkeypatch.setenv("EVALUATOR_CACHE", str(tmp_path / "cache"))
    stored = files_in(FIXTURES / name)
    commit(folder := tmp_path / "suite", "Mine", stored)
    for source in (FIXTURES / name, folder.as_uri(), resolve(client.upload(FIXTURES / name))):
        assert contents(source) == CONTENTS
    assert files_in(FIXTURES / name) == stored


def test_a_task_has_one_digest_in_every_format():
    old, new = (load_suite(str(FIXTURES / name)).exercises for name in ("format-1", "format-2"))
    assert [task.digest for task in old] == [task.digest for task in new]


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_stored_audit_still_holds_for_its_task(name, tmp_path):
    for part in (name, "audit-1"):
        shutil.copytree(FIXTURES / part, tmp_path, dirs_exist_ok=True)
    [task] = load_suite(str(tmp_path)).named("commit-cf6a216e1c7b")
    assert {"model_written_tests", "surviving_fault", "unstated_behaviour"} <= {*task.all_tags}
    fault, unstated = task.audit.findings
    assert "abs(kilos)" in fault.patch
    assert unstated.sentence == "Whole kilos give whole grams."
    assert "tests/test_half.py" in task.tests


def test_a_suite_of_format_1_can_be_mined_further(tmp_path):
    folder = shutil.copytree(FIXTURES / "format-1", tmp_path / "suite")
    stored = Snapshots(folder / "project.zip")
    last = next(reversed(stored.named.values()))
    name = stored.add(Snapshot({**last.files, "run": Executable(b"1")}, last.tests))
    patch = write_patch({}, {"units/new.py": b"2"})
    task = Task(instructions="Do.", language="python", runner="x", snapshot=name, reference=patch)
    (folder / "tasks/new.toml").write_text(task.toml())
    assert CONTENTS.items() < contents(folder).items()
    [added] = load_suite(str(folder)).named("new")
    assert (added.support["run"], added.reference) == (Executable(b"1"), {"units/new.py": "2"})


@pytest.mark.toolchain
async def test_a_task_of_format_1_validates():
    [task] = load_suite(str(FIXTURES / "format-1")).named("commit-cf6a216e1c7b")
    assert (await Grader().validate(task, GradeOptions())).status is Validity.OK
