import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from evaluator.toolchains.resolver import ToolchainResolver
from tests.service.servers import serve

pytestmark = pytest.mark.toolchain

DOC = (Path(__file__).parents[2] / "docs/service.md").read_text()


def test_grpcurl_creates_and_watches_a_run_as_the_docs_show(tmp_path):
    block = DOC.split("## grpcurl")[1].split("```sh\n")[1].split("```")[0]
    create, watch, health = block.replace("\\\n", "").splitlines()
    env = dict(os.environ)
    if not shutil.which("grpcurl"):
        env["PATH"] += f"{os.pathsep}{ToolchainResolver().packages(('grpcurl',)) / 'bin'}"

    def call(command):
        command = command.replace("127.0.0.1:50051", address)
        done = subprocess.run(command, shell=True, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return json.loads(f"[{done.stdout}]".replace("\n}\n{", "},{"))

    with serve(tmp_path / "log", "--listen", "127.0.0.1:0") as (_, address):
        [run] = call(create)
        events = call(watch.replace("RUN", run["id"]))
        assert call(health) == [{"status": "SERVING"}]
    assert [each["trial"]["outcome"] for each in events if "trial" in each] == ["OUTCOME_SOLVED"]
    assert events[-1]["run"]["state"] == "STATE_SUCCEEDED"
