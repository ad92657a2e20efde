"""What an agent gets, what we take from it, and how it is stopped."""

import asyncio
import os
import subprocess
import sys
from dataclasses import replace

import pytest

from evaluator import folders
from evaluator.attempt import Ending, Outcome
from evaluator.edits import EditStatus
from evaluator.errors import InputError, SolverError
from evaluator.sandbox import SandboxChoice
from evaluator.spec import TrialOptions
from evaluator.suites import load_suite
from evaluator.verdict import Status
from tests.product import cli_runs, own_suite, starter
from tests.solvers.agent.trials import is_running, play, reply_of, writing

pytestmark = pytest.mark.toolchain

SOLVE = writing(starter().reference)
WITH_DATA = replace(starter(), support={"data.txt": b"given\n", "notes.txt": b"kept\n"})
NAP = f"86400.{os.getpid()}"


def test_a_script_with_no_model_solves_and_has_no_well_formed_rate():
    [run] = cli_runs("run", "--exercise", "python/clamp", "--agent", SOLVE)
    assert (run["summary"]["solved"], run["summary"]["well_formed_rate"]) == (1, None)


async def test_the_recorded_prompt_is_what_the_agent_got():
    command = 'cat; cmp -s "$EVALUATOR_FEEDBACK_FILE" /dev/null && echo "#" >>clamp.py; touch a.txt'
    options = TrialOptions(attempts=3, system_prefix="Be brief.")
    _, attempts = await play(command, options=options)
    assert [a.edit.status for a in attempts] == ["applied", "no_edit", "no_edit"]
    assert [a.reply.text for a in attempts] == [a.prompt[0].content for a in attempts]
    first, second, third = (attempt.reply.text for attempt in attempts)
    assert first.startswith(f"Be brief.\n{starter().instructions.strip()}")
    assert "SEARCH" not in first
    assert second.startswith(first)
    assert "discarded: a.txt" in second
    assert attempts[0].feedback in second
    assert attempts[0].feedback in third


async def test_the_repo_holds_the_earlier_attempts_and_nothing_hidden(monkeypatch):
    monkeypatch.setenv("HOST_ONLY", "of the host")
    command = "git log --format=%s; git status --short; ls; echo $HOST_ONLY; echo '#' >>clamp.py"
    _, attempts = await play(command, exercise=WITH_DATA, options=TrialOptions())
    assert attempts[1].reply.text == "Attempt 1\nStub\nclamp.py\ndata.txt\nnotes.txt\n\n"
    assert attempts[1].edit.files == {"clamp.py": f"{starter().stub['clamp.py']}#\n#\n"}


async def test_a_name_that_git_dislikes_does_not_stop_the_retry():
    _, attempts = await play("mkdir -p git~1; echo >>git~1/a.py", options=TrialOptions())
    assert attempts[1].edit.files["git~1/a.py"] == "\n\n"


async def test_the_only_network_is_loopback():
    reply = await reply_of("tail -n +3 /proc/net/dev | cut -d: -f1")
    assert reply.text.split() == ["lo"]


@pytest.mark.parametrize(
    ("exercise", "command"),
    [
        ("go/clamp", "go build ./..."),
        ("rust/clamp", "cargo build"),
        ("javascript/clamp", "jest --version"),
        ("python/clamp", "python3 -m pytest --version"),
    ],
)
async def test_the_agent_has_the_toolchain_and_build_products_are_not_reported(exercise, command):
    reply = await reply_of(f"true; {command}", exercise=starter(exercise))
    assert (reply.hint, reply.dropped, reply.payload.files) == ("", (), starter(exercise).stub), (
        reply.text
    )


async def test_changes_to_other_files_are_dropped_and_reported():
    litter = "python3 -m py_compile clamp.py; touch .history; python3 -m venv --without-pip env"
    others = "echo 1 >data.txt; rm notes.txt; echo 'def test_a(): pass' >clamp_test.py"
    command = f"{SOLVE}; touch extra.py; {others}; {litter}; git commit -qam Mine; rm -r .git"
    outcome, [attempt] = await play(command, exercise=WITH_DATA)
    assert (outcome, attempt.verdict.tests_total) == (Outcome.SOLVED, 5)
    assert attempt.reply.dropped == ("clamp_test.py", "data.txt", "notes.txt")
    assert attempt.edit.files.keys() == {"clamp.py", "extra.py"}
    assert "+++ b/clamp.py" in attempt.edit.diff


@pytest.mark.parametrize(
    "command",
    [
        r"printf '\377\376' >clamp.py",
        "head -c 100 /dev/zero >clamp.py",
        "yes | head -c 20000000 >clamp.py",
        "ln -sf elsewhere clamp.py",
        "rm clamp.py; mkfifo clamp.py",
    ],
)
async def test_a_file_that_is_not_plain_text_stays_as_it_was(command):
    _, [attempt] = await play(command)
    assert (attempt.reply.dropped, attempt.edit.status) == (("clamp.py",), EditStatus.NO_EDIT)


async def test_odd_names_and_floods_of_files_are_cut_short():
    reply = await reply_of(r"""touch "$(printf '\377.py')"; seq -f 'a%g.py' 400 | xargs touch""")
    assert (len(reply.payload.files), len(reply.dropped), reply.dropped[-1]) == (
        201,
        101,
        "and 101 more",
    )


