"""The mined suite as files: exact, small, and open to editing."""

import tomllib
import tracemalloc
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator.errors import InputError
from evaluator.suites import load_suite
from evaluator.suites.mined import Task
from evaluator.suites.patches import read_patch, write_patch
from evaluator.suites.snapshots import Overlay, Snapshot, Snapshots

PIECES = ["a", "\n", "\n", "\r", "\\", "'''", '"', "Index: a\n", "@@ -1 +1 @@\n", "-- a", "é", "\f"]
TEXT = st.lists(st.sampled_from(PIECES), max_size=25).map(lambda parts: "".join(parts).encode())
FILES = st.dictionaries(st.sampled_from(["a", "b c/d"]), TEXT | st.binary(max_size=4))
SOURCE = {"a.py": b"x = 1\r\n\r\ny = 2\r\n"}
SOLVED = {"a.py": b"x = 1\r\n\r\ny = 3\r\n"}


def task(**fields):
    return Task(instructions="Do it.\n", language="python", runner="python-project", **fields)


def write_suite(folder, snapshots):
    (folder / "tasks").mkdir()
    stored = Snapshots(folder / "project.zip")
    for number, files in enumerate(snapshots):
        name = stored.add(Snapshot({**SOURCE, **files}, {}))
        text = task(snapshot=name, reference=write_patch(SOURCE, SOLVED)).toml()
        (folder / f"tasks/t{number}.toml").write_text(text)
    return folder / "tasks/t0.toml"


@settings(derandomize=True, max_examples=300, deadline=None)
@given(FILES, FILES)
def test_any_change_comes_back_exactly_from_a_tasks_file(before, after):
    patch = tomllib.loads(task(tests=write_patch(before, after)).toml()).get("tests", "")
    assert dict(Overlay(before, read_patch(before, patch))) == after


def test_fifty_tasks_share_one_copy_of_the_project_on_disk_and_in_memory(tmp_path):
    project = {f"lib/{n}.py": b"".join(b"%d\n" % (n * i) for i in range(800)) for n in range(400)}
    write_suite(tmp_path, [project | {"lib/7.py": b"%d\n" % n} for n in range(50)])
    size = sum(map(len, project.values()))
    assert sum(path.stat().st_size for path in tmp_path.rglob("*")) < size
    tracemalloc.start()
    exercises = load_suite(str(tmp_path)).exercises
    held, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert held < 1.3 * size
    assert [each.support["lib/7.py"] for each in exercises] == [b"%d\n" % n for n in range(50)]
    assert len({each.digest for each in exercises}) == 50


def test_a_task_saved_on_windows_is_the_same_task(tmp_path):
    path = write_suite(tmp_path, [{}])
    [before] = load_suite(str(tmp_path)).exercises
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    [after] = load_suite(str(tmp_path)).exercises
    assert (after.digest, after.reference["a.py"]) == (before.digest, SOLVED["a.py"].decode())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("-y = 2", "-y = 5", "`reference` does not apply: in a.py, the hunk at line 1"),
        ("Index: a.py", "Index: ../a.py", "no path inside the project"),
        ('"first"', '"last"', "no snapshot 'last'"),
        ("instructions", "instruction", "Did you mean instructions"),
    ],
)
def test_a_slip_in_a_task_is_named(tmp_path, old, new, message):
    path = write_suite(tmp_path, [{}])
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"t0.toml.*{message}"):
        load_suite(str(tmp_path))


def test_an_archive_that_is_cut_short_or_names_a_path_outside_is_refused(tmp_path):
    write_suite(tmp_path, [{}])
    archive = tmp_path / "project.zip"
    with zipfile.ZipFile(archive, "a") as opened:
        opened.writestr("files/../../x", "")
    for data in (archive.read_bytes(), archive.read_bytes()[:50]):
        archive.write_bytes(data)
        with pytest.raises(InputError, match="is damaged"):
            load_suite(str(tmp_path))
