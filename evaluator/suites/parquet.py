"""Reads Parquet files. Few users have one, so the library is fetched when it is first needed."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from uv import find_uv_bin

from evaluator import folders
from evaluator.errors import InputError
from evaluator.toolchains import ToolchainResolver, run_on_host
from evaluator.toolchains.cache import cache_dir
from evaluator.toolchains.host import DownloadError

_PACKAGES = ("arro3-core==0.9.1", "arro3-io==0.9.1")
_WHAT = "the Parquet reader"
# In a process of its own, since the library panics on some files.
_TO_JSON = """import sys
sys.path.insert(0, sys.argv[1])
from arro3.io import read_parquet, write_json
write_json(read_parquet(sys.argv[2]), sys.argv[3])"""


def library() -> Path:
    def install(folder: Path) -> None:
        options = ("--no-deps", "--no-build", "--python", sys.executable, "--target", folder)
        env = {"UV_CACHE_DIR": str(folders.cache() / "uv")}
        command = (find_uv_bin(), "-q", "pip", "install", *options, *_PACKAGES)
        run_on_host(_WHAT, *command, cwd=folder, env=env)

    folder = cache_dir("parquet", (_PACKAGES, sys.version_info[:2]))
    ToolchainResolver().make(folder, f"Fetching {_WHAT}", install)
    return folder


def read_rows(path: Path) -> list[dict[str, Any]]:
    with TemporaryDirectory(prefix="evaluator-") as scratch:
        output = Path(scratch, "rows.json")
        command = (sys.executable, "-I", "-c", _TO_JSON, library(), path.absolute(), output)
        try:
            run_on_host(_WHAT, *command, cwd=Path(scratch), env={})
        except DownloadError:
            raise InputError(
                f"{path} is not a whole Parquet file. Get it again.", "suite"
            ) from None
        rows: list[dict[str, Any]] = json.loads(output.read_bytes() or b"[]")
    return rows
