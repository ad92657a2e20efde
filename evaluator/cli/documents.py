"""What `--json` prints about runs, and the same in full for reports and exports."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from evaluator_client import Client, to_dict, v1

from evaluator.analysis import documents
from evaluator.cli.formatting import source_of

_URL_SECRETS = re.compile(r"(?<=://)[^/]*@|\?.*")


def run_document(run: v1.Run, trials: Iterable[v1.Trial] | None = None) -> dict[str, Any]:
    document = to_dict(run)
    if trials is not None:
        document["trials"] = [to_dict(trial) for trial in trials]
    return document


def full_documents(
    client: Client, run_ids: Sequence[str], transcripts: bool, hide_tests: bool
) -> list[dict[str, Any]]:
    """Each run once, as `evaluator.analysis.documents` describes."""
    runs = list({run.id: run for run in map(client.get_run, run_ids)}.values())
    found = []
    for run, title in zip(runs, titles(runs), strict=True):
        trials = list(client.list_trials(run.id))
        if transcripts and not run.spec.imported:
            trials = [
                client.get_trial(run.id, each.exercise, each.sample) if each.attempts else each
                for each in trials
            ]
        document = run_document(run, trials)
        document |= {"title": title, "source": source_of(run)}
        # These get published, and an address may hold a password or a key.
        for name, value in document["conditions"].items():
            if name in ("api_base", "suite") and "://" in value:
                document["conditions"][name] = _URL_SECRETS.sub("", value)
        if hide_tests:
            documents.hide_tests(document)
        found.append(document)
    return found


def titles(runs: Sequence[v1.Run]) -> list[str]:
    """Each run's model, with what it takes to tell it from the others."""
    names = [run.model for run in runs]
    facts = [
        (
            run.conditions.get("suite", "") if "://" not in run.conditions.get("suite", "") else "",
            run.conditions.get("edit_format", ""),
            run.spec.label,
            source_of(run).removeprefix("model"),
            run.id,
        )
        for run in runs
    ]
    # Exports and the report add a source in parentheses, unless the title has it so already.
    forms = ("{} · {}", "{} · {}", "{} · {}", "{} ({})", "{} · {}")
    for form, column in zip(forms, zip(*facts, strict=True), strict=False):
        variants = Counter(name for name, _ in set(zip(names, column, strict=True)))
        names = [
            form.format(name, fact) if fact and variants[name] > 1 else name
            for name, fact in zip(names, column, strict=True)
        ]
    return names
