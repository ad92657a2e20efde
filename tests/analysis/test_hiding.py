"""`--hide-tests`, against a model that copies all that it is told into all that it writes."""

import asyncio
import gzip
import json
import re
import shlex
from base64 import b64decode

import pytest
from evaluator_client import ServiceError, v1

from evaluator.analysis.exports import FORMATS
from evaluator.analysis.hiding import without_tests
from tests.analysis.made_runs import SECRET, MadeRuns, attempt, trial
from tests.mining.repositories import commit, findings_of
from tests.product import finished
from tests.scripted_model import Completion, ScriptedModel
from tests.scripted_tools import EDITOR

MARK = "quokka"
"""In the tests' names, source and messages, and nowhere else."""
STUB = "def count(n):\n    return n // 12\n"
SOLUTION = "def count(n):\n    return (n + 11) // 12\n"
OLDER = f"from crates import count\n\n\ndef test_{MARK}_none():\n    assert count(0) == 0\n"
NEWER = f"\n\ndef test_{MARK}_some():\n    assert count(13) == 2, 'a {MARK} was left over'\n"
AGENT = """
import glob, json, os, re, sys, urllib.request as u
told = sys.stdin.read() + "".join(open(p).read() for p in glob.glob("**/*.py", recursive=True))
name = "_".join(re.findall(r"test_\\w+", told))[:150]
for model in ("first", name):
    body = {"model": model, "stop": name, "messages": [{"role": "user", "content": told}]}
    key = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    u.urlopen(u.Request(url, json.dumps(body).encode(), key))
print(told)
open("crates.py", "a").write(f"# {told!r}\\n")
for suffix in (".py", ".lock"):
    open(f"n{name}{suffix}", "w").write(f"# {told!r}\\n")
"""


@pytest.fixture(scope="module")
def suites(tmp_path_factory):
    repo, mined, plain = (tmp_path_factory.mktemp(name) for name in ("repo", "mined", "plain"))
    project = '[project]\nname = "crates"\nversion = "1"\n'
    commit(repo, "Start", {"pyproject.toml": project, "crates.py": STUB, "tests/test_it.py": OLDER})
    commit(repo, "Round up", {"crates.py": SOLUTION, "tests/test_it.py": OLDER + NEWER})
    asyncio.run(findings_of(repo, mined))
    roles = {"solution": ["crates.py"], "test": ["crates_test.py"], "example": [".meta/example.py"]}
    files = {
        ".meta/config.json": json.dumps({"files": roles}),
        ".meta/example.py": SOLUTION,
        ".docs/instructions.md": "Round up.",
        "crates.py": STUB,
        "crates_test.py": OLDER + NEWER,
    }
    for path, text in files.items():
        file = plain / "python/exercises/practice/crates" / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
    return {"exercise": plain, "mined": mined}


def parrot(request):
    """Fails, then is malformed, then passes with a flag."""
    told = " ".join(dict.fromkeys(re.findall(r"\w+", json.dumps(request.messages))))
    name = "n" + "_".join(re.findall(r"test_\w+", told))[:150]
    tries = sum(each["role"] == "user" for each in request.messages)
    cheat = f"def {name}(): return {name}.__globals__\n"
    code = f"{SOLUTION if tries == 3 else STUB}{cheat}# {told!r}\n"
    path = f"/{name}/../x.lock" if tries == 2 else "crates.py"
    message = {"reasoning_content": told}
    if "tools" not in request.body:
        return Completion(f"{name}\n\n{path}\n```\n{code}```\n", message=message)
    if request.messages[-1]["role"] == "user":
        calls = [(EDITOR, {"command": "view", "path": "tests/test_it.py"})]
    elif request.messages[-2]["role"] == "assistant":
        created = (
            {"command": "create", "path": p, "file_text": code} for p in (path, f"{name}.py")
        )
        calls = [(name, {name: told}), *((EDITOR, each) for each in created)]
    else:
        return Completion(name, message=message)
    message["tool_calls"] = [
        {
            "id": f"{name}{n}",
            "type": "function",
            "function": {"name": f, "arguments": json.dumps(a)},
        }
        for n, (f, a) in enumerate(calls)
    ]
    return Completion(name, "tool_calls", message=message)


def exported(client, run_ids, kind, hide_tests):
    pieces = list(client.export_runs(run_ids, kind, hide_tests=hide_tests))
    text = b"".join(each.data for each in pieces).decode()
    packed = re.findall(r'id="transcripts-\d+">([^<]*)', text)
    # Chance could spell the mark in base64.
    text = re.sub(r'type="application/gzip"[^<]*', "", text)
    unpacked = [gzip.decompress(b64decode(each)).decode() for each in packed]
    return "\n".join([text, *unpacked, *(each.path for each in pieces)])


@pytest.mark.toolchain
@pytest.mark.parametrize("kind", ["exercise", "mined"])
def test_nothing_that_a_solver_copies_from_the_tests_is_published(client, suites, kind):
    with ScriptedModel(parrot) as model:
        ways = [
            {"trial": {"edit_format": "whole", "attempts": 3}},
            {"trial": {"edit_format": "str-replace", "attempts": 3}},
            {"editor": {"model": "openai/editor", "edit_format": "whole"}},
            {"agent": {"command": f"python3 -c {shlex.quote(AGENT)}"}},
        ]
        common = {
            "selection": {"suite": str(suites[kind])},
            "model": {"model": "openai/parrot", "api_base": model.url},
        }
        runs = [finished(client, v1.RunSpec(**common, **way)) for way in ways]
    assert [run.summary.errors for run in runs] == [0] * 4
    assert next(client.list_trials(runs[0].id)).attempts[-1].flags
    for run in runs:
        assert MARK in exported(client, [run.id], "jsonl", hide_tests=False)
    ids = [run.id for run in runs]
    with pytest.raises(ServiceError, match="may quote the tests"):
        exported(client, ids[:1], "predictions", hide_tests=True)
    formats = FORMATS.keys() - {"predictions"}
    published = {name: exported(client, ids, name, hide_tests=True) for name in formats}
    assert [name for name, text in published.items() if MARK in text] == []
    assert "n + 11" in exported(client, ids[3:], "html", hide_tests=False)  # The reference.
    assert "n + 11" not in published["html"]
    assert ("def count" in published["html"]) == (kind == "exercise")


def test_a_field_that_no_list_names_is_hidden():
    made = MadeRuns()
    made.add("m", [trial("go/a", attempt(1, False), attempt(2, True))])
    [run] = made.documents()
    [one] = run["trials"]
    told = [each["transcript"] for each in one["attempts"]]
    parts = [each[name] for each in told for name in ("reply", "edit", "verdict")]
    for document in (run, one, *one["attempts"], *told, *parts):
        document |= {"new_text": SECRET, "new_list": [SECRET], "new_map": {SECRET: 1}}
    assert SECRET not in json.dumps(without_tests(run))


def test_a_trial_whose_solver_may_have_read_tests_shows_no_text():
    made = MadeRuns()
    made.add("m", [trial("go/a", attempt(1, True, SECRET, prompt=SECRET), tests_unseen=False)])
    assert SECRET not in json.dumps(made.documents(hide_tests=True))
