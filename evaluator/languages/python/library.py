"""A folder for a sandbox's `sys.path`: `harness/` as `_harness`, and some of our own packages."""

import shutil
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from importlib.util import cache_from_source
from pathlib import Path

from evaluator.digest import digest
from evaluator.languages.python.toolchain import PYTHON
from evaluator.runners.runner import must_run
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.cache import make_writable

# Each folder is looked at after each test run, to see that nothing was deleted.
_NOT_NEEDED = {"..", "__pycache__", "tests", "licenses", "include", "_examples", "_pyinstaller"}


def library(environment: BuildEnvironment, name: str, packages: Sequence[str] = ()) -> Path:
    """All of it is compiled, since a sandbox can't store bytecode there."""

    def make(folder: Path) -> None:
        for package in packages:
            _copy(package, folder)
        for path, source in _sources().items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(source, "utf-8")
        make_writable(folder)
        with environment.build_sandbox(folder) as sandbox:
            must_run(sandbox, PYTHON, "-S", "-m", "compileall", "-q", folder)

    return environment.build(name, _key(*packages), "Python's test harness", make)


@cache
def _key(*packages: str) -> str:
    return digest([(package, metadata.version(package)) for package in packages], _sources())


@cache
def _sources() -> dict[str, str]:
    folder = Path(__file__).with_name("harness")
    found = {
        f"_harness/{p.relative_to(folder)}": p.read_text("utf-8") for p in folder.rglob("*.py")
    }
    # The name of the file that starts it shows in a list of processes.
    starts = dict.fromkeys(("run_pytest.py", "run_script.py"), found.pop("_harness/start.py"))
    starts["run_calls.py"] = found.pop("_harness/start_calls.py")
    return dict(sorted({"_harness/__init__.py": "", **found, **starts}.items()))


def _copy(package: str, folder: Path) -> None:
    """With any bytecode that it has, which stays valid as long as a source keeps its time."""
    installed = metadata.distribution(package)
    files = [str(file) for file in installed.files or () if _NOT_NEEDED.isdisjoint(file.parts)]
    for path in (*files, *(cache_from_source(each) for each in files if each.endswith(".py"))):
        source = Path(str(installed.locate_file(path)))
        if source.is_file() and not Path(path).is_absolute():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, folder / path)
