"""Reads JUnit's XML, the report that most test frameworks can write."""

from collections.abc import Iterator
from xml.etree import ElementTree

from evaluator.verdict import Case, CaseOutcome


def from_junit_xml(document: bytes | None) -> Iterator[Case]:
    try:
        root = ElementTree.fromstring(document or b"")
    except (ElementTree.ParseError, LookupError, ValueError):
        return
    for case in root.iter("testcase"):
        name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        if problems := case.findall("failure") + case.findall("error"):
            texts = [(p.text or "").strip() or p.get("message", "") for p in problems]
            yield Case(name, CaseOutcome.FAILED, "\n".join(texts))
        elif case.find("skipped") is not None:
            yield Case(name, CaseOutcome.SKIPPED)
        else:
            yield Case(name, CaseOutcome.PASSED)
