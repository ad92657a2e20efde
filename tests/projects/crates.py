"""A project of one function, `count`, whose task is to round up, for Python and each of Node.js's
frameworks. Cases add what they are about."""

import json
from dataclasses import replace

from evaluator.grading import Grader
from evaluator.grading.local import LocalBackend
from evaluator.spec import GradeOptions
from tests.languages.dynamic import RESOLVER
from tests.projects.samples import exercise_of

CORE = "crates/core.py"
PYPROJECT = '[project]\nname = "crates"\nversion = "1"\n'
PY_OLD, PY_RIGHT = (f"def count(n):\n    return {e}\n" for e in ("n // 12", "-(-n // 12)"))
PY_TESTS = """# As many test files begin.
from __future__ import annotations

import pytest
from crates import core
from crates.core import count

def test_count_none():
    assert count(0) == 0

def test_count_rounds_up():
    assert count(13) == 2
"""
JS_OLD, JS_RIGHT = (f"exports.count = (n) => Math.{f}(n / 12);\n" for f in ("floor", "ceil"))
_REQUIRES = "const assert = require('assert');\nconst crates = require('../index.js');\n"
_FRAMEWORKS = {
    "node": ("node --test", {}, _REQUIRES + "const { it } = require('node:test');\n"),
    "mocha": ("mocha", {"mocha": "^10.0.0"}, _REQUIRES),
    "jest": ("jest", {"jest": "^29.0.0"}, _REQUIRES),
    "vitest": (
        "vitest run",
        {"vitest": "^3.0.0"},
        "import { expect, it } from 'vitest';\nimport crates from '../index.js';\n",
    ),
}


def python_task(tests="", old=PY_OLD, right=PY_RIGHT, files=()):
    given = {"pyproject.toml": PYPROJECT, "crates/__init__.py": "", CORE: old}
    return _task({**given, "tests/test_core.py": PY_TESTS + tests, **dict(files)}, {CORE: right})


def js_head(framework):
    return _FRAMEWORKS[framework][2]


def js_task(framework, tests="", scripts=(), old=JS_OLD, right=JS_RIGHT, files=(), **package):
    script, packages, head = _FRAMEWORKS[framework]
    equal = "assert.equal({}, {})" if framework in ("node", "mocha") else "expect({}).toEqual({})"
    for title, n, wanted in (("none", 0, 0), ("rounds up", 13, 2)):
        head += f"it('{title}', () => {{ {equal.format(f'crates.count({n})', wanted)}; }});\n"
    scripts = {"test": script, **dict(scripts)}
    package = {"name": "crates", "scripts": scripts, "devDependencies": packages, **package}
    given = {"package.json": json.dumps(package), "index.js": old, "test/a.test.js": head + tests}
    return _task(given | dict(files), {"index.js": right})


def _task(files, change):
    exercise = exercise_of({path: text.encode() for path, text in files.items()})
    return replace(exercise, reference={**exercise.stub, **change}, repo_task=True, left_out=())


async def verdict(task, code, **files):
    """Flags are left out of it, so only what the code does decides."""
    path = CORE if CORE in task.stub else "index.js"
    options = GradeOptions(reject_flagged=False)
    grader = Grader(backend=LocalBackend(RESOLVER))
    return await grader.grade(task, {**task.stub, path: code, **files}, options)
