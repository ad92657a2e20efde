"""A suite's folder `audit`: each exercise's findings, and the tests that a model wrote for it."""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.exercise import Exercise, Files
from evaluator.findings import Audit
from evaluator.masking import MaskedFiles
from evaluator.paths import is_plain_relative
from evaluator.plain import build, to_plain
from evaluator.suites.folder import SuiteFolder
from evaluator.text import decode
from evaluator.tree import Overlay, Tree, checksum

FOLDER = "audit"
MODEL_TESTS = "model_written_tests"
"""The tag of an exercise that has some."""

_FINDINGS, _TESTS = f"{FOLDER}/findings", f"{FOLDER}/tests"


def fingerprint(exercise: Exercise) -> str:
    task = exercise.unmasked
    return digest(task.instructions, task.stub, task.reference, hex(checksum(task.tests)))[:16]


def with_tests(exercise: Exercise, tests: Tree) -> Exercise:
    tags = tuple(dict.fromkeys((*exercise.tags, MODEL_TESTS)))
    if isinstance(masked := exercise.tests, MaskedFiles):
        every = replace(masked, original=Overlay.on(masked.original, tests))
        return replace(exercise, tests=every, tags=tags)
    return replace(exercise, tests=Overlay.on(exercise.tests, tests), tags=tags)


def with_audits(folder: SuiteFolder, exercises: Iterable[Exercise]) -> Iterable[Exercise]:
    if not (folder.root / FOLDER).is_dir():
        return exercises
    return (_with_audit(folder, each) for each in exercises)


def store_audit(root: Path, exercise: str, audit: Audit, tests: Files) -> None:
    """The tests come first: without them the findings would lapse."""
    text = json.dumps(audit, default=to_plain, indent=1, ensure_ascii=False) + "\n"
    files = {f"{_TESTS}/{exercise}/{path}": content for path, content in tests.items()}
    with _writing(root):
        for name, content in (files | {f"{_FINDINGS}/{exercise}.json": text}).items():
            if not is_plain_relative(name):
                raise InputError(f"The audit of {exercise!r} names a path outside the suite.")
            path = SuiteFolder(root).inside(root / name)
            path.parent.mkdir(parents=True, exist_ok=True)
            draft = path.with_name(f".#{path.name}")
            draft.write_bytes(content.encode(errors="replace"))
            draft.replace(path)


def remove_tests(root: Path, exercise: str) -> bool:
    if found := (tests := root / _TESTS / exercise).is_dir():
        with _writing(root):
            shutil.rmtree(SuiteFolder(root).inside(tests))
    return found


@contextmanager
def _writing(root: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write in {root / FOLDER}: {error.strerror}.", "suite") from None


def _with_audit(folder: SuiteFolder, exercise: Exercise) -> Exercise:
    if (place := folder.root / _TESTS / exercise.id).is_dir() and (tests := folder.files(place)):
        exercise = with_tests(exercise, tests)
    if not (path := folder.root / _FINDINGS / f"{exercise.id}.json").is_file():
        return exercise
    try:
        audit = build(Audit, json.loads(decode(folder.read(path), str(path))))
    except (ValueError, RecursionError):
        message = f"{path} is damaged. Delete it, and run `evaluator audit` again."
        raise InputError(message, "suite") from None
    return (
        replace(exercise, audit=audit) if audit.fingerprint == fingerprint(exercise) else exercise
    )
