import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from evaluator import differ, folders
from evaluator.attempt import Attempt, Edit, Reply
from evaluator.edits import EditStatus
from evaluator.errors import SetupError
from evaluator.exercise import Exercise
from evaluator.project_task import ProjectTask
from evaluator.tree import Executable, Link, mode_of
from evaluator.verdict import Status, Verdict
from evaluator.workspace import Workspace


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALUATOR_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(differ, "_idle", [])
    return tmp_path / "home"


def exercise(stub, **support):
    tests, reference = {"test_a.py": b"hidden"}, {"a.py": "secret"}
    return Exercise("python/a", "python", "Do it.", stub, tests, support, reference)


def attempt(number, files=None):
    edit = Edit(EditStatus.APPLIED, files or {})
    return Attempt(number, 0, (), Reply(""), edit, Verdict(Status.FAILED))


def git(folder, *arguments, stdin=None):
    command = ["git", *arguments]
    return subprocess.run(command, cwd=folder, input=stdin, capture_output=True, check=True).stdout


def checkout(workspace):
    folder = Path(tempfile.mkdtemp(dir=folders.home().parent))
    for path, data in workspace.export().items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(data, Link):
            (folder / path).symlink_to(data.decode())
        else:
            (folder / path).write_bytes(data)
            (folder / path).chmod(int(mode_of(data)[-3:], 8))
    return folder


def contents(folder):
    paths = [p for p in folder.rglob("*") if p.is_file() and ".git" not in p.parts]
    return {str(p.relative_to(folder)): p.read_bytes().decode() for p in paths}


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"a": "1\r\n2\r\n"}, {"a": "1\r\n3\r\n"}),
        ({"a": "1\r\n"}, {"a": "1\n"}),
        ({"a": "1\n"}, {"a": "1"}),
        ({"a": ""}, {"a": "\ufeff\0\f\u2028 \n\n"}),
        ({"a": "1\n"}, {'-my dir/ü "x"\t*.py': "1\n"}),
        ({"a.b": "1\n", "a/c/d": "2\n", "a0": "3\n"}, {"a.b": "1\n", "a": "2\n"}),
        ({"a": "1\n"}, {}),
    ],
)
def test_a_diff_turns_the_files_before_into_the_files_after(before, after, tmp_path):
    workspace = Workspace(exercise(before))
    folder = checkout(workspace)
    diff = workspace.commit(attempt(1), after)
    git(folder, "fsck", "--strict")
    git(folder, "apply", stdin=diff.encode())
    assert contents(folder) == after


def test_git_settings_of_the_exercise_and_the_host_change_nothing(tmp_path, monkeypatch):
    def diff(**support):
        workspace = Workspace(exercise({"a": "0\r\n1\r\n"}, **support))
        assert contents(checkout(workspace))["a"] == "0\r\n1\r\n"
        return workspace.commit(attempt(1), {"a": "0\r\n2\r\n", "new": "3\n"})

    plain = diff()
    assert " 0\r\n-1\r\n+2\r\n" in plain
    for name in ("GIT_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE", "GIT_WORK_TREE"):
        monkeypatch.setenv(name, str(tmp_path / "other"))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    differ._idle.pop().close()
    assert diff(**{".gitignore": b"*\n", ".gitattributes": b"* text -diff\n"}) == plain
    assert not (tmp_path / "other").exists()


def test_the_repo_has_a_commit_an_attempt_and_no_tests_or_reference():
    task = exercise({"a.py": "0\n"}, Makefile=b"all:\n")
    files = [{"a.py": "0\n"}, {"a.py": "1\n"}]
    workspace = Workspace(task)
    assert workspace.commit(attempt(1), files[0]) == ""
    workspace.commit(attempt(2), files[1])
    folder = checkout(workspace)
    assert git(folder, "log", "--format=%s") == b"Attempt 2\nAttempt 1\nStub\n"
    assert contents(folder) == {"a.py": "1\n", "Makefile": "all:\n"}
    head = git(folder, "rev-parse", "HEAD")
    rebuilt = Workspace(task, [attempt(1, files[0]), attempt(2, files[1])])
    assert git(checkout(rebuilt), "rev-parse", "HEAD") == head


