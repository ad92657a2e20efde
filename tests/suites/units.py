"""A task of our own in SWE-bench's format. Its repository is a folder, by `insteadOf`."""

import json

from evaluator.suites.patches import write_patch
from tests.mining.repositories import commit

FROZEN = """name: testbed
channels: [defaults]
dependencies:
  - python=3.9.20=he870216_1
  - openssl=3.0.15=h5eee18b_0
  - pip: [pytest==6.2.5, attrs==23.1.0, iniconfig==2.0.0, packaging==23.1, pluggy==1.0.0,
          py==1.11.0, toml==0.10.2]
"""
LENGTH = "units/length.py"
WRONG = '"""Lengths."""\n\n\ndef metres(feet):\n    return feet * 0.3\n'
RIGHT = WRONG.replace("0.3", "0.3048")
OLD_TESTS = """import importlib.metadata
import socket

import pytest
from units.length import metres

@pytest.mark.parametrize("words", ["no feet", "no length"])
def test_zero(words):
    assert metres(0) == 0

@pytest.mark.xfail
def test_text():
    metres("1")

def test_installed():
    assert importlib.metadata.version("units") == "1.2"

def test_needs_a_server():
    socket.create_connection(("127.0.0.1", 9))

def test_unlisted():
    assert metres(10) == 3
"""
NEW_TESTS = OLD_TESTS + "\ndef test_one_foot():\n    assert metres(1) == 0.3048\n"
TESTS = "tests/test_length.py"
START = {
    "pyproject.toml": '[project]\nname = "units"\nversion = "1.2"\n',
    "units/__init__.py": "",
    "units/unused.py": "pass\n",
    LENGTH: WRONG,
    TESTS: OLD_TESTS,
}
KEPT = ("test_zero[no", "test_text", "test_installed", "test_needs_a_server")


def patch(after, before=START):
    sides = (
        {p: text.encode() for p, text in s.items() if text is not None}
        for s in (before, before | after)
    )
    return write_patch(*sides)


def make_github(folder):
    """Gives the task's base commit, and the variables that lead git to the folder."""
    (folder / "example").mkdir()
    base = commit(folder / "example/units", "Start", START)
    commit(folder / "example/units", "The answer", {LENGTH: RIGHT})
    rule = {"COUNT": "1", "KEY_0": f"url.{folder.as_uri()}/.insteadOf"}
    rule["VALUE_0"] = "https://github.com/"
    return base, {f"GIT_CONFIG_{name}": value for name, value in rule.items()}


def usual_row(base):
    return {
        "instance_id": "example__units-1",
        "repo": "example/units",
        "base_commit": base,
        "problem_statement": "A foot is 0.3048 m.",
        "patch": patch({LENGTH: RIGHT}),
        "test_patch": patch({TESTS: NEW_TESTS}),
        "FAIL_TO_PASS": json.dumps([f"{TESTS}::test_one_foot"]),
        "PASS_TO_PASS": [*(f"{TESTS}::{name}" for name in KEPT), "[100%]"],
        "environment": FROZEN,
    }
