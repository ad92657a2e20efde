"""Which back end a command gets, and what it says about it."""

import json
import os
import subprocess
import sys
from dataclasses import replace

import landlockpy
import pytest
from grpc import StatusCode
from typer.testing import CliRunner

from evaluator.cli.app import app
from evaluator.cli.connection import sandbox_choice
from evaluator.errors import BrokenExerciseError, InputError, SetupError
from evaluator.grading import Grader
from evaluator.grading.executor import TestExecutor as Executor
from evaluator.limits import Limits
from evaluator.sandbox import Mount, SandboxChoice, SandboxSpec, select_backend
from evaluator.spec import GradeOptions
from evaluator.suites import load_suite
from evaluator.toolchains import ToolchainResolver
from tests.product import cli
from tests.service.servers import configured, refusal, shell_suite
from tests.solvers.agent.trials import play

pytestmark = pytest.mark.toolchain

# The limit belongs to the new user namespace, so it holds for this process tree alone.
NO_NAMESPACES = (
    'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --bounding-set=-all "$@"'
)


@pytest.fixture
def broken_bubblewrap(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: Permission denied' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")


@pytest.fixture
def clamp():
    return next(each for each in load_suite("starter").exercises if each.id == "python/clamp")


def test_with_namespaces_forbidden_the_starter_suite_is_solved():
    run = [sys.executable, "-m", "evaluator", "run", "--no-cache", "--fail-under", "1"]
    command = ["unshare", "-Ur", "sh", "-c", NO_NAMESPACES, "sh", *run]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "The sandbox was Landlock, which is weaker" in done.stdout


def test_landlock_is_taken_where_bubblewrap_cannot_be_installed(monkeypatch):
    def offline(_):
        raise SetupError("No route to conda-forge.")

    monkeypatch.setattr("shutil.which", lambda *_, **__: None)
    assert select_backend(SandboxChoice.AUTO, offline).name == "landlock"


@pytest.mark.usefixtures("broken_bubblewrap")
def test_a_sandbox_that_was_asked_for_is_never_replaced():
    arguments = ("run", "--exercise", "python/clamp", "--json")
    refused, allowed = cli(*arguments, "--sandbox", "bubblewrap"), cli(*arguments, "--no-sandbox")
    assert refused.returncode == 2
    assert "Permission denied" in refused.stderr
    assert "--no-sandbox" in refused.stderr
    assert allowed.returncode == 0, allowed.stderr
    assert '"sandbox": "none"' in allowed.stdout


@pytest.mark.usefixtures("broken_bubblewrap")
@pytest.mark.parametrize(("abi", "code", "detail"), [(4, 0, "landlock (ABI 4)"), (0, 1, "6.2")])
def test_doctor_names_the_sandbox_and_fails_without_one(monkeypatch, abi, code, detail):
    monkeypatch.setattr(landlockpy, "abi_version", lambda: abi)
    monkeypatch.setattr("evaluator.grading.doctor.LANGUAGES", {})
    result = CliRunner().invoke(app, ["doctor", "--json"])
    assert result.exit_code == code
    assert detail in json.loads(result.stdout)["findings"][1]["detail"]


@pytest.mark.parametrize(("name", "no_sandbox"), [("landlock", True), ("docker", False)])
def test_a_wrong_choice_is_refused(name, no_sandbox):
    with pytest.raises(InputError, match=name):
        sandbox_choice(name, no_sandbox)


def test_a_verdict_is_cached_under_the_back_end_that_gave_it(clamp, request):
    before = Executor(ToolchainResolver()).prepare(clamp, fetch=True)
    request.getfixturevalue("broken_bubblewrap")
    assert Executor(ToolchainResolver()).prepare(clamp, fetch=True) != before


@pytest.mark.parametrize("choice", [SandboxChoice.BUBBLEWRAP, SandboxChoice.LANDLOCK])
def test_a_hidden_folder_inside_a_mount_stays_hidden(tmp_path, choice):
    for name in ("shown", "hidden"):
        (tmp_path / "tool" / name).mkdir(parents=True)
        (tmp_path / "tool" / name / "file").write_text(name)
    (tmp_path / "tool/link").symlink_to("hidden")
    spec = SandboxSpec((Mount(tmp_path / "tool"),), hidden=(tmp_path / "tool/hidden",))
    with ToolchainResolver(choice).sandbox(spec, Limits()) as sandbox:
        assert sandbox.run("sh", "-c", f"cat {tmp_path}/tool/*/file 2>&-").output == "shown"


async def test_only_the_reference_can_make_what_landlock_lacks_an_error(clamp):
    def needing_udp(files):
        needs = "import socket\nsocket.socket(type=socket.SOCK_DGRAM).close()\n"
        return {path: f"{text}\n{needs}" for path, text in files.items()}

    grader, options = Grader(sandbox=SandboxChoice.LANDLOCK), GradeOptions(use_cache=False)
    assert (await grader.grade(clamp, needing_udp(clamp.stub), options)).status != "passed"
    with pytest.raises(BrokenExerciseError, match="reference"):
        await grader.grade(replace(clamp, reference=needing_udp(clamp.reference)), {}, options)


async def test_an_agent_is_refused_under_landlock():
    with pytest.raises(SetupError, match="bubblewrap"):
        await play("true", sandbox=SandboxChoice.LANDLOCK)


@pytest.mark.usefixtures("broken_bubblewrap")
def test_uploads_under_landlock_need_the_configs_word(tmp_path):
    suite = shell_suite(tmp_path / "suite")
    with configured(tmp_path) as client:
        error = refusal(client.upload, suite)
    assert error.code is StatusCode.PERMISSION_DENIED
    assert "allow_landlock_uploads" in str(error)
    with configured(tmp_path, "[server]\nallow_landlock_uploads = true") as client:
        assert client.upload(suite)
