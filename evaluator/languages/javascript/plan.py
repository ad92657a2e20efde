"""What `harness/signing.cjs` is told about a run."""

import json
import re
from pathlib import Path

from evaluator.exercise import Exercise
from evaluator.runners.reports import SignedReport
from evaluator.runners.runner import hook_source
from evaluator.sandbox import Sandbox

SUFFIXES = (".js", ".cjs", ".mjs")
_MATCHER = r"asymmetricMatch|\bexpect\s*\.\s*(?!assertions|hasAssertions)\w"
# What tests may do themselves, which the guards then allow for.
_WORDS = {
    **{word: rf"\b{word}\b" for word in ("assert", "defineProperty", "extend", "mock", "spyOn")},
    "stringify": r"\bstringify\b",
    "matcher": _MATCHER,
    "matcherFirst": r"asymmetricMatch|\bexpect\([^()]*\bexpect\s*\.",
}


def harness_files(*names: str) -> dict[str, str]:
    shared = ("blocking_output.cjs", "guard.cjs", "signing.cjs")
    return {name: hook_source(__file__, name) for name in (*shared, *names)}


def write_files(folder: Path, files: dict[str, str]) -> None:
    for name, source in files.items():
        (folder / name).write_text(source, "utf-8")
        (folder / name).chmod(0o644)


def about_the_tests(exercise: Exercise) -> dict[str, object]:
    fixed = {**exercise.support, **exercise.tests}
    trusted = [path for path in fixed if re.search(r"\.[cm]?[jt]sx?$", path)]
    code = "\n".join(fixed[path].decode(errors="replace") for path in trusted)
    words = [word for word, pattern in _WORDS.items() if re.search(pattern, code)]
    return {"trusted": trusted, "words": words}


def write_plan(sandbox: Sandbox, **plan: object) -> tuple[SignedReport, str]:
    """Gives the report, and the plan's path."""
    report, path = SignedReport(sandbox), sandbox.output_path("plan")
    sandbox.write({path: json.dumps({**plan, "key": report.key_path, "report": report.path})})
    return report, path
