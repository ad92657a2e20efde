"""What `mine` finds out before it mines, and what a user can do about a fault of set-up."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Self

from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import passed_names
from evaluator.mining.candidates import Candidate
from evaluator.mining.layout import projects_below
from evaluator.runners.project import Project
from evaluator.verdict import CaseOutcome

ANY_SETTING = """[project]  # whichever of these the tests need
runtime = "VERSION"
args = ["--flag"]
env = { NAME = "value" }
services = ["postgresql", "redis"]"""

_MOST_COUNTED = 2000
_RUNS_FOR_A_TASK = 4
"""Two that settle it, and those spent on its own tests and on the candidates that fail."""
_SECONDS_AROUND_A_RUN = 0.5
_ERROR_LINE = re.compile(r"^(?:E +)?(.*(?:error|exception|refused|panic|cannot).*)", re.I | re.M)
_REMEDIES = {
    r"postgres|psycopg|\b5432\b": 'services = ["postgresql"]',
    r"redis|\b6379\b": 'services = ["redis"]',
    r"KeyError: '[A-Z_]+'|environment variable|_SETTINGS_MODULE": 'env = { NAME = "value" }',
    r"requires (python|rustc|go)|SyntaxError|is not a function|release version|class file version"
    r"|Unsupported engine": 'runtime = "VERSION"',
}


@dataclass(frozen=True)
class Overview:
    """What the repository's files and history say. It costs no test run."""

    language: str
    runner: str
    source_files: int
    test_files: int
    other_projects: Sequence[str]
    """Folders of other stacks, which are mined by naming them."""
    candidates: int
    """How many could make tasks, of those that were counted."""
    counted: int
    counted_all: bool

    @classmethod
    def of(cls, project: Project, candidates: Iterable[Candidate]) -> Self:
        counted = list(islice(candidates, _MOST_COUNTED))
        return cls(
            project.language,
            project.runner,
            len(project.source),
            len(project.test_files),
            projects_below(project.files, but=project.runner),
            sum(not each.rejection for each in counted),
            len(counted),
            len(counted) < _MOST_COUNTED,
        )


@dataclass(frozen=True)
class TestSurvey:
    """Of one run of today's tests."""

    versions: Mapping[str, str]
    command: str
    passed: int
    skipped: int
    left_out: Mapping[str, int]
    """Why tests fail -> how many do, the commonest first."""
    advice: str
    seconds: float
    estimated_seconds: float
    """For the tasks that were asked for."""

    @classmethod
    def of(cls, result: RawResult, versions: Mapping[str, str], command: str, tasks: float) -> Self:
        """`tasks` is how many are to be made, one after another."""
        failed = [case for case in result.cases if case.outcome is CaseOutcome.FAILED]
        causes = Counter(_cause(case.message) or "no message" for case in failed)
        return cls(
            versions,
            command,
            len(passed_names(result.cases)),
            sum(case.outcome is CaseOutcome.SKIPPED for case in result.cases),
            dict(causes.most_common()),
            advice("\n".join(case.message for case in failed)),
            result.seconds,
            tasks * _RUNS_FOR_A_TASK * (result.seconds + _SECONDS_AROUND_A_RUN),
        )


def advice(output: str) -> str:
    """The lines of `suite.toml` that this output seems to call for. Empty if there are none."""
    lines = [line for sign, line in _REMEDIES.items() if re.search(sign, output, re.IGNORECASE)]
    if len(services := [line for line in lines if line.startswith("services")]) > 1:
        lines = ['services = ["postgresql", "redis"]', *lines[len(services) :]]
    return "\n".join(["[project]", *lines]) if lines else ""


def _cause(message: str) -> str:
    lines = _ERROR_LINE.findall(message) or message.strip().splitlines()[:1]
    said = [line for line in lines if not line.startswith((" ", "\t"))] or lines
    return " ".join(said[-1].split())[:200] if said else ""
