"""What is deleted from the cache is made again, and never charged to a solution."""

import shutil

import pytest

from evaluator.errors import SetupError
from evaluator.grading.executor import TestExecutor as Executor
from evaluator.grading.jobs import Job
from evaluator.limits import Limits
from evaluator.suites import load_suite
from evaluator.toolchains import ToolchainResolver, cache

pytestmark = pytest.mark.toolchain


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALUATOR_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def job():
    clamp = next(each for each in load_suite("starter").exercises if each.id == "python/clamp")
    return Job(clamp, clamp.reference, Limits())


def whole(folder):
    shutil.rmtree(folder)


def part(folder):
    shutil.rmtree(next(path for path in folder.glob("shelf/*/**/_pytest") if path.is_dir()))


def passes(result):
    return result.cases and {case.outcome for case in result.cases} == {"passed"}


@pytest.mark.parametrize("delete", [whole, part])
def test_deleted_before_a_test(own_cache, job, delete):
    executor = Executor(ToolchainResolver())
    assert passes(executor.run(job))
    delete(own_cache)
    assert passes(executor.run(job))


def deleting_during_tests(monkeypatch, job, deletions):
    original = Executor._run_once

    def run_once(self, ready, *rest):
        test = ready.runner.test
        monkeypatch.setattr(ready.runner, "test", lambda *a: (next(deletions, 0), test(*a))[1])
        return original(self, ready, *rest)

    monkeypatch.setattr(Executor, "_run_once", run_once)


def test_deleted_during_a_test(own_cache, job, monkeypatch):
    deleting_during_tests(monkeypatch, job, (delete(own_cache) for delete in (part, whole)))
    assert passes(Executor(ToolchainResolver()).run(job))


def test_deleted_every_time_is_our_error(own_cache, job, monkeypatch):
    monkeypatch.setattr("evaluator.grading.executor._TRIES", 1)
    monkeypatch.setattr("evaluator.toolchains.contents.RECENT_SECONDS", 0)
    deleting_during_tests(monkeypatch, job, (part(own_cache) for _ in range(9)))
    with pytest.raises(SetupError, match="vanishing"):
        Executor(ToolchainResolver()).run(job)


def test_deleted_while_a_folder_is_made(own_cache):
    deletions = (whole(own_cache) for _ in range(1))

    def make(folder):
        (folder / "first").touch()
        next(deletions, None)
        (folder / "second").mkdir(parents=True)

    folder = cache.cache_dir("thing", 1)
    ToolchainResolver().make(folder, "Making it", make)
    assert (folder / "first").exists()
