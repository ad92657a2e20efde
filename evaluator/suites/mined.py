"""What `mine` writes: `project.zip`, and for each task a `tasks/NAME.toml` with patches to it."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated

from pydantic import Field

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.project_task import ProjectTask
from evaluator.suites import snapshots
from evaluator.suites.folder import UNPRINTABLE, SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.mined_migration import format_1_changes, is_of_format_1
from evaluator.suites.patches import Patch, PatchError, apply_patches, read_patch
from evaluator.suites.settings import SuiteSettings
from evaluator.suites.snapshots import Snapshot, Snapshots
from evaluator.toml_file import Table, Text, matching, read_toml
from evaluator.tree import Executable, Overlay, Tree, TreeChanges, as_text

TASKS = "tasks"
LOG = "mining.jsonl"

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f]")


class Task(Table):
    instructions: Text
    tier: Text | None = None
    tags: list[Text] = Field(default_factory=list)
    left_out: list[str] = Field(default_factory=list)
    fault: str = ""
    """A patch that spoils the snapshot, and so makes the start."""
    reference: str = ""
    """A patch to the snapshot that makes the solution."""
    tests: str = ""
    """A patch to the snapshot's tests that makes the hidden ones."""
    neighbours: list[str] = Field(default_factory=list)
    """Files that need no change, but are shown among those that do."""
    commit: str = ""
    snapshot: str = snapshots.FIRST
    language: Annotated[str, matching(r"[\w+#-]+", 'should be one word, such as "python"')]
    runner: Text
    new_files: list[str] = Field(default_factory=list)
    options: dict[str, str] = Field(default_factory=dict)

    def exercise(self, name: str, snapshot: Snapshot) -> ProjectTask:
        """Raises PatchError."""
        return self._exercise(name, snapshot, _changes([(self, snapshot)])[0])

    def _exercise(
        self, name: str, snapshot: Snapshot, changes: Mapping[str, TreeChanges]
    ) -> ProjectTask:
        touched = sorted({*changes["fault"], *changes["reference"], *self.neighbours})
        start, solved = (Overlay(snapshot.files, changes[key]) for key in ("fault", "reference"))
        return ProjectTask(
            id=f"{self.language}/{name}",
            runner=self.runner,
            instructions=self.instructions,
            stub=_texts(start, touched),
            reference=_texts(solved, touched),
            executable=tuple(p for p in touched if type(solved.get(p, start.get(p))) is Executable),
            support=Overlay.on(snapshot.files, dict.fromkeys(touched)),
            tests=Overlay.on(snapshot.tests, changes["tests"]),
            older_tests=snapshot.tests,
            new_files=tuple(self.new_files),
            options=self.options,
            tier=self.tier,
            tags=tuple(dict.fromkeys(self.tags)),
            left_out=tuple(self.left_out),
        )

    def toml(self) -> str:
        return "".join(f"{key} = {_toml(value)}\n" for key, value in self if value)


def _load(folder: SuiteFolder, _: SuiteSettings) -> list[Exercise]:
    if not any((folder.root / name).is_file() for name in (snapshots.FILE, LOG)):
        return []
    from evaluator.suites.masked import Masker  # Its patterns are slow to compile.

    stored = Snapshots(folder.inside(folder.root / snapshots.FILE))
    return list(map(Masker().masked, read_tasks(folder, stored.named)))


def read_tasks(folder: SuiteFolder, stored: Mapping[str, Snapshot]) -> list[ProjectTask]:
    """As they are stored, with no secret masked."""
    paths, tasks = sorted((folder.root / TASKS).glob("[!.]*.toml")), []
    for path in paths:
        if not stored:
            raise InputError(
                f"{folder.root / snapshots.FILE} is gone, and the tasks beside it need its files. "
                "Restore it, or mine into a new folder.",
                "suite",
            )
        if UNPRINTABLE.search(path.name):
            raise InputError(f"{str(path)!r} has an unprintable name. Rename it.", "suite")
        task = read_toml(folder.inside(path), Task, "suite")
        if task.snapshot not in stored:
            raise _faulty(path, f"{snapshots.FILE} has no snapshot {task.snapshot!r}")
        tasks.append((task, stored[task.snapshot]))
    try:
        every = _changes(tasks)
    except PatchError as error:
        raise _faulty(paths[error.number], error) from None
    exercises = []
    for path, (task, snapshot), changes in zip(paths, tasks, every, strict=True):
        try:
            exercises.append(task._exercise(path.stem, snapshot, changes))
        except PatchError as error:
            raise _faulty(path, error) from None
    return exercises


def _faulty(path: Path, cause: object) -> InputError:
    return InputError(f"{path}: {cause}. Correct it, or remove the task.", "suite")


def _changes(tasks: Sequence[tuple[Task, Snapshot]]) -> list[dict[str, TreeChanges]]:
    """What each task's patches change, by their keys. A PatchError has the task's number."""
    found: list[dict[str, TreeChanges]] = [{} for _ in tasks]
    patches: dict[tuple[int, str], tuple[Tree, Patch]] = {}
    for number, (task, snapshot) in enumerate(tasks):
        for key in ("fault", "reference", "tests"):
            tree, text = snapshot.tests if key == "tests" else snapshot.files, getattr(task, key)
            try:
                if is_of_format_1(text):
                    found[number][key] = format_1_changes(tree, text)
                else:
                    patches[number, key] = tree, read_patch(text)
            except PatchError as error:
                raise PatchError(f"`{key}` does not apply: {error}", number) from None
    try:
        applied = apply_patches(list(patches.values()))
    except PatchError as error:
        number, key = list(patches)[error.number]
        raise PatchError(f"`{key}` does not apply: {error}", number) from None
    for (number, key), changes in zip(patches, applied, strict=True):
        found[number][key] = changes
    return found


def _texts(files: Tree, paths: list[str]) -> dict[str, str]:
    texts = {}
    for path in filter(files.__contains__, paths):
        if (text := as_text(files[path])) is None:
            raise PatchError(f"{path} is to be edited, but is a link or not UTF-8 text")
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
