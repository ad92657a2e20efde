"""Writes a store and a bundle with every kind of attempt, as fixtures for later releases.

    python -m tests.store.make_fixtures NAME [EVALUATOR]

EVALUATOR is the command of the release that is to write them.
"""

import gzip
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.scripted_model import BAD_KEY, ScriptedModel
from tests.scripted_tools import EDITOR, in_protocol, turn_of

FIXTURES = Path(__file__).parent / "fixtures"
PLACE = "/fixtures"
"""Stands for the folder of the mined suite and the replies."""
ADDRESS = "http://127.0.0.1:1/v1"
"""Stands for the model's."""

SOLUTION = """\
def clamp(value, low, high):
    if low > high:
        raise ValueError("low is greater than high")
    return max(low, min(high, value))
"""
WRONG = "def clamp(value, low, high):\n    return value\n"
DELETION = "*** Begin Patch\n*** Delete File: unused.sh\n*** End Patch"
MENDING = "*** Begin Patch\n*** Update File: one.sh\n@@\n-echo 0\n+echo 1\n*** End Patch"


def whole(code):
    return f"clamp.py\n```\n{code}```\n"


def create(code):
    return [(EDITOR, {"command": "create", "path": "clamp.py", "file_text": code})]


def answer(request):
    """Each model's name says what it does. The mined task's and `text` fail their first try."""
    match request.body["model"]:
        case "text":
            return whole(SOLUTION if request.turn else WRONG)
        case "tools":
            view = [(EDITOR, {"command": "view", "path": "clamp.py"})]
            return in_protocol([view, create(SOLUTION), "Done."])(request)
        case "patches":
            deletion, mending = ([("apply_patch", {"input": p})] for p in (DELETION, MENDING))
            return in_protocol([deletion, "Done.", mending, "Done."])(request)
        case "editor":
            return whole(SOLUTION)
    return "Clamp the value."


def make(name, command):
    folder = Path(tempfile.mkdtemp())
    shutil.copytree(FIXTURES / "mined", folder / "mined")
    shutil.copy(FIXTURES / "replies.jsonl", folder)
    environment = os.environ | {"EVALUATOR_HOME": str(folder / "home")}
    turns = 99

    def evaluator(*words):
        done = subprocess.run([*command, *words], env=environment, cwd=folder, capture_output=True)
        assert done.stdout or not done.returncode, done.stderr
        return done.stdout

    with ScriptedModel(lambda r: answer(r) if turn_of(r) < turns else BAD_KEY) as model:

        def asking(name, edit_format, flag="--edit-format"):
            return "--model", f"openai/{name}", "--api-base", model.url, flag, edit_format

        def architect(editor, edit_format):
            own = asking("architect", edit_format, "--editor-edit-format")
            return *own, "--editor-model", f"openai/{editor}"

        clamp = ("starter", "--exercise", "python/clamp")
        ids = []
        for label, turns, words in (  # noqa: B007
            ("text", 99, (*clamp, *asking("text", "whole"))),
            ("tools", 99, (*clamp, *asking("tools", "str-replace"))),
            ("architect", 99, (*clamp, *architect("editor", "whole"))),
            ("architect with tools", 99, (*clamp, *architect("tools", "str-replace"))),
            ("agent", 99, (*clamp, "--agent", "echo >> clamp.py; echo >> notes.txt")),
            ("replies", 99, (*clamp, "--edit-format", "whole", "--replies", "replies.jsonl")),
            ("mined", 99, (str(folder / "mined"), *asking("patches", "apply-patch"))),
            ("unfinished text", 1, (*clamp, *asking("text", "whole"))),
            ("unfinished tools", 2, (*clamp, *asking("tools", "str-replace"))),
            ("unfinished mined", 3, (str(folder / "mined"), *asking("patches", "apply-patch"))),
        ):
            ids.append(
                json.loads(evaluator("run", *words, "--label", label, "--json"))["runs"][0]["id"]
            )
    evaluator("export", *ids, "--format", "bundle", "--output", "bundle")
    with closing(sqlite3.connect(folder / "home" / "evaluator.sqlite")) as db:
        [version] = db.execute("PRAGMA user_version").fetchone()
        head = f"-- A store of format {version}. Later versions must open it as it is."
        store = "\n".join([head, *db.iterdump(), f"PRAGMA user_version = {version};\n"])
    bundle = gzip.decompress((folder / "bundle").read_bytes()).decode()
    for suffix, text in (("sql", store), ("jsonl", bundle)):
        placed = text.replace(str(folder), PLACE).replace(model.url, ADDRESS)
        (FIXTURES / f"{name}.{suffix}").write_text(placed)
    shutil.rmtree(folder)


if __name__ == "__main__":
    make(sys.argv[1], sys.argv[2:] or [sys.executable, "-m", "evaluator"])
