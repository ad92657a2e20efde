"""The product as a user has it: the command, a server process, and a model's answers."""

import json
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import cache

from evaluator_client import v1

from evaluator.edits import write_change
from evaluator.suites import load_suite
from evaluator.suites.sources import bundle

COMMAND = (sys.executable, "-m", "evaluator")
CLAMP = "python/clamp"


def cli(*arguments, **options):
    command = [*COMMAND, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=600, **options)


def cli_runs(*arguments, code=0):
    done = cli(*arguments, "--json")
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout)["runs"]


@contextmanager
def started(*arguments):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *map(str, arguments)], **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def server(address):
    with started("serve", "--listen", address) as process:
        assert process.stdout.readline() == f"Listening on {address}\n", process.stderr.read()
        yield process


def free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return f"127.0.0.1:{probe.getsockname()[1]}"


def eventually(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return found


@cache
def starter(exercise_id=CLAMP):
    return next(each for each in load_suite("starter").exercises if each.id == exercise_id)


def own_suite(folder):
    """A suite that holds a copy of python/clamp. Gives that exercise's folder."""
    inside = "python/exercises/practice/clamp"
    return shutil.copytree(bundle() / "starter" / inside, folder / inside)


def right(exercise_id=CLAMP):
    """A reply in the `whole` format, which applies whatever came before."""
    exercise = starter(exercise_id)
    return write_change(exercise.stub, exercise.reference, "whole")


def wrong(exercise_id=CLAMP):
    """Applies, and leaves the stub as good as it was."""
    stub = starter(exercise_id).stub
    return write_change(stub, {path: f"\n{text}" for path, text in stub.items()}, "whole")


def spec(model="reference", *, suite="starter", exercises=(CLAMP,), samples=1, **pace):
    """`model` is a baseline's name or a `ScriptedModel`."""
    scripted = not isinstance(model, str)
    return v1.RunSpec(
        selection=v1.Selection(suite=str(suite), exercises=exercises),
        model={"model": "openai/gpt-4o", "api_base": model.url} if scripted else {"model": model},
        trial=v1.TrialOptions(edit_format="whole"),
        pace=v1.Pace(**pace),
        samples=samples,
    )


def model_flags(model):
    return ("--model", "openai/gpt-4o", "--api-base", model.url, "--edit-format", "whole")


def finished(client, run_spec):
    return client.wait(client.create_run(run_spec).id)
