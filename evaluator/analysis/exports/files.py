"""Each reply and the code that it left, in a folder for each model."""

import re
from collections import Counter
from collections.abc import Sequence

from evaluator.analysis.documents import Document, labelled_title, samples_of

_LONGEST_NAME = 80


def export_files(runs: Sequence[Document]) -> dict[str, str]:
    """Relative path -> text."""
    names = [_folder_name(labelled_title(run)) for run in runs]
    taken = Counter(name.lower() for name in names)
    files: dict[str, str] = {}
    for run, name in zip(runs, names, strict=True):
        model = name if taken[name.lower()] == 1 else f"{name}-{run['id']}"
        for trial in run["trials"]:
            sample = f"/sample-{trial['sample']}" if samples_of(run) > 1 else ""
            for attempt in trial["attempts"]:
                turn = f"-turn-{attempt['turn']}" if attempt["turn"] else ""
                folder = f"{model}/{trial['exercise']}{sample}/attempt-{attempt['number']}{turn}"
                files |= {f"{folder}/{path}": text for path, text in _files_of(attempt).items()}
    return files


def _files_of(attempt: Document) -> dict[str, str]:
    if not (told := attempt["transcript"]):
        return {}
    reasoning, edit = told["reply"]["reasoning"], told["edit"]
    code = edit["files"] if edit and (edit["status"] == "applied" or edit["diff"]) else {}
    return {
        "reply.md": told["reply"]["text"],
        **({"reasoning.md": reasoning} if reasoning else {}),
        **{f"code/{path}": text for path, text in code.items() if text is not None},
    }


def _folder_name(title: str) -> str:
    name = re.sub(r"[^\w.+-]+", "_", title).encode()[:_LONGEST_NAME].decode(errors="ignore")
    return name.strip("._-") or "model"