def test_a_project_has_its_links_and_modes_and_an_edit_keeps_a_mode():
    support = {"run": Executable(b"1\n"), "to": Link(b"/etc/hostname"), "gone": b""}
    task = ProjectTask("x/a", "x", "", {"a": "1\n"}, {}, support, executable=("a",))
    workspace = Workspace(task)
    diff = workspace.commit(attempt(1), {"a": "2\n", "run": "2\n", "gone": None})
    folder = checkout(workspace)
    assert "old mode" not in diff and "deleted file mode" in diff
    assert git(folder, "status", "--porcelain") == b""
    listed = git(folder, "ls-tree", "--format=%(objectmode) %(path)", "HEAD").decode()
    assert listed == "100755 a\n100755 run\n120000 to\n"


def test_names_that_only_windows_forbids_are_kept():
    files = {"a:b": "2", "c/git~1/d": "3"}
    workspace = Workspace(exercise({"a": "1"}))
    workspace.commit(attempt(1), files)
    assert contents(checkout(workspace)) == files


def test_a_trial_that_changes_nothing_writes_nothing(home):
    workspace = Workspace(exercise({"a": "1"}))
    workspace.commit(attempt(1), {"a": "1"})
    assert not home.exists()


def test_a_home_that_cannot_be_written_is_our_fault(home):
    home.write_text("a file")
    workspace = Workspace(exercise({"a": "1"}))
    with pytest.raises(SetupError, match="EVALUATOR_HOME"):
        workspace.commit(attempt(1), {"a": "2"})


@pytest.mark.parametrize("fate", ["killed", "deleted", "full"])
def test_a_git_that_stayed_up_is_replaced_when_it_must_be(fate, home, monkeypatch):
    def diff():
        return Workspace(exercise({"a": "1\n"})).commit(attempt(1), {"a": ".\n"})

    first = diff()
    [kept] = differ._idle
    if fate == "killed":
        kept._process.kill()
    elif fate == "deleted":
        shutil.rmtree(home)
    else:
        monkeypatch.setattr(differ, "_MOST_BYTES", 0)
    assert diff() == first and first.endswith("-1\n+.\n")
    assert not kept.repo.folder.exists()


HOLD = """
from evaluator import differ, folders, workspace
differ.diff({}, {"a": b""}, workspace._scratch)
print(differ._idle[0].repo.folder, flush=True)
input()
"""


def test_repos_of_killed_processes_are_removed_and_those_of_live_ones_stay(home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [sys.executable, "-c", HOLD]
    with subprocess.Popen(command, **pipes) as killed, subprocess.Popen(command, **pipes) as live:
        folders = [home / process.stdout.readline().strip() for process in (killed, live)]
        killed.kill()
        killed.wait()
        assert [folder.exists() for folder in folders] == [True, True]
        workspace = Workspace(exercise({"a": "1"}))
        workspace.export()
        assert [folder.exists() for folder in folders] == [False, True]
        live.communicate("\n")
    assert not folders[1].parent.exists()


LEAVES_AT_EXIT = """
import atexit, pathlib, sys, psutil
atexit.register(lambda: print(len(psutil.Process().children())))
from evaluator import differ
differ.diff({"a": b"1"}, {"a": b"2"}, lambda: pathlib.Path(sys.argv[1]))
print(len(psutil.Process().children()))
"""


def test_git_is_ended_before_the_interpreter_is_torn_down(tmp_path):
    command = [sys.executable, "-c", LEAVES_AT_EXIT, tmp_path]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.stdout.split(), done.stderr) == (["1", "0"], "")
