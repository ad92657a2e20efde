"""The mined suite as files: exact, small, and open to editing."""

import tomllib
import tracemalloc
import zipfile
from dataclasses import replace
from functools import partial
from itertools import pairwise

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from evaluator.errors import InputError
from evaluator.git_command import run_git
from evaluator.git_repo import read_files
from evaluator.suites import load_suite
from evaluator.suites.mined import Task
from evaluator.suites.patches import apply_patches, read_patch, write_patch
from evaluator.suites.snapshots import Snapshot, Snapshots
from evaluator.tree import Executable, Link, Overlay
from tests.mining.repositories import commit, git

PIECES = [
    "a",
    "\n",
    "\n",
    "\r",
    "\\",
    "'''",
    '"',
    "diff --git a/a b/a\n",
    "@@ -1 +1 @@\n",
    "-- a",
    "é",
    "\f",
]
TEXT = st.lists(st.sampled_from(PIECES), max_size=25).map(lambda parts: "".join(parts).encode())
NAMES = st.sampled_from(["a", "b c/d", "a b/c", 'é "q"\\', "e", "git~1", ".gitattributes"])
CONTENT = TEXT | st.binary(max_size=4) | TEXT.map(Executable) | st.just(b"* text\n" * 9)
FILES = st.dictionaries(NAMES, CONTENT | st.just(Link(b"../x")), max_size=4).filter(
    lambda files: not isinstance(files.get(".gitattributes"), Link)
)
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


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(FILES, min_size=2, max_size=5))
@example([{"e": b"1\n", "a b/c": b"x\n" * 9}, {"e/f": b"\0", "c b/a": b"x\n" * 9}, {"e": b""}])
def test_any_changes_come_back_exactly_from_a_tasks_file(trees):
    texts = (task(tests=write_patch(*pair)).toml() for pair in pairwise(trees))
    patches = [read_patch(tomllib.loads(text).get("tests", "")) for text in texts]
    starts = [trees[0], *range(len(patches) - 1)]
    every = apply_patches(list(zip(starts, patches, strict=True)))
    assert [dict(Overlay(*pair)) for pair in zip(trees, every, strict=False)] == trees[1:]


def test_git_applies_a_tasks_patch_to_a_checkout(tmp_path):
    before = {"old.py": b"x\n" * 9, "run": b"", "a.py": b"1\r\n", "logo": b"\0", "l1": b"\xe9\n"}
    after = {"new name.py": b"x\n" * 9, "run": Executable(b""), "a.py": b"2", "logo": b"\0\1"}
    after |= {"l1": b"\xe8\n", "to": Link(b"a.py")}
    commit(repository := tmp_path / "repository", "Start", before)
    (tmp_path / "patch").write_bytes((patch := write_patch(before, after)).encode())
    git(repository, "apply", "--index", "../patch")
    run = partial(run_git, repository)
    assert read_files(run, run("ls-files", "--stage", "-z")) == after
    assert "rename to new name.py" in patch


def test_a_task_has_a_projects_links_and_modes_and_may_move_a_file(tmp_path):
    files = {"a.py": Executable(SOURCE["a.py"]), "to.py": Link(b"a.py"), "b.py": b"1\n"}
    path = write_suite(tmp_path, [{}, files]).with_stem("t1")
    fields = tomllib.loads(path.read_text()) | {"new_files": ["*.py"]}
    fields["reference"] += write_patch({"b.py": b"1\n"}, {"c/d.txt": b"1\n"})
    path.write_text(Task(**fields).toml())
    loaded = load_suite(str(tmp_path)).exercises[1]
    assert loaded.graded_files(loaded.support, loaded.reference) == {
        "a.py": Executable(SOLVED["a.py"]),
        "to.py": Link(b"a.py"),
        "c/d.txt": b"1\n",
    }
    paths = ("c/d.txt", "e.py", "to.py", "to.py/e.py", "c/e.txt")
    assert [p for p in paths if loaded.may_write(p)] == ["c/d.txt", "e.py"]


def test_a_digest_is_of_the_content_however_it_is_stored(tmp_path):
    def last(name, *snapshots):
        (tmp_path / name).mkdir()
        write_suite(tmp_path / name, snapshots)
        return replace(load_suite(str(tmp_path / name)).exercises[-1], id="python/a").digest

    direct = last("direct", {"b": b"2"})
    assert last("by way of another", {"b": b"1", "c": b""}, {"b": b"2"}) == direct
    assert last("another mode", {"b": Executable(b"2")}) != direct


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
        ("-y = 2", "-y = 5", "`reference` does not apply: patch failed: a.py:1"),
        ("/a.py", "/../a.py", "a path inside the project"),
        ("+y = 3", "+z = 3\n+y = 3", "check the counts"),
        ("-y = 2\\r\n", "", "check the counts"),
        ('"first"', '"last"', "no snapshot 'last'"),
        ("instructions", "instruction", "Did you mean instructions"),
    ],
)
def test_a_slip_in_a_task_is_named(tmp_path, old, new, message):
    path = write_suite(tmp_path, [{}] * 3).with_stem("t1")
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"t1.toml.*{message}"):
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
