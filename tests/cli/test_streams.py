"""Output that nobody reads, and addresses that can't be."""

import os
import subprocess

import pytest

from tests.product import COMMAND, cli


@pytest.mark.parametrize(("redirection", "code"), [(">&-", 0), (">/dev/full", 1)])
def test_a_closed_or_full_stdout_gives_no_traceback(address, redirection, code):
    command = ["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, "list", "--server", address]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (code, code), done.stderr


def test_a_reader_that_leaves_is_no_error(address):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "list", "--json", "--server", address]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_port_over_65535_is_refused():
    done = cli("list", "--server", "127.0.0.1:99999")
    assert done.returncode == 2 and "over 65535" in done.stderr
