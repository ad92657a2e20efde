"""A run of replies that were made elsewhere: what the file decides about it."""

from dataclasses import replace
from pathlib import Path

from evaluator import uploads
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.runs.suite_cache import one_exercise
from evaluator.solvers import ReplaySolver, is_baseline, read_replies
from evaluator.spec import Replies, RunSpec, Selection
from evaluator.suites import Suite


def replay_file(spec: RunSpec, suite: Suite, source: Replies) -> tuple[RunSpec, ReplaySolver]:
    """Unless the spec chooses exercises, the run covers those that the file names."""
    path = Path(uploads.resolve(source.path, "replies"))
    given = read_replies(path, lambda name: _exercise(name, suite, path))
    ids = {
        name: _exercise(name, suite, path).id for name in dict.fromkeys(name for name, _ in given)
    }
    replies = {(ids[name], sample): each for (name, sample), each in given.items()}
    if len(replies) < len(given):
        message = f"{path.name} names one exercise in two ways. Give each as language/name."
        raise InputError(message, "replies")
    selection = spec.selection
    if selection == Selection(selection.suite, seed=selection.seed):
        selection = replace(selection, exercises=tuple(sorted(set(ids.values()))))
    # The default model is a baseline, which these replies must not pass for.
    stem = Path(path.name.removesuffix(".gz")).stem
    model = replace(spec.model, model=stem) if is_baseline(spec.model.model) else spec.model
    if is_baseline(model.model):
        model = replace(model, model=path.name + " (replies)")
    spec = replace(
        spec,
        selection=selection,
        model=model,
        samples=max(spec.samples, 1 + max(sample for _, sample in replies)),
        pace=replace(spec.pace, max_cost=None),
    )
    return spec, ReplaySolver(replies)


def _exercise(name: str, suite: Suite, path: Path) -> Exercise:
    try:
        return one_exercise(suite, name)
    except InputError as error:
        raise InputError(f"{path.name}: {error}", "replies") from None
