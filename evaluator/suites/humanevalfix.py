"""A task of HumanEvalPack, as the repair of its buggy function.

Its fields are pieces that the suite's own harness joins into one program, adding imports. Here
they become a solution file and a test file for one of our runners.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ast_grep_py import SgRoot

from evaluator.exercise import Exercise
from evaluator.languages import LANGUAGES
from evaluator.suites.task_fields import FieldError, Fields

_TEMPLATES = Path(__file__).parent / "templates" / "humanevalfix"
_GO_PACKAGES = (
    *("bytes", "crypto/md5", "fmt", "math", "math/rand", "regexp", "sort", "strconv"),
    *("strings", "time", "testing", "exercise/assert"),
)
_GO_IMPORTS = re.compile(r'(?m)^import\s*(\([^)]*\)|"[^"]*")\s*|^package \w+\s*')
_GO_NOT_CODE = re.compile(r'//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|\'(?:\\.|[^\'\\])\'')
_CRATES = b"""[package]
name = "solution"
edition = "2021"

[dependencies]
md5 = "0.7"
rand = "0.4"
regex = "1"
"""


@dataclass(frozen=True)
class _Program:
    runner: str
    answer: str
    head: Callable[[str], str]
    """What stands before this body in the solution's file."""
    tests: Mapping[str, str]
    support: Mapping[str, bytes] = field(default_factory=dict)
    seconds: float = 30
    """With the time to compile."""


def language_and_name(task_id: str) -> tuple[str, str]:
    """`Go/3` is `go/HumanEval-3`, so that one name means the task in every language."""
    language, _, number = task_id.partition("/")
    return language.lower(), f"HumanEval-{number}"


def exercise(fields: Fields) -> Exercise:
    language, name = language_and_name(fields.id("task_id"))
    if language not in _PROGRAMS or not re.fullmatch(r"HumanEval-[0-9]{1,9}", name):
        raise FieldError("task_id", f"must be LANGUAGE/NUMBER, in one of {', '.join(_PROGRAMS)}")
    program = _PROGRAMS[language](fields)
    buggy, fixed = fields.filled("buggy_solution"), fields.filled("canonical_solution")
    head, entry_point = program.head(buggy), fields.filled("entry_point")
    return Exercise(
        id=f"{language}/{name}",
        runner=program.runner,
        instructions=f"Fix the bug in {program.answer}, so that the code does what it describes.\n",
        stub={program.answer: head + buggy},
        tests={path: text.encode() for path, text in program.tests.items()},
        support=program.support,
        reference={program.answer: program.head(fixed) + fixed},
        options={"entry_point": entry_point, "prompt_length": str(len(head))},
        limits={"seconds": program.seconds},
        tags=tuple(filter(None, [fields.text("bug_type", "")])),
    )


def _python(fields: Fields) -> _Program:
    prompt, tests = fields.text("prompt"), {"check.py": fields.filled("test")}
    return _Program("python-check", "solution.py", lambda _: prompt, tests, seconds=10)


def _javascript(fields: Fields) -> _Program:
    prompt, tests = fields.text("prompt"), {"check.js": fields.filled("test")}
    return _Program("node-assert", "solution.js", lambda _: prompt, tests, seconds=10)


def _cpp(fields: Fields) -> _Program:
    prompt = fields.text("prompt")
    includes = dict.fromkeys(re.findall(r"#include\s*<.*>", fields.text("declaration", "")))
    head = "".join(f"{line}\n" for line in includes if line not in prompt) + prompt
    return _Program(
        "cpp-assert", "solution.cpp", lambda _: head, {"check.cpp": fields.filled("test")}
    )


def _rust(fields: Fields) -> _Program:
    prompt, tests = fields.text("prompt"), {"check.rs": fields.filled("test")}
    return _Program(
        "rust-appended", "solution.rs", lambda _: prompt, tests, {"Cargo.toml": _CRATES}
    )


def _go(fields: Fields) -> _Program:
    prompt, test = _GO_IMPORTS.sub("", fields.text("prompt")).lstrip("\n"), fields.filled("test")
    tests = {
        "solution_test.go": _go_imports(test) + test,
        # The tests use two functions of testify, which would be fetched, and compiled each time.
        "assert/assert.go": (_TEMPLATES / "assert.go.txt").read_text("utf-8"),
    }
    return _Program(
        "go-test", "solution.go", lambda body: _go_imports(prompt + body) + prompt, tests
    )


def _go_imports(source: str) -> str:
    """Go refuses an import too many, and the suite lists the same ones for bug, fix and test."""
    used = set(re.findall(r"(?<![\w.])(\w+)\.[A-Z]", _GO_NOT_CODE.sub("", source)))
    lines = [f'\t"{path}"\n' for path in _GO_PACKAGES if path.rpartition("/")[2] in used]
    return "package main\n\n" + (f"import (\n{''.join(lines)})\n\n" if lines else "")


def _java(fields: Fields) -> _Program:
    prompt = fields.text("prompt")
    imports = "".join(re.findall(r"(?m)^import .*\n", prompt))
    tests = {
        "src/test/java/Main.java": imports + _naming_the_check(fields.filled("test")),
        "src/test/java/MainTest.java": (_TEMPLATES / "MainTest.java.txt").read_text("utf-8"),
    }
    support = LANGUAGES["java"].default_build_files
    return _Program("junit", "src/main/java/Solution.java", lambda _: prompt, tests, support)


def _naming_the_check(test: str) -> str:
    """The tests collect their results in one list, and then fail without saying which is false."""
    declared = SgRoot(test, "java").root().find(pattern="List<Boolean> correct = $LIST;")
    listed = declared and declared["LIST"].field("arguments")
    if not listed:
        return test
    checks = [
        each for each in listed.children() if each.is_named() and "comment" not in each.kind()
    ]
    texts = ", ".join(json.dumps(" ".join(each.text().split())[:500]) for each in checks)
    # The texts stand apart, since feedback quotes the statement that fails.
    named = test.replace(
        "if (correct.contains(false)) {\n            throw new AssertionError();",
        "if (correct.contains(false)) {\n            throw Checks.failed(correct.indexOf(false));",
    )
    return f"""{named}
class Checks {{
    static AssertionError failed(int index) {{
        return new AssertionError("Not true: " + TEXTS[index]);
    }}

    static final String[] TEXTS = {{{texts}}};
}}
"""


_PROGRAMS = {
    "cpp": _cpp,
    "go": _go,
    "java": _java,
    "javascript": _javascript,
    "python": _python,
    "rust": _rust,
}
