"""What `harness/signing.cjs` is told about a run."""

import json
import re
from functools import cache
from pathlib import Path

from evaluator.exercise import Exercise
from evaluator.runners.reports import SignedReport
from evaluator.sandbox import Sandbox
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.host import write_files

SUFFIXES = (".js", ".cjs", ".mjs")
HEAP_FULL = "JavaScript heap out of memory"
_HARNESS = Path(__file__).with_name("harness")
_MATCHER = r"asymmetricMatch|\bexpect\s*\.\s*(?!assertions|hasAssertions)\w"
# What tests may do themselves, which the guards then allow for.
_WORDS = {
    **{word: rf"\b{word}\b" for word in ("assert", "defineProperty", "extend", "mock", "spyOn")},
    "stringify": r"\bstringify\b",
    "matcher": _MATCHER,
    "matcherFirst": r"asymmetricMatch|\bexpect\([^()]*\bexpect\s*\.",
}


@cache
def harness_files() -> dict[str, str]:
    return {path.name: path.read_text("utf-8") for path in sorted(_HARNESS.iterdir())}


def harness(environment: BuildEnvironment) -> Path:
    files = harness_files()
    return environment.build("node", files, "a test harness", lambda to: write_files(to, files))


def about_the_tests(exercise: Exercise) -> dict[str, object]:
    fixed = {**exercise.support, **exercise.tests}
    trusted = [path for path in fixed if re.search(r"\.[cm]?[jt]sx?$", path)]
    code = "\n".join(fixed[path].decode(errors="replace") for path in trusted)
    words = [word for word, pattern in _WORDS.items() if re.search(pattern, code)]
    return {"trusted": trusted, "words": words}


def write_plan(sandbox: Sandbox, number: str = "", /, **plan: object) -> tuple[SignedReport, str]:
    """Gives the report, and the plan's path."""
    report, path = SignedReport(sandbox, f"report{number}"), sandbox.output_path(f"plan{number}")
    plan |= {"key": report.key_path, "report": report.path, "folder": sandbox.folder}
    sandbox.write({path: json.dumps(plan)})
    return report, path
