"""Stored runs as the documents that `evaluator.analysis` compares and exports."""

from collections.abc import Iterable

from evaluator_client import to_dict, v1

from evaluator.analysis.checks import checks
from evaluator.analysis.documents import Document
from evaluator.analysis.results import TrialRecord
from evaluator.attempt import Attempt
from evaluator.service.convert import trial_message

StoredTrial = tuple[TrialRecord, list[Attempt] | None]
"""A trial and, if they are wanted, its transcripts."""


def run_document(run: v1.Run, trials: Iterable[StoredTrial]) -> Document:
    if run.spec.imported:
        # The store holds an empty transcript for each attempt that was made elsewhere.
        trials = ((trial, None) for trial, _ in trials)
    return to_dict(run) | {"trials": [_trial_document(*each) for each in trials]}


def _trial_document(trial: TrialRecord, transcripts: list[Attempt] | None) -> Document:
    return to_dict(trial_message(trial, transcripts)) | {
        "checks": checks(trial),
        "first_checks": checks(trial, first=True),
        "malformed_replies": trial.malformed_replies,
    }
