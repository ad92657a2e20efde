"""A project task's own tests, which go first for a caller who only asks if it is solved. Pure."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from pathlib import PurePosixPath
from typing import TypeVar

from evaluator.exercise import Exercise
from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import Expectation, passed_names
from evaluator.grading.own_tests import OwnTests
from evaluator.languages import RUNNERS, grammar_of
from evaluator.project_task import ProjectTask
from evaluator.runners.project import only
from evaluator.runners.project_runner import NO_CHECKS
from evaluator.tree import Tree
from evaluator.verdict import CaseOutcome, Status, Verdict

_Task = TypeVar("_Task", bound=Exercise)

SLOW_SECONDS = 1
_MOST_SHARE = 0.7
"""Of the whole suite's time. A pass runs these tests twice."""
FEW_FILES = 3
_GO_TEST = re.compile(rb"(?m)^func ((?:Test|Example|Fuzz)\w*)\(")


def narrowed(task: Exercise, expected: Expectation) -> Exercise | None:
    """The task with only a few test files: those that it changes, or with most to fix."""
    if not isinstance(task, ProjectTask) or not task.reference or expected.seconds < SLOW_SECONDS:
        return None
    holding = list(filter(None, by_file(expected.to_fix, task.tests)))
    changed = sorted(filter(grammar_of, OwnTests.of(task.older_tests, task.tests).files))
    own = [path for path in holding if path in changed] or holding or changed
    return task.with_options(only(own[:FEW_FILES])) if own else None


def without_checks(task: _Task) -> _Task:
    """For a run that only asks which tests fail. A linter may take longer than they do."""
    has_checks = getattr(RUNNERS.get(task.runner), "has_checks", False)
    return task.with_options({NO_CHECKS: ""}) if has_checks else task


def by_file(names: Iterable[str], tests: Tree) -> dict[str, set[str]]:
    """The file with most of these tests first. Under "" are those whose names don't tell."""
    by_word: dict[str, list[str]] = {}
    for path in sorted(filter(grammar_of, tests)):
        functions = _GO_TEST.findall(tests[path]) if path.endswith(".go") else ()
        stem = PurePosixPath(path).stem
        classes = [stem] if stem[:1].isupper() else []
        for word in (*classes, *map(bytes.decode, functions)):
            by_word.setdefault(word, []).append(path)
    found = defaultdict[str, set[str]](set)
    for name in sorted(names):
        path = re.split("::|: ", name)[0]
        named = (by_word[word] for word in re.findall(r"\w+", name) if word in by_word)
        for each in [path] if path in tests else next(named, [""]):
            found[each].add(name)
    return dict(sorted(found.items(), key=lambda each: -len(each[1])))


def of_own_tests(whole: Expectation, solved: RawResult) -> Expectation | None:
    """None unless they are quick, and the reference passes some of them without the others."""
    names = tuple(filter(passed_names(solved.cases).__contains__, whole.names))
    if solved.stopped or not names or solved.seconds > _MOST_SHARE * whole.seconds:
        return None
    before = (whole.passing_before or frozenset()).intersection(names)
    usual = whole.usual_suspicions.union(solved.suspicions)
    return replace(whole, names=names, passing_before=before, usual_suspicions=usual)


def decides(verdict: Verdict) -> bool:
    """Whether the other tests could no longer make it a pass. A failed verdict lacks tests when
    their file could not be compiled or loaded."""
    outcomes = {case.outcome for case in verdict.cases}
    lacking = verdict.status is Status.FAILED and CaseOutcome.MISSING in outcomes
    stopped = verdict.status in (Status.COMPILE_ERROR, Status.TIMEOUT)
    return CaseOutcome.FAILED in outcomes or lacking or stopped
