"""What `mine` writes: `project.zip`, and for each task a `tasks/NAME.toml` with patches to it."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import Field

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.suites import snapshots
from evaluator.suites.folder import UNPRINTABLE, SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.masked import Masker
from evaluator.suites.patches import Changes, PatchError, as_text, read_patch
from evaluator.suites.settings import SuiteSettings
from evaluator.suites.snapshots import Overlay, Snapshot, Snapshots
from evaluator.toml_file import Table, Text, matching, read_toml

TASKS = "tasks"
LOG = "mining.jsonl"

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class Task(Table):
    instructions: Text
    tags: list[Text] = Field(default_factory=list)
    left_out: list[str] = Field(default_factory=list)
    fault: str = ""
    """A patch that spoils the snapshot, and so makes the start."""
    reference: str = ""
    """A patch to the snapshot that makes the solution."""
    tests: str = ""
    """A patch to the snapshot's tests that makes the hidden ones."""
    commit: str = ""
    snapshot: str = snapshots.FIRST
    language: Annotated[str, matching(r"[\w+#-]+", 'should be one word, such as "python"')]
    runner: Text
    new_files: list[str] = Field(default_factory=list)
    options: dict[str, str] = Field(default_factory=dict)

    def exercise(self, name: str, snapshot: Snapshot) -> Exercise:
        """Raises PatchError."""
        fault = _read("fault", snapshot.files, self.fault)
        solution = _read("reference", snapshot.files, self.reference)
        touched = sorted({*fault, *solution})
        return Exercise(
            id=f"{self.language}/{name}",
            runner=self.runner,
            instructions=self.instructions,
            stub=_texts(Overlay(snapshot.files, fault), touched),
            reference=_texts(Overlay(snapshot.files, solution), touched),
            support=Overlay.on(snapshot.files, dict.fromkeys(touched)),
            tests=Overlay.on(snapshot.tests, _read("tests", snapshot.tests, self.tests)),
            older_tests=snapshot.tests,
            new_files=tuple(self.new_files),
            options=self.options,
            tags=tuple(dict.fromkeys(self.tags)),
            repo_task=True,
            left_out=tuple(self.left_out),
        )

    def toml(self) -> str:
        return "".join(f"{key} = {_toml(value)}\n" for key, value in self if value)


def _load(folder: SuiteFolder, _: SuiteSettings) -> list[Exercise]:
    if not any((folder.root / name).is_file() for name in (snapshots.FILE, LOG)):
        return []
    stored = Snapshots(folder.inside(folder.root / snapshots.FILE))
    return list(map(Masker().masked, read_tasks(folder, stored.named)))


def read_tasks(folder: SuiteFolder, stored: Mapping[str, Snapshot]) -> list[Exercise]:
    """As they are stored, with no secret masked."""
    exercises = []
    for path in sorted((folder.root / TASKS).glob("[!.]*.toml")):
        if not stored:
            raise InputError(
                f"{folder.root / snapshots.FILE} is gone, and the tasks beside it need its files. "
                "Restore it, or mine into a new folder.",
                "suite",
            )
        if UNPRINTABLE.search(path.name):
            raise InputError(f"{str(path)!r} has an unprintable name. Rename it.", "suite")
        task = read_toml(folder.inside(path), Task, "suite")
        try:
            if task.snapshot not in stored:
                raise PatchError(f"{snapshots.FILE} has no snapshot {task.snapshot!r}")
            exercises.append(task.exercise(path.stem, stored[task.snapshot]))
        except PatchError as error:
            raise InputError(f"{path}: {error}. Correct it, or remove the task.", "suite") from None
    return exercises


def _read(key: str, files: Mapping[str, bytes], patch: str) -> Changes:
    try:
        return read_patch(files, patch)
    except PatchError as error:
        raise PatchError(f"`{key}` does not apply: {error}") from None


def _texts(files: Mapping[str, bytes], paths: list[str]) -> dict[str, str]:
    texts = {}
    for path in filter(files.__contains__, paths):
        if (text := as_text(files[path])) is None:
            raise PatchError(f"{path} is to be edited, but is not UTF-8 text")
        texts[path] = text
    return texts


def _toml(value: str | list[str] | dict[str, str]) -> str:
    """TOML libraries escape a patch's every backslash and quote, or lose its carriage returns."""
    if isinstance(value, list):
        return f"[{', '.join(map(_quoted, value))}]"
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_quoted(k)} = {_quoted(v)}' for k, v in value.items())} }}"
    if "\n" not in value:
        return _quoted(value)
    if "'''" not in value and not _CONTROL.search(value):
        return f"'''\n{value}'''"
    return f'"""\n{_escaped(value)}"""'


def _quoted(text: str) -> str:
    return '"' + _escaped(text).replace("\n", "\\n") + '"'


def _escaped(text: str) -> str:
    text = text.replace("\\", "\\\\").replace('"', '\\"').replace("\r", "\\r")
    return _CONTROL.sub(lambda found: f"\\u{ord(found[0]):04x}", text)


LAYOUT = SuiteLayout(shape=f"{snapshots.FILE} and {TASKS}/NAME.toml, from `mine`", load=_load)
