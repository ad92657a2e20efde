"""A stored run's exercises, as its suite now has them."""

from collections.abc import Collection
from contextlib import suppress

from evaluator import uploads
from evaluator.errors import EvaluatorError
from evaluator.exercise import Exercise
from evaluator.runs.suite_cache import SuiteCache
from evaluator.spec import Imported
from evaluator.store import Run


async def exercises_of(run: Run, ids: Collection[str], suites: SuiteCache) -> list[Exercise]:
    """None of them if the suite is gone, since the run can be read without it."""
    # A bundle's paths and addresses are not trusted.
    if not (run.from_bundle or isinstance(run.spec.source, Imported)):
        with suppress(EvaluatorError):
            suite = await suites.suite(uploads.resolve(run.spec.selection.suite))
            return [each for each in suite.exercises if each.id in ids]
    return []
