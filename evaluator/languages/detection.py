"""Tells which of its language's runners an exercise's tests were written for."""

import re
from collections.abc import Mapping
from pathlib import PurePosixPath

from evaluator.languages.language import Language

_RESULT_LINE = re.compile(rb"\bPASS\b[^\n/]*/")
_FRAMEWORKS = {
    "python": ("pytest", re.compile(rb"(?m)^[ \t]*(?:async )?def test")),
    "php": ("phpunit", re.compile(rb"\bextends\s+[\w\\]*TestCase\b")),
}
_WITHOUT_A_BUILD_FILE = {"cpp": "cpp-assert", "rust": "rust-appended"}
_GRADLE = b"""plugins { id "java" }

repositories { mavenCentral() }

dependencies {
    testImplementation platform("org.junit:junit-bom:5.10.0")
    testImplementation "org.junit.jupiter:junit-jupiter"
    testImplementation "org.assertj:assertj-core:3.25.1"
}

test { useJUnitPlatform() }
"""
_DEFAULT_BUILD_FILES = {"java": {"build.gradle": _GRADLE}}


def framework_runner(language: str, test: bytes) -> str | None:
    """Where script tests are the default: the runner of the framework that this file uses."""
    runner, sign = _FRAMEWORKS.get(language, (None, None))
    return runner if sign and sign.search(test) and not _RESULT_LINE.search(test) else None


def name_for_framework(language: str, path: str) -> str:
    """pytest passes over `tests/add.py`, which would also be imported in place of the answer."""
    file = PurePosixPath(path)
    if language != "python" or file.stem.startswith("test_") or file.stem.endswith("_test"):
        return path
    return str(file.with_stem(f"test_{file.stem}"))


def runner_for(language: Language, tests: Mapping[str, bytes], support: Mapping[str, bytes]) -> str:
    """For tests that come in no layout, and so may be of any kind."""
    if language.name in _WITHOUT_A_BUILD_FILE and not any(map(language.is_build_file, support)):
        return _WITHOUT_A_BUILD_FILE[language.name]
    code = b"\n".join(tests.values())
    if language.flat_runner and _RESULT_LINE.search(code):
        return language.flat_runner
    return framework_runner(language.name, code) or language.runner


def with_build_file(language: Language, support: Mapping[str, bytes]) -> Mapping[str, bytes]:
    """The support files, with a usual build file if the language needs one and they lack it."""
    if any(map(language.is_build_file, support)):
        return support
    return {**_DEFAULT_BUILD_FILES.get(language.name, {}), **support}
