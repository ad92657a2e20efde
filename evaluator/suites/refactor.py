"""The layout of Aider's refactoring benchmark: a large Python file a folder, with no reference."""

import re
from pathlib import Path

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.languages.python.refactor import OPTIONS, extract_method
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.settings import SuiteSettings
from evaluator.text import decode, decode_prose

_INSTRUCTIONS = ".docs/instructions.md"
_VARIABLES = ("method", "method_children", "class_name", "class_children")
"""What the test file calls each of `OPTIONS`."""


def _load(suite: SuiteFolder, settings: SuiteSettings) -> list[Exercise]:
    root = suite.root
    for folders in ([root], suite.subfolders(root / "refactor-benchmark"), suite.subfolders(root)):
        if any(_is_task(suite, folder) for folder in folders):
            return [_exercise(folder, suite.files(folder)) for folder in folders]
    return []


LAYOUT = SuiteLayout(shape="a clone of Aider's refactor-benchmark", load=_load)


def _is_task(suite: SuiteFolder, folder: Path) -> bool:
    return (
        (folder / _INSTRUCTIONS).is_file()
        and not (folder / ".meta").exists()
        and any(b"verify_refactor" in suite.read(test) for test in folder.glob("*_test.py"))
    )


def _exercise(folder: Path, files: dict[str, bytes]) -> Exercise:
    # The file to edit may be named like a test too.
    tests = [
        p for p, data in files.items() if p.endswith("_test.py") and b"verify_refactor" in data
    ]
    test = decode(files[tests[0]], str(folder / tests[0])) if tests else ""
    values = dict(re.findall(r'(?m)^\s+(\w+) = (?:Path.* / )?"?([^"\r\n]+)"?\s*$', test))
    if not (
        {"fname", *_VARIABLES} <= values.keys() and {values["fname"], _INSTRUCTIONS} <= files.keys()
    ):
        raise InputError(
            f"{folder} needs {_INSTRUCTIONS}, a Python file, and a test that calls "
            "verify_refactor on it. Complete it, or move it out of the suite.",
            "suite",
        )
    path = values["fname"]
    source = decode(files[path], str(folder / path))
    solved = extract_method(source, values["class_name"], values["method"])
    return Exercise(
        id=f"python/{folder.name}",
        runner="python-refactor",
        instructions=decode_prose(files[_INSTRUCTIONS], str(folder / _INSTRUCTIONS)),
        stub={path: source},
        tests={},
        reference={path: solved} if solved else None,
        options={option: values[name] for option, name in zip(OPTIONS, _VARIABLES, strict=True)},
    )
