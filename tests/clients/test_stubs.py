import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.toolchain

ROOT = Path(__file__).parents[2]


def test_the_check_names_the_stubs_that_a_changed_proto_has_left_stale(tmp_path):
    shutil.copytree(ROOT / "proto", tmp_path / "proto")
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")

    def generate(*arguments):
        command = [sys.executable, tmp_path / "scripts/generate-stubs", *arguments]
        return subprocess.run(command, capture_output=True, text=True)

    assert (done := generate()).returncode == 0, done.stderr
    with (tmp_path / "proto/evaluator/v1/run.proto").open("a") as proto:
        proto.write("message Novelty {}\n")
    assert generate("go").returncode == 0
    stale = generate("--check")
    assert stale.returncode == 1
    assert "run_pb2.py" in stale.stderr
    assert "run_pb.ts" in stale.stderr
    assert "run.pb.go" not in stale.stderr
    assert "type Novelty struct" in (tmp_path / "clients/go/evaluatorv1/run.pb.go").read_text()
