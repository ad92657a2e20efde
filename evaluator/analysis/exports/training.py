"""Replies as training data, in TRL's conversational formats. Flagged passes are left out."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import cycle

from evaluator.analysis.documents import Document
from evaluator.analysis.hiding import LEFT_OUT


def sft(runs: Sequence[Document]) -> str:
    """As a prompt and a completion, so that a failed first reply in the prompt is not learned."""
    return _lines(
        {"prompt": _prompt(attempt), "completion": _completion(attempt)}
        for attempt in _replies(runs)
        if attempt["verdict"] == "passed"
    )


def preference(runs: Sequence[Document]) -> str:
    """Each failed reply beside a passing one to the same prompt, from any of the runs."""
    passed: dict[str, list[Document]] = defaultdict(list)
    failed: dict[str, list[Document]] = defaultdict(list)
    for attempt in _replies(runs):
        side = passed if attempt["verdict"] == "passed" else failed
        side[json.dumps(_prompt(attempt))].append(attempt)
    return _lines(
        {"prompt": _prompt(good), "chosen": _completion(good), "rejected": _completion(bad)}
        for prompt, failures in failed.items()
        for bad, good in zip(failures, cycle(passed[prompt]))
        if _completion(bad) != _completion(good)
    )


def _replies(runs: Sequence[Document]) -> Iterator[Document]:
    """The judged attempts that were one reply of text."""
    for attempt in (a for run in runs for trial in run["trials"] for a in trial["attempts"]):
        told = attempt["transcript"]
        if not (told and attempt["verdict"]) or attempt["gave_files"] or told["reply"]["steps"]:
            continue
        suspect = attempt["flags"] and attempt["verdict"] in ("passed", "tampered")
        if told["reply"]["text"] not in ("", LEFT_OUT) and not suspect:
            yield attempt


def _prompt(attempt: Document) -> list[Document]:
    return [{"role": m["role"], "content": m["content"]} for m in attempt["transcript"]["prompt"]]


def _completion(attempt: Document) -> list[Document]:
    return [{"role": "assistant", "content": attempt["transcript"]["reply"]["text"]}]


def _lines(rows: Iterable[Document]) -> str:
    return "".join(dict.fromkeys(json.dumps(row) + "\n" for row in rows))