@pytest.mark.parametrize("sandbox", [SandboxChoice.AUTO, SandboxChoice.NONE])
async def test_a_hanging_agent_is_stopped_with_its_children_and_still_graded(sandbox):
    child = f"{'setsid' if sandbox is SandboxChoice.AUTO else ''} sleep {NAP}"
    command = f"{SOLVE}; trap '' TERM; echo waiting; {child} & sleep {NAP}"
    outcome, [attempt] = await play(command, seconds=1, sandbox=sandbox)
    assert (outcome, attempt.reply.ending) == (Outcome.SOLVED, Ending.AGENT_LIMIT)
    assert attempt.reply.text == "waiting\n"
    assert "`agent.seconds`" in attempt.reply.hint
    assert not is_running("sleep", NAP)


async def test_a_child_left_behind_does_not_hold_the_attempt_up():
    reply = await reply_of(f"sleep {NAP} & echo done")
    assert (reply.ending, reply.text) == (Ending.COMPLETE, "done\n")
    assert not is_running("sleep", NAP)


async def test_endless_output_is_a_limit():
    reply = await reply_of("yes")
    assert (reply.ending, len(reply.text)) == (Ending.AGENT_LIMIT, 400_000)


async def test_cancelling_kills_the_sandbox():
    task = asyncio.create_task(play(f"setsid sleep {NAP} & sleep {NAP}"))
    while not (is_running("sleep", NAP) or task.done()):
        await asyncio.sleep(0.05)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert not is_running("sleep", NAP)


async def test_fixing_the_target_and_breaking_an_old_test_is_a_regression():
    [exercise] = [e for e in load_suite("maintenance").exercises if e.name == "invoice-amounts"]
    # The ledger shares this formatter, and must keep its plain numbers.
    spoiling = r"sed -i 's/{sign}{units}\./{sign}{units:,}./' billing/money.py"
    outcome, [attempt] = await play(f"{writing(exercise.reference)}; {spoiling}", exercise=exercise)
    assert (outcome, attempt.verdict.status) == (Outcome.UNSOLVED, Status.FAILED)
    assert attempt.verdict.fixed
    assert attempt.verdict.broken


@pytest.mark.parametrize(
    "command", ["./my\\ agent", "sh 'my agent'", "A=1 sh ~/my\\ agent", "mine"]
)
async def test_a_script_of_the_host_is_shown_alone_and_read_only(command, tmp_path, monkeypatch):
    script = tmp_path / "my agent"
    script.write_text(f'#!/bin/sh\n{SOLVE}; ls "${{0%/*}}"; [ -w "$0" ] || echo fixed')
    script.chmod(0o777)
    (tmp_path / "mine").symlink_to(script)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:{tmp_path}")
    if "~" in command:
        monkeypatch.setenv("EVALUATOR_CACHE", str(folders.cache()))
        monkeypatch.setenv("HOME", str(tmp_path))
    outcome, [attempt] = await play(command)
    assert (outcome, attempt.reply.text) == (Outcome.SOLVED, "my agent\nfixed\n")


async def test_a_named_folder_and_a_python_environment_are_shown(tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (next(tmp_path.glob("env/lib/*/site-packages")) / "installed.py").write_text("word = 'hello'")
    (tmp_path / "code").mkdir()
    (tmp_path / "code/mine.py").write_text("import installed; print(installed.word)")
    reply = await reply_of(f"PYTHONPATH={tmp_path}/code {tmp_path}/env/bin/python -m mine")
    assert reply.text == "hello\n"


async def test_a_program_installed_by_npm_gets_node_and_its_packages(tmp_path):
    modules = tmp_path / "node_modules"
    modules.mkdir()
    (modules / "word.js").write_text("module.exports = 'hello'")
    (modules / "main.js").write_text("#!/usr/bin/env node\nconsole.log(require('word'))")
    (modules / "main.js").chmod(0o755)
    (tmp_path / "agent").symlink_to(modules / "main.js")
    assert (await reply_of(str(tmp_path / "agent"))).text == "hello\n"


async def test_a_folder_that_holds_the_suite_is_refused(tmp_path):
    own_suite(tmp_path / "suite")
    with pytest.raises(SolverError, match="hidden test or the reference of python/clamp"):
        await play(f"ls {tmp_path}/suite")


@pytest.mark.parametrize(
    ("command", "limits", "message"),
    [
        (" ", {}, "takes a shell command"),
        ("echo 'a", {}, "not a valid shell command"),
        ("aidr --yes", {}, "'aidr' was not found"),
        ("python3 absent.py", {}, "absent.py was not found"),
        (__file__, {}, "not executable"),
        ("ls ~/", {}, "home folder"),
        ("ls {home}", {}, "evaluator's own data"),
    ],
)
async def test_wrong_input_is_refused_at_once(command, limits, message, home):
    with pytest.raises(InputError, match=message):
        await play(command.format(home=home), **limits)


async def test_a_program_that_the_sandbox_lacks_is_our_error():
    with pytest.raises(SolverError, match=r"did not start \(exit code 127.*not found") as caught:
        await play("cd . && no-such-agent")
    assert caught.value.fatal
