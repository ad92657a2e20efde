"""JUnit XML: a test suite for each run, and a test case for each trial."""

from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evaluator.analysis.documents import (
    Document,
    flag_place,
    flags_of_pass,
    labelled_title,
    task_name,
    total,
)
from evaluator.analysis.text import visible

_COUNTS = {"tests": "trials", "failures": "unsolved", "errors": "errors", "skipped": "unfinished"}


def junit(runs: Sequence[Document]) -> str:
    root = Element("testsuites")
    for name, field in _COUNTS.items():
        root.set(name, str(sum(run["summary"][field] for run in runs)))
    for run in runs:
        counts = {name: run["summary"][field] for name, field in _COUNTS.items()}
        when = run["create_time"][:19]
        suite = _add(root, "testsuite", name=labelled_title(run), timestamp=when, **counts)
        properties = _add(suite, "properties")
        for name, value in {"run": run["id"], **run["conditions"]}.items():
            _add(properties, "property", name=name, value=value)
        for trial in run["trials"]:
            _add_case(suite, run, trial)
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _add_case(suite: Element, run: Document, trial: Document) -> None:
    seconds = total(trial["attempts"], "seconds")
    case = _add(
        suite,
        "testcase",
        classname=labelled_title(run),
        name=task_name(run, trial),
        time=None if seconds is None else f"{seconds:.3f}",
    )
    if trial["outcome"] == "unsolved":
        cause, counts = trial["cause"], trial["checks"]
        message = f"{cause}: {counts[0]}/{counts[1]} tests passed" if counts else cause
        _add(case, "failure", type=cause, message=message).text = visible(_evidence(trial))
    elif trial["outcome"] == "error":
        _add(case, "error", message=trial["error"])
    elif trial["outcome"] is None:
        _add(case, "skipped", message="unfinished")
    elif flags := flags_of_pass(trial):
        lines = (f"Flagged pass: {flag_place(each)}: {each['text']}" for each in flags)
        _add(case, "system-out").text = visible("\n".join(lines))


def _evidence(trial: Document) -> str:
    told = (trial["attempts"] and trial["attempts"][-1]["transcript"]) or {}
    parts = (told.get("edit") or {}).get("error"), (told.get("verdict") or {}).get("output")
    return "\n".join(part for part in parts if part)


def _add(parent: Element, tag: str, **values: object) -> Element:
    known = {name: visible(str(value)) for name, value in values.items() if value is not None}
    return SubElement(parent, tag, known)
