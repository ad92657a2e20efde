"""A folder for a sandbox's `sys.path`: `harness/` as `_harness`, and some of our own packages."""

import shutil
from collections.abc import Sequence
from functools import cache
from importlib import metadata
from pathlib import Path

from evaluator.languages.python.toolchain import PYTHON
from evaluator.runners.runner import must_run
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.cache import make_writable

_version = cache(metadata.version)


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

    key = ([(package, _version(package)) for package in packages], _sources())
    return environment.build(name, key, "Python's test harness", make)


@cache
def _sources() -> dict[str, str]:
    folder = Path(__file__).with_name("harness")
    found = {
        f"_harness/{p.relative_to(folder)}": p.read_text("utf-8") for p in folder.rglob("*.py")
    }
    # The name of the file that starts it shows in a list of processes.
    starts = dict.fromkeys(("run_pytest.py", "run_script.py"), found.pop("_harness/start.py"))
    return dict(sorted({"_harness/__init__.py": "", **found, **starts}.items()))


def _copy(package: str, folder: Path) -> None:
    for file in metadata.files(package) or ():
        if not {"..", "__pycache__", "tests"} & {*file.parts} and Path(file.locate()).is_file():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file.locate(), folder / file)
