"""Small git repositories, made commit by commit."""

import os
import subprocess

from evaluator.grading import Grader
from evaluator.mining import Finding, MiningRequest, mine
from evaluator.spec import GradeOptions, TrialOptions
from evaluator.suites import load_suite
from evaluator.trial import evaluate
from evaluator.trial.apply import Applier

CORE, TEST = "crates/core.py", "tests/test_core.py"
CRATES = {
    "pyproject.toml": '[project]\nname = "crates"\nversion = "1"\n',
    "crates/__init__.py": "",
    CORE: "def count(n):\n    return n // 12\n",
    TEST: "from crates import core\n\ndef test_none():\n    assert core.count(0) == 0\n",
}
ROUNDED_UP = {
    CORE: "def count(n):\n    return (n + 11) // 12\n",
    TEST: CRATES[TEST] + "\ndef test_one_over():\n    assert core.count(13) == 2\n",
}


def git(folder, *words, date="2025-06-01"):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for who in ("GIT_AUTHOR", "GIT_COMMITTER"):
        env |= {f"{who}_NAME": "a", f"{who}_EMAIL": "a@localhost", f"{who}_DATE": f"{date}T12:00Z"}
    return subprocess.check_output(["git", *words], cwd=folder, env=env, text=True).strip()


def commit(folder, message, files, date="2025-06-01"):
    """None deletes a file. Gives the commit's id."""
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            (folder / path).unlink()
        else:
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message, date=date)
    return git(folder, "rev-parse", "HEAD")


async def findings_of(repository, output, **options):
    request = MiningRequest(str(repository), output, **options)
    return [each async for each in mine(request) if isinstance(each, Finding)]


def merge(folder, branch, message, into="main"):
    git(folder, "switch", "-q", into)
    git(folder, "merge", "-q", "--no-ff", "-m", message, branch)
    return git(folder, "rev-parse", "HEAD")


def crates(folder, files=None):
    """A Python project whose `count` rounds down."""
    return commit(folder, "Start", {**CRATES, **(files or {})})


def round_up(folder, files=None, message="Round the count of crates up"):
    """The commit that makes a task of `crates`."""
    return commit(folder, message, {**ROUNDED_UP, **(files or {})})


async def task_of(repository, output, **options):
    findings = await findings_of(repository, output, **{"limit": 1} | options)
    assert findings[-1].exercise, findings
    return next(e for e in load_suite(str(output)).exercises if e.id == findings[-1].exercise)


async def status_of(exercise, files):
    return (await Grader().grade(exercise, files, GradeOptions())).status


async def judged_reply(exercise, reply, edit_format):
    applier = Applier(exercise, exercise.stub, TrialOptions(edit_format=edit_format))
    return await evaluate(
        applier, reply, lambda files: Grader().grade(exercise, files, GradeOptions())
    )
