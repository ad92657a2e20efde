"""A trial without its transcripts: all that a score is computed from."""

from dataclasses import dataclass, field, replace
from typing import Self

from evaluator.attempt import (
    Attempt,
    EditedFiles,
    Ending,
    ModelRole,
    Outcome,
    Patch,
    Reply,
    Usage,
    total_usage,
)
from evaluator.digest import digest
from evaluator.edits import EditStatus
from evaluator.edits.result import Repair
from evaluator.verdict import Flag, Status

_UNKNOWN = "unknown"
_VERDICT_CAUSES: dict[Status | None, str] = {
    Status.FAILED: "failed_tests",
    Status.NOT_RUN: _UNKNOWN,
}


@dataclass(frozen=True)
class AttemptRecord:
    number: int
    turn: int = 0
    edit_status: EditStatus | None = None
    """None until the reply has been judged, as is `verdict`."""
    verdict: Status | None = None
    tests_passed: int = 0
    tests_total: int = 0
    ending: Ending = Ending.COMPLETE
    hint: str = ""
    repairs: tuple[str, ...] = ()
    fault: str | None = None
    usage: Usage = field(default_factory=Usage)
    tests_fixed: int = 0
    tests_broken: int = 0
    gave_files: bool = False
    """The solver gave files, as agents do, so there was no reply to be well-formed."""
    placeholder: bool = False
    flagged_lines: tuple[Flag, ...] = ()
    reply_digest: str = ""
    """Tells a retry that only repeats the reply before it. Empty if there is no text."""
    faults: tuple[str, ...] = ()
    """Of each malformed tool call, or of the one reply of a text format."""
    mended: bool = False
    """An edit succeeded after the last malformed tool call."""
    architect_usage: Usage | None = None
    editor_usage: Usage | None = None
    unpriced_steps: bool = False
    """Some of its model calls are missing from its cost."""

    @property
    def flags(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(flag.name for flag in self.flagged_lines))

    @property
    def truncated(self) -> bool:
        return self.ending.ran_out_of_tokens

    @property
    def imported(self) -> bool:
        """Only whether it passed is known. A trial's last such attempt has the whole usage."""
        return self.verdict is not None and self.edit_status is None

    @property
    def unpriced(self) -> bool:
        """It may have cost money, and how much is not known."""
        counted = self.usage.prompt_tokens or self.usage.completion_tokens
        # A provider that refused the prompt, or sent and counted nothing, billed nothing.
        billed = counted or self.ending not in (Ending.CONTEXT_OVERFLOW, Ending.EMPTY)
        return self.unpriced_steps or (self.usage.cost is None and bool(billed))

    @property
    def cause(self) -> str | None:
        """The earliest thing that went wrong. None if it passed, or has not been judged."""
        if self.verdict in (None, Status.PASSED):
            return None
        if self.imported:
            return _UNKNOWN
        applied = self.edit_status is EditStatus.APPLIED or self.mended
        whole = applied and Repair.CUT_IN_FILE not in self.repairs
        stopped = self.ending in (Ending.AGENT_LIMIT, Ending.TURN_LIMIT, Ending.CONTEXT_OVERFLOW)
        if stopped or not (whole or self.ending is Ending.COMPLETE):
            return self.ending.value
        if self.edit_status is EditStatus.MALFORMED and not self.mended:
            fault = self.faults[-1] if self.faults else self.fault
            return f"malformed.{fault}" if fault else "malformed"
        if self.edit_status is EditStatus.NO_EDIT:
            return "no_edit"
        if self.placeholder and self.verdict is not Status.TAMPERED:
            return "placeholder"
        return _VERDICT_CAUSES.get(self.verdict, str(self.verdict))

    @classmethod
    def of(cls, attempt: Attempt) -> Self:
        reply, edit, verdict = attempt.reply, attempt.edit, attempt.verdict
        record = cls(
            attempt.number,
            attempt.turn,
            ending=reply.ending,
            hint=reply.hint,
            reply_digest=digest(reply.text.split())[:8]
            if reply.text.strip() and not reply.steps
            else "",
            usage=reply.usage,
            gave_files=isinstance(reply.payload, EditedFiles | Patch),
            architect_usage=_usage_of(reply, ModelRole.ARCHITECT),
            editor_usage=_usage_of(reply, ModelRole.EDITOR),
            unpriced_steps=any(s.usage.prompt_tokens and s.usage.cost is None for s in reply.steps),
        )
        if edit:
            calls = [call for call in reply.tool_calls if call.fault]
            faults = [] if record.gave_files else [call.fault for call in calls] or [edit.fault]
            record = replace(
                record,
                edit_status=edit.status,
                repairs=edit.repairs,
                fault=edit.fault,
                placeholder=edit.placeholder,
                faults=tuple(filter(None, faults)),
                mended=bool(calls and edit.fault and not edit.error),
            )
        if verdict:
            record = replace(
                record,
                verdict=verdict.status,
                tests_passed=verdict.tests_passed,
                tests_total=verdict.tests_total,
                tests_fixed=len(verdict.fixed),
                tests_broken=len(verdict.broken),
                flagged_lines=verdict.flags,
            )
        return record


def _usage_of(reply: Reply, role: ModelRole) -> Usage | None:
    parts = [step.usage for step in reply.steps if step.role is role]
    return total_usage(parts) if parts else None


@dataclass(frozen=True)
class TrialRecord:
    exercise: str
    sample: int = 0
    outcome: Outcome | None = None
    """None until the trial has ended."""
    error: str | None = None
    attempts: tuple[AttemptRecord, ...] = ()
    tier: str | None = None
    tags: tuple[str, ...] = ()
    stub_passes: bool = False
    tests_total: int | None = None
    """The number of expected tests; None until the exercise has been checked."""
    note: str = ""
    error_is_permanent: bool = False
    imported_malformed_replies: int | None = None
    """The count that came with an imported trial, whose replies are not known."""
    lines_changed: int | None = None
    """Added and removed between the stub and the solution, if the trial is solved."""
    reference_lines_changed: int | None = None
    possibly_recalled: bool = False
    set_aside_cost: float = 0
    """What was paid for replies that a change of grader took out of `attempts`."""
    tests_unseen: bool = False
    """It is known that nothing of the tests reaches the solver before its first feedback."""

    @property
    def language(self) -> str:
        return self.exercise.partition("/")[0]

    @property
    def begun(self) -> bool:
        tried = self.attempts or self.outcome or self.set_aside_cost
        return bool(tried) or self.tests_total is not None

    @property
    def graded(self) -> bool:
        return self.outcome in (Outcome.SOLVED, Outcome.UNSOLVED)

    @property
    def cause(self) -> str | None:
        """Why an unsolved trial is unsolved: what went wrong in its last attempt."""
        if self.outcome is not Outcome.UNSOLVED:
            return None
        return (self.attempts[-1].cause if self.attempts else None) or _UNKNOWN

    @property
    def malformed_replies(self) -> int:
        """As Aider counts them: a reply that has no edit or was cut short is not malformed."""
        if self.imported_malformed_replies is not None:
            return self.imported_malformed_replies
        return sum(a.edit_status is EditStatus.MALFORMED and not a.truncated for a in self.attempts)

    def with_attempt(self, attempt: AttemptRecord) -> Self:
        """Adds the attempt, or replaces the one of the same number and turn."""
        by_turn = {(each.number, each.turn): each for each in (*self.attempts, attempt)}
        return replace(self, attempts=tuple(by_turn[key] for key in sorted(by_turn)))
