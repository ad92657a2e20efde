"""Reads go.mod, and fetches the modules that it names."""

import glob
import re
from collections.abc import Iterable
from pathlib import Path

from evaluator.exercise import Files
from evaluator.languages.go.toolchain import TOOLCHAIN
from evaluator.toolchains import BuildEnvironment, run_on_host
from evaluator.toolchains.host import write_files


def module_path(manifest: str) -> str:
    found = re.search(r'(?m)^\s*module\s+"?([^\s"]+)', manifest)
    return found[1] if found else ""


def fetch_modules(
    environment: BuildEnvironment, manifests: Files, folders: Iterable[str], host_env: Files
) -> Path:
    """Those that the modules in these folders require."""

    def download(folder: Path) -> None:
        write_files(folder / "project", manifests)
        env = {**host_env, **TOOLCHAIN.env}
        env["GOMODCACHE"] = str(folder / "modules")
        for module in folders:
            command = ("go", "mod", "download", "-modcacherw")
            run_on_host("Go modules", *command, cwd=folder / "project" / module, env=env)

    fetched = environment.fetch("go-project", manifests, "Go modules", download)
    environment.mount(env={"GOMODCACHE": str(fetched / "modules")})
    return fetched / "modules"


def released_copies(cache: Path, modules: Iterable[str]) -> tuple[Path, ...]:
    """Of these modules, as one of a repository's modules may require a release of another."""
    names = [re.sub("[A-Z]", lambda upper: f"!{upper[0].lower()}", name) for name in modules]
    sources = [
        f for name in map(glob.escape, names) if name[0] != "/" for f in cache.glob(f"{name}@*")
    ]
    archives = (cache / "cache/download" / name / "@v" for name in names)
    return (*sources, *(folder for folder in archives if any(folder.glob("*.zip"))))
