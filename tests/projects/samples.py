"""Small projects of our own, one for each stack. `fixtures/NAME.toml` holds two commits: the first
has `clamp`, and the second adds `wrap` with its test."""

import os
import subprocess
import tomllib
from datetime import UTC, datetime
from pathlib import Path

from evaluator.exercise import Exercise
from evaluator.grading.executor import TestExecutor
from evaluator.grading.jobs import Job
from evaluator.languages import detect_project
from evaluator.limits import Limits
from evaluator.runners.project import only
from evaluator.toolchains import BuildEnvironment, ToolchainResolver

SAMPLES = {
    path.stem: tomllib.loads(path.read_text())
    for path in sorted(Path(__file__).with_name("fixtures").glob("*.toml"))
}
DATE = datetime(2025, 6, 1, tzinfo=UTC)
EXECUTOR = TestExecutor(ToolchainResolver())
# The short chains have javac's own code compiled, which makes its frames larger.
LONG_CHAIN = "class Chain {{ {} }}".format(
    "".join(
        f"Object a{n} = new StringBuilder(){'.append(1)' * (40 if n else 450)};"
        for n in range(60, -1, -1)
    )
)


def files_of(name, commits=None):
    """After so many commits, or all."""
    changes = [commit["files"] for commit in SAMPLES[name]["commits"][:commits]]
    return {path: text.encode() for files in changes for path, text in files.items()}


def make_repository(name, folder):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for who in ("AUTHOR", "COMMITTER"):
        env |= {f"GIT_{who}_NAME": "test", f"GIT_{who}_EMAIL": "test@localhost"}
        env |= {f"GIT_{who}_DATE": DATE.isoformat()}
    subprocess.run(["git", "init", "-q", "-b", "main", folder], env=env, check=True)
    for commit in SAMPLES[name]["commits"]:
        for path, text in commit["files"].items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        for words in (("add", "-A"), ("commit", "-qm", commit["message"])):
            subprocess.run(["git", *words], cwd=folder, env=env, check=True)
    return folder


def exercise_of(files, test_files=()):
    """A task that starts from the project as it stands."""
    project = detect_project(files)
    pins = project.pin(BuildEnvironment(ToolchainResolver()), DATE)
    return Exercise(
        id=f"{project.language}/sample",
        runner=project.runner,
        instructions="",
        stub={path: data.decode() for path, data in project.source.items()},
        tests=project.tests,
        support={**project.support, **pins.support},
        options={**pins.options, **only(test_files)},
        new_files=project.new_files,
    )


def run(exercise, changed=()):
    return EXECUTOR.run(Job(exercise, {**exercise.stub, **dict(changed)}, Limits(), True))


def outcomes(result):
    return {case.name: case.outcome for case in result.cases}
