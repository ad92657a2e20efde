"""Each tutorial's commands, as they stand on its page, against scripted models."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from evaluator.edits import write_change
from tests.mining.repositories import commit
from tests.product import CLAMP, cli_runs, free_address, starter
from tests.scripted_model import Completion, ScriptedModel
from tests.suites import units

pytestmark = pytest.mark.toolchain

ROOT = Path(__file__).parent.parent
PRICED = {"prompt_tokens": 10, "completion_tokens": 10, "total_tokens": 20, "cost": 0.01}
LLAMA_SERVER = f"""#!/bin/sh
PYTHONPATH={ROOT} exec {sys.executable} -m tests.cli.model_process "$4" "$2"
"""


@pytest.fixture
def follow(tmp_path):
    """Gives all that the page's commands print. `swaps` replaces what this machine lacks."""

    def follow(name, env=(), swaps=()):
        page, printed = (ROOT / "docs/tutorials" / name).read_text(), ""
        for old, new in dict(swaps).items():
            page = page.replace(old, new)
        path = f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}"
        env = {**os.environ, "PATH": path, **dict(env)}
        for kind, text in re.findall(r"```(sh|toml)\n(.*?)```", page, re.DOTALL):
            if kind == "toml":
                (tmp_path / re.search(r"Save this as `(.*?)`", page)[1]).write_text(text)
                continue
            for line in text.replace("\\\n", "").splitlines():
                if " RUN" in line:
                    ids = [run["id"] for run in cli_runs("list")]
                    line = re.sub("RUN(_B)?", ids[0], line.replace("RUN_A", ids[:2][-1]))
                done = subprocess.run(
                    line, shell=True, cwd=tmp_path, env=env, capture_output=True, text=True
                )
                assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"
                printed += done.stdout
        return printed

    return follow


def hosted(model):
    return {"OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "a-key-for-the-scripted-model"}


def test_two_models_are_compared(follow, tmp_path):
    solution = write_change(starter().stub, starter().reference, "diff")

    def script(request):
        knows = request.body["model"] == "gpt-4o" and "clamp.py" in request.text
        return Completion(solution if knows else "I can't.", usage=PRICED)

    with ScriptedModel(script) as model:
        swaps = {"run polyglot": "run starter", "--exercise EXERCISE": f"--exercise {CLAMP}"}
        printed = follow("compare-models.md", hosted(model), swaps)
    assert f"A won 1: {CLAMP}" in printed and "why unsolved" in printed
    assert CLAMP in (tmp_path / "report.html").read_text()


def test_a_repository_becomes_a_benchmark(follow, tmp_path):
    project, test = (
        tmp_path / "my-project",
        "from sizes import *\n\ndef test_{0}():\n    assert {0}({1}\n",
    )
    small = "def small(size):\n    return size < 10\n"
    files = {"pyproject.toml": '[project]\nname = "sizes"\nversion = "1"\n', "sizes.py": small}
    commit(
        project,
        "Begin",
        files | {"tests/test_small.py": test.format("small", "9) and not small(10)")},
    )
    large = {"sizes.py": f"{small}\ndef large(size):\n    return size > 99\n"}
    commit(
        project, "Tell sizes over 99", large | {"tests/test_large.py": test.format("large", "100)")}
    )
    with ScriptedModel(lambda request: "I can't.") as model:
        printed = follow("own-repository.md", hosted(model), {"~/my-project": str(project)})
    assert "3 exercises: 3 ok" in printed and "On 3 shared exercises" in printed


def test_a_model_is_scored_on_swe_bench(follow, tmp_path):
    base, variables = units.make_github(tmp_path)
    (tmp_path / "tasks.jsonl").write_text(json.dumps(units.usual_row(base)))
    edit = json.dumps(
        {"command": "str_replace", "path": units.LENGTH, "old_str": "0.3", "new_str": "0.3048"}
    )

    def script(request):
        if request.body["messages"][-1]["role"] == "tool":
            return Completion("Done.", usage=PRICED)
        name = request.body["tools"][0]["function"]["name"]
        call = {"id": "a", "type": "function", "function": {"name": name, "arguments": edit}}
        return Completion(None, "tool_calls", PRICED, message={"tool_calls": [call]})

    swaps = {"swebench-verified": "tasks.jsonl", "pytest-dev/pytest": "example/units"}
    with ScriptedModel(script) as model:
        printed = follow("swe-bench.md", hosted(model) | variables, swaps)
    assert "1 ok" in printed and "0.3048" in (tmp_path / "predictions.jsonl").read_text()
    assert [run["summary"]["solved"] for run in cli_runs("list")] == [1, 1]


def test_local_models_are_ranked(follow, tmp_path):
    (tmp_path / "llama-server").write_text(LLAMA_SERVER)
    (tmp_path / "llama-server").chmod(0o755)
    reference = (ROOT / "evaluator/languages/python/template/ref.txt").read_text()
    (tmp_path / "right").write_text(f"```python\n{reference}```\n")
    printed = follow("../tournaments.md", swaps={"8080": free_address().rpartition(":")[2]})
    assert len(re.findall(r"(?m)^(small|large) +1/1 ", printed)) == 2
