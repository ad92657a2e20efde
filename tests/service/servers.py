"""Servers with a config, and a suite that is quick to grade."""

import subprocess
from contextlib import contextmanager

import pytest
from evaluator_client import Client, ServiceError

from evaluator.config import load_config
from evaluator.service.in_process import local_service
from evaluator.service.server import ServerOptions
from tests.product import COMMAND

_SETTINGS = """\
[test]
language = "sh"
command = 'sh "$TEST" "$SOLUTION" > report.xml'
report = "report.xml"
"""
_TEST = """\
[ "$(sh "$1")" = {number} ] || failure='<failure/>'
echo "<testsuite><testcase name='prints'>$failure</testcase></testsuite>"
"""


def shell_suite(folder, count=1, settings=""):
    """The task `sh/taskN` is solved by `echo N`."""
    files = {"suite.toml": _SETTINGS + settings}
    for number in range(1, count + 1):
        files[f"prompts/task{number}.md"] = f"Print the number {number}.\n"
        files[f"tests/task{number}.sh"] = _TEST.format(number=number)
        files[f"ref/task{number}.sh"] = f"echo {number}\n"
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def echo(text):
    return f"```sh\necho {text}\n```\n"


@contextmanager
def configured(folder, text="", **settings):
    """A client of a service in this process, which has this config."""
    (folder / "server.toml").write_text(text)
    config = load_config(folder / "server.toml")
    with (
        local_service(ServerOptions(config=config, **settings)) as address,
        Client(address) as client,
    ):
        client.address = address
        yield client


@contextmanager
def serve(log, *flags, **options):
    """`evaluator serve`, killed at the end. Gives the process and its address on loopback."""
    command = [*COMMAND, "serve", *map(str, flags)]
    with (
        log.open("a") as errors,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, **options) as process,
    ):
        try:
            line = process.stdout.readline().decode()
            assert line.startswith("Listening on "), log.read_text()
            yield process, f"127.0.0.1:{line.strip().rpartition(':')[2]}"
        finally:
            process.kill()


def refusal(call, *arguments):
    with pytest.raises(ServiceError) as caught:
        answer = call(*arguments)
        if hasattr(answer, "__next__"):
            next(answer)
    return caught.value
