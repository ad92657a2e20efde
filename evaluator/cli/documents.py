"""What `--json` prints about runs."""

from collections.abc import Iterable
from typing import Any

from evaluator_client import to_dict, v1


def run_document(run: v1.Run, trials: Iterable[v1.Trial] | None = None) -> dict[str, Any]:
    document = to_dict(run)
    if trials is not None:
        document["trials"] = [to_dict(trial) for trial in trials]
    return document
