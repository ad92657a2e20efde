"""SWE-bench Verified and its frozen environments, as their makers published them."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from evaluator.git_repo import read_blobs, read_files
from evaluator.suites.parquet import read_rows
from evaluator.suites.public import SWEBENCH_VERIFIED
from evaluator.suites.swebench.repositories import fetched
from evaluator.toolchains import ToolchainResolver
from evaluator.toolchains.cache import cache_dir

# Two objects of the suite's commit, which also holds other and far larger data.
_TASKS = "2dbcec87fe50793e8d10f293249f279a26f59549"
"""data/SWE-bench_Verified/test.parquet"""
_ENVIRONMENTS = "1ede736ca59f17932d585c9b8822b6b4cf060b5c"
"""swebench/resources/swebench-og"""


def verified_rows() -> list[dict[str, Any]]:
    """Each has its `environment` too."""
    folder = cache_dir("swebench-verified", (_TASKS, _ENVIRONMENTS))
    ToolchainResolver().make(folder, "Fetching SWE-bench Verified", _download)
    rows: list[dict[str, Any]] = json.loads((folder / "rows.json").read_bytes())
    return rows


def frozen_environment(name: str, repository: str, version: str) -> str:
    """The task's own, or else that of a task of the same version. Empty if there is neither."""
    known = _environments()
    return known.get(name) or known.get((repository, version), "")


@cache
def _environments() -> Mapping[object, str]:
    rows = verified_rows()
    by_version = {(row["repo"], row["version"]): row["environment"] for row in rows}
    return {**by_version, **{row["instance_id"]: row["environment"] for row in rows}}


def _download(folder: Path) -> None:
    repository = SWEBENCH_VERIFIED.url.removeprefix("https://github.com/")
    git = fetched(repository, _TASKS, _ENVIRONMENTS, commit=SWEBENCH_VERIFIED.commit)
    environments = read_files(git, git("ls-tree", "-r", "-z", _ENVIRONMENTS))
    (folder / "tasks.parquet").write_bytes(read_blobs(git, [_TASKS])[_TASKS])
    rows = read_rows(folder / "tasks.parquet")
    for row in rows:
        place = "/".join(row["instance_id"].rsplit("-", 1))
        row["environment"] = environments[f"{place}/environment.yml"].decode()
    (folder / "rows.json").write_text(json.dumps(rows))
