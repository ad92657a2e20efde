"""What the tests said about one set of files, and about an exercise itself."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    COMPILE_ERROR = "compile_error"
    TIMEOUT = "timeout"
    MEMORY_LIMIT = "memory_limit"
    OUTPUT_LIMIT = "output_limit"
    PROCESS_LIMIT = "process_limit"
    DISK_LIMIT = "disk_limit"
    INCOMPLETE = "incomplete"
    """The test process ended without reporting every expected test."""
    NOT_RUN = "not_run"
    TAMPERED = "tampered"
    """The solution interfered with its tests."""


class CaseOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    MISSING = "missing"
    """Expected, but never reported."""


@dataclass(frozen=True)
class Case:
    """One test."""

    name: str
    outcome: CaseOutcome
    message: str = ""


@dataclass(frozen=True)
class Flag:
    """A line of a passing solution that a heuristic finds suspect."""

    name: str
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Verdict:
    status: Status
    tests_passed: int = 0
    tests_total: int = 0
    """In a repo task, both count only the tests to be fixed."""
    cases: tuple[Case, ...] = ()
    """The expected tests, and no others."""
    output: str = ""
    """What the compiler and the tests printed, cut to a budget."""
    feedback: str = ""
    """What to tell the solver. The same failure gives the same text."""
    expected_from: str = "reference"
    """`reference`, `test_files` (there is no reference) or `none` (it only has to compile)."""
    fixed: tuple[str, ...] = ()
    """Tests that the stub doesn't pass and these files do. Empty unless it is a repo task."""
    broken: tuple[str, ...] = ()
    """Tests that the stub passes and these files don't. Empty unless it is a repo task."""
    seconds: float = 0
    cached: bool = False
    flags: tuple[Flag, ...] = ()
    left_out: tuple[str, ...] = ()
    """A repo task's tests that fail with the reference too, or come and go."""


class Validity(StrEnum):
    OK = "ok"
    STUB_PASSES = "stub_passes"
    REFERENCE_FAILS = "reference_fails"
    NO_REFERENCE = "no_reference"
    FLAKY = "flaky"
    ERROR = "error"


@dataclass(frozen=True)
class Validation:
    """Whether an exercise can tell a right solution from a wrong one."""

    exercise: str
    status: Validity
    tests_total: int = 0
    stub_passes: bool = False
    detail: str = ""
    """Why it isn't `ok`, or a flag such as "has no tests"."""
    flaky_tests: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    """See `Verdict.left_out`."""
    may_clear: bool = False
    """An error that another try may not have."""

    @property
    def gradable(self) -> bool:
        return self.status not in (Validity.REFERENCE_FAILS, Validity.FLAKY, Validity.ERROR)
