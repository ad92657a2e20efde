import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.product import cli
from tests.projects.samples import make_repository

pytestmark = pytest.mark.toolchain

ROOT = Path(__file__).parent.parent
PLACES = {
    "evaluator/": "evaluator/",
    "exercises/": "evaluator/exercises/",
    "clients/python/evaluator_client/": "evaluator_client/",
}


def test_the_wheel_holds_every_file_and_runs_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "uv", "build", "--quiet", "--wheel", "--out-dir", tmp_path, ROOT]
    subprocess.run(build, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        packed = set(wheel.namelist())
        wheel.extractall(tmp_path / "site")
    for source, place in PLACES.items():
        tracked = subprocess.check_output(["git", "ls-files"], cwd=ROOT / source, text=True)
        assert {place + path for path in tracked.splitlines()} - packed == set()
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(tmp_path / "site")}}
    where = [sys.executable, "-c", "import evaluator; print(evaluator.__file__)"]
    assert subprocess.check_output(where, text=True, **outside).startswith(str(tmp_path))
    done = cli("run", "--exercise", "python/clamp", "--fail-under", 1, **outside)
    assert done.returncode == 0, done.stderr
    done = cli("mine", make_repository("python", tmp_path / "repo"), "--output", "suite", **outside)
    assert done.returncode == 0, done.stderr
