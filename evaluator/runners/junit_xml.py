"""Reads JUnit's XML, the report that most test frameworks can write."""

import re
from collections.abc import Container, Iterator
from xml.etree import ElementTree

from evaluator.runners.project import matches
from evaluator.runners.runner import BrokenReportError
from evaluator.sandbox import Sandbox
from evaluator.text import as_utf8
from evaluator.verdict import Case, CaseOutcome

# XML forbids these, even as references, but frameworks copy them from a test's output.
_CONTROL = re.compile(
    rb"[\x00-\x08\x0b\x0c\x0e-\x1f]|\xef\xbf[\xbe\xbf]"
    rb"|&#(?:0*(?:[0-8]|1[124-9]|2[0-9]|3[01])|x0*(?:[0-8bcefBCEF]|1[0-9a-fA-F]));"
)
# GoogleTest, CTest and Bazel say so in an attribute, and may add no element.
_NOT_RUN = {"notrun", "disabled", "skipped", "suppressed", "ignored", "pending"}
_FAILED = {"fail", "failed", "failure", "error"}


def from_junit_xml(document: bytes | None) -> Iterator[Case]:
    """None stands for a report that was never written. Raises `BrokenReportError`."""
    for case in () if document is None else _parsed(document).iter("testcase"):
        name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
        states = {case.get(key, "").lower() for key in ("status", "result")}
        problems = case.findall("failure") + case.findall("error")
        if problems or states & _FAILED:
            texts = [(p.text or "").strip() or p.get("message", "") for p in problems]
            yield Case(name, CaseOutcome.FAILED, "\n".join(texts))
        elif case.find("skipped") is not None or states & _NOT_RUN:
            yield Case(name, CaseOutcome.SKIPPED)
        else:
            yield Case(name, CaseOutcome.PASSED)


def _parsed(document: bytes) -> ElementTree.Element:
    try:
        return ElementTree.fromstring(_CONTROL.sub(b"", as_utf8(document)).decode(errors="replace"))
    except ElementTree.ParseError as error:
        raise BrokenReportError(f"The tests' report is not well-formed XML: {error}.") from None


def read_reports(sandbox: Sandbox, pattern: str, given: Container[str] = ()) -> tuple[Case, ...]:
    """A report that is `given`, and so was there before the tests ran, proves nothing."""
    paths = sorted(p for p in sandbox.files() if matches(p, (pattern,)) and p not in given)
    return tuple(case for path in paths for case in from_junit_xml(sandbox.read(path)))
