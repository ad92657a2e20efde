"""One row as a task. Its files are not fetched before somebody reads one."""

import json
import re
import threading
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

from cachetools import LRUCache, cached

from evaluator.digest import digest
from evaluator.errors import BrokenExerciseError
from evaluator.languages import LANGUAGES, project_kinds
from evaluator.languages.python.frozen.recipes import RECIPES, Recipe
from evaluator.languages.registry import SWEBENCH
from evaluator.project_task import SweBenchTask
from evaluator.runners.project import barring
from evaluator.suites.patches import PatchError, apply_patches, read_patch
from evaluator.suites.swebench.published import frozen_environment
from evaluator.suites.swebench.repositories import CommitTree
from evaluator.suites.task_fields import FieldError, Fields
from evaluator.text import without_surrogates
from evaluator.tree import LargeTree, Overlay, TreeChanges, as_text

# The time is the official harness's.
_LIMITS = {"seconds": 1800, "memory_mb": 6144, "output_mb": 64, "disk_mb": 4096}
_REPOSITORY = re.compile(r"\w[\w.-]*/(?!\.\.?$)[\w.-]+", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_CHANGED_FILE = re.compile(r"^\+\+\+ \"?b/([^\t\n\"]+)", re.MULTILINE)
_OTHER_LANGUAGES = {".c": "c", ".rb": "ruby", ".php": "php"}


@dataclass(frozen=True)
class _Change:
    repository: str
    commit: str
    patch: str
    test_patch: str


@dataclass(frozen=True, eq=False, repr=False)
class _Part(LargeTree):
    """One of a task's fields of files. A commit's id stands for its content."""

    change: _Change
    name: str

    @property
    def checksum(self) -> int:
        return int(digest(self), 16)

    def __getitem__(self, path: str) -> Any:
        return _parts(self.change)[self.name][path]

    def __iter__(self) -> Iterator[str]:
        return iter(_parts(self.change)[self.name])

    def __len__(self) -> int:
        return len(_parts(self.change)[self.name])


def task(fields: Fields) -> SweBenchTask:
    """Raises FieldError."""
    name, repository = fields.name("instance_id"), fields.filled("repo").strip()
    if not _REPOSITORY.fullmatch(repository):
        raise FieldError("repo", 'must name a repository on GitHub, such as "sympy/sympy"')
    if not _COMMIT.fullmatch(commit := fields.filled("base_commit").strip().lower()):
        raise FieldError("base_commit", "must be a commit's whole id")
    change = _Change(repository, commit, fields.text("patch"), fields.text("test_patch"))
    version = "" if fields.row.get("version") is None else str(fields.row["version"])
    environment = fields.text("environment", "")
    if repository in RECIPES and not environment:
        environment = frozen_environment(name, repository, version)
    language = "python" if environment else _language(change)
    options = {"repository": repository, "version": version, "environment": environment}
    parts: dict[str, Any] = {
        part: _Part(change, part)
        for part in ("stub", "reference", "support", "tests", "older_tests")
    }
    return SweBenchTask(
        id=f"{language}/{name}",
        runner=SWEBENCH,
        instructions=fields.text("problem_statement").replace("\r\n", "\n"),
        new_files=("*", *_barred(language, RECIPES.get(repository, Recipe()))),
        options=options | {"date": str(fields.row.get("created_at") or "")},
        limits=_LIMITS,
        tier=fields.text("difficulty", "") or None,
        tags=(repository, *fields.tags()),
        left_out=(),
        fail_to_pass=_tests(fields, "FAIL_TO_PASS"),
        pass_to_pass=_tests(fields, "PASS_TO_PASS"),
        **parts,
    )


def _tests(fields: Fields, key: str) -> tuple[str, ...]:
    """Some files have the list as JSON in a string."""
    value = fields.row.get(key)
    with suppress(ValueError, RecursionError):
        value = json.loads(value) if isinstance(value, str) else value
    if not isinstance(value, list) or not all(isinstance(name, str) for name in value):
        raise FieldError(key, "must be a list of the tests' ids")
    return tuple(dict.fromkeys(map(without_surrogates, value)))


def _language(change: _Change) -> str:
    """That of most of the changed files, with those of the solution first."""
    known = {suffix: each.name for each in LANGUAGES.values() for suffix in each.suffixes}
    known = _OTHER_LANGUAGES | known
    for patch in (change.patch, change.test_patch):
        suffixes = (PurePosixPath(path).suffix for path in _CHANGED_FILE.findall(patch))
        if counts := Counter(known[suffix] for suffix in suffixes if suffix in known):
            return counts.most_common(1)[0][0]
    return "other"


def _barred(language: str, recipe: Recipe) -> tuple[str, ...]:
    """Any file may be edited, but for tests, what says how they are run, and what builds write."""
    known = LANGUAGES.get(language)
    # TypeScript's projects are JavaScript's, and those of other languages may be of any kind.
    kinds = (known and known.projects) or project_kinds()
    outputs = known.build_outputs if known else ()
    groups = (g for k in kinds for g in (k.test_file_patterns, k.test_patterns, k.build_patterns))
    return barring((*(pattern for group in groups for pattern in group), *outputs, *recipe.fixed))


@cached(LRUCache(256), lock=threading.Lock())
def _parts(change: _Change) -> Mapping[str, Mapping[str, Any]]:
    """As in the official harness, a file that the tests' patch names is theirs."""
    tree = CommitTree(change.repository, change.commit)
    tests = _applied("test_patch", tree, change.test_patch)
    solved = _applied("patch", tree, change.patch)
    touched = [path for path in solved if path not in tests]
    return {
        "stub": _texts({path: tree.get(path) for path in touched}),
        "reference": _texts({path: solved[path] for path in touched}),
        "support": Overlay(tree, dict.fromkeys((*tests, *touched))),
        "tests": {path: data for path, data in tests.items() if data is not None},
        "older_tests": {path: tree[path] for path in tests if path in tree},
    }


def _applied(key: str, tree: CommitTree, text: str) -> TreeChanges:
    try:
        return apply_patches([(tree, read_patch(text))])[0]
    except PatchError as error:
        raise BrokenExerciseError(f"Its `{key}` does not apply: {error}.") from None


def _texts(files: TreeChanges) -> dict[str, str]:
    texts = {}
    for path, data in files.items():
        if data is not None:
            if (text := as_text(data)) is None:
                raise BrokenExerciseError(f"Its `patch` changes {path}, which is not UTF-8 text.")
            texts[path] = text
    return texts
