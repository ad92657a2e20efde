"""A run of replies that were made elsewhere: what the file decides about it."""

from dataclasses import replace
from pathlib import Path

from evaluator import uploads
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.runs.suite_cache import one_exercise
from evaluator.solvers import ReplaySolver, is_baseline, read_replies
from evaluator.solvers.predictions_file import read_predictions
from evaluator.spec import Replies, RunSpec, Selection
from evaluator.suites import Suite


def replay_file(spec: RunSpec, suite: Suite, source: Replies) -> tuple[RunSpec, ReplaySolver, str]:
    """Unless the spec chooses exercises, the run covers those that the file names.

    The text is a warning, if the file also names some that the suite doesn't have.
    """
    path = Path(uploads.resolve(source.path, "replies"))
    given = read_predictions(path) or read_replies(
        path, lambda n: _exercise(n, suite, path) if suite.named(n) else None
    )
    names = dict.fromkeys(name for name, _ in given)
    # A suite may drop tasks, but a file that names none of its own was made for another.
    known = [name for name in names if suite.named(name)] or names
    ids = {name: _exercise(name, suite, path).id for name in known}
    replies = {(ids[name], sample): each for (name, sample), each in given.items() if name in ids}
    skipped = [name for (name, _), each in given.items() if name not in ids for _ in each]
    if len(replies) < sum(name in ids for name, _ in given):
        message = f"{path.name} names one exercise in two ways. Give each as language/name."
        raise InputError(message, "replies")
    selection, warning = spec.selection, ""
    if skipped and not selection.exercises:
        warning = (
            f"Skipped {len(skipped)} {'line' if len(skipped) == 1 else 'lines'} of {path.name} "
            f"for exercises that {suite.name} doesn't have, such as {skipped[0]!r:.80}."
        )
    if selection == Selection(selection.suite, seed=selection.seed):
        selection = replace(selection, exercises=tuple(sorted(set(ids.values()))))
    # The default model is a baseline, which these replies must not pass for.
    stem = Path(path.name.removesuffix(".gz")).stem
    model = replace(spec.model, model=stem) if is_baseline(spec.model.model) else spec.model
    if is_baseline(model.model):
        model = replace(model, model=path.name + " (replies)")
    chosen = {each.id for name in selection.exercises for each in suite.named(name)}
    last = max((sample for id_, sample in replies if id_ in chosen or not chosen), default=0)
    spec = replace(
        spec,
        selection=selection,
        model=model,
        samples=max(spec.samples, 1 + last),
        pace=replace(spec.pace, max_cost=None),
    )
    return spec, ReplaySolver(replies, len(skipped)), warning


def _exercise(name: str, suite: Suite, path: Path) -> Exercise:
    try:
        return one_exercise(suite, name)
    except InputError as error:
        raise InputError(f"{path.name}: {error}", "replies") from None
