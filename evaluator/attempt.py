"""One turn of a trial: the prompt, the reply, its edit and the verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, Literal

from evaluator.edits import EditStatus, ToolCall
from evaluator.exercise import Solution
from evaluator.verdict import Verdict


@dataclass(frozen=True)
class Message:
    role: str
    content: str


class Ending(StrEnum):
    """How a reply ended. All but the first are the model's failures."""

    COMPLETE = "complete"
    TRUNCATED = "truncated"
    EMPTY = "empty"
    REASONING_EXHAUSTED = "reasoning_exhausted"
    CONTEXT_OVERFLOW = "context_overflow"
    AGENT_LIMIT = "agent_limit"
    """An agent was stopped at its limit of steps, tokens, cost or time."""
    TURN_LIMIT = "turn_limit"
    """The model was still calling tools at its last turn."""

    @property
    def ran_out_of_tokens(self) -> bool:
        return self in (Ending.TRUNCATED, Ending.REASONING_EXHAUSTED)


@dataclass(frozen=True)
class Usage:
    """None means not known, which is not the same as 0."""

    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    reasoning_tokens: int | None = None
    cached_tokens: int | None = None
    cost: float | None = None
    seconds: float | None = None
    tokens_per_second: float | None = None
    steps: int | None = None
    """The model calls, where an attempt can take several."""


def total_usage(parts: Sequence[Usage]) -> Usage:
    """Of model calls. Each figure is the sum over those that report it."""

    def total(name: str) -> Any:
        known = [value for part in parts if (value := getattr(part, name)) is not None]
        return sum(known) if known else None

    speeds = ((part.completion_tokens, part.tokens_per_second) for part in parts)
    timed = [(tokens, tokens / speed) for tokens, speed in speeds if tokens and speed]
    speed = sum(n for n, _ in timed) / sum(seconds for _, seconds in timed) if timed else None
    sums: dict[str, Any] = {each.name: total(each.name) for each in fields(Usage)}
    return replace(Usage(**sums), tokens_per_second=speed, steps=len(parts))


class ModelRole(StrEnum):
    ARCHITECT = "architect"
    EDITOR = "editor"


@dataclass(frozen=True)
class Step:
    """One model call within an attempt."""

    text: str = ""
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()
    role: ModelRole | None = None
    """In a run that has an editor: which model answered."""
    prompt: tuple[Message, ...] = ()
    """If it began a conversation other than the attempt's."""
    message: str = ""
    """As JSON, what the provider wants back in later turns, with its signed reasoning."""


@dataclass(frozen=True)
class Text:
    """The edits are written in the reply's text, in the trial's edit format."""

    kind: Literal["text"] = "text"


@dataclass(frozen=True)
class Calls:
    """The edits are the tool calls of the reply's steps."""

    kind: Literal["calls"] = "calls"


@dataclass(frozen=True)
class EditedFiles:
    """The solver made its edits itself, as an agent does."""

    files: Solution
    """The complete editable files afterwards."""
    dropped: tuple[str, ...] = ()
    """Files that it changed, but whose changes don't count."""
    kind: Literal["files"] = "files"


@dataclass(frozen=True)
class Patch:
    """The reply's text is a patch to the project, as in SWE-bench's predictions."""

    dropped: tuple[str, ...] = ()
    """Known once it has been applied."""
    kind: Literal["patch"] = "patch"


@dataclass(frozen=True)
class Reply:
    text: str
    """The reply as people read it. It is parsed for edits only if the payload says so."""
    reasoning: str = ""
    ending: Ending = Ending.COMPLETE
    hint: str = ""
    """What the user can do about an ending, such as raising `model.max_tokens`."""
    usage: Usage = Usage()
    sent: Mapping[str, object] = field(default_factory=dict)
    """The request's parameters as they were really sent; never a key."""
    payload: Text | Calls | EditedFiles | Patch = Text()
    steps: tuple[Step, ...] = ()
    """The model calls behind it, where it took several."""
    unfinished: bool = False
    """The solver is to be asked again, and will add a step."""

    @property
    def tool_calls(self) -> list[ToolCall]:
        return [call for step in self.steps for call in step.tool_calls]

    @property
    def dropped(self) -> tuple[str, ...]:
        return self.payload.dropped if isinstance(self.payload, EditedFiles | Patch) else ()


@dataclass(frozen=True)
class Edit:
    status: EditStatus
    files: Solution
    """The complete editable files afterwards."""
    diff: str = ""
    repairs: tuple[str, ...] = ()
    fault: str | None = None
    """The kind of a malformed edit."""
    error: str | None = None
    placeholder: bool = False
    """A comment stands for code that was dropped."""
    tool_calls: tuple[ToolCall, ...] = ()
    """For a caller of `GradeReply`, who gets no steps: the reply's calls with their results."""


@dataclass(frozen=True)
class Attempt:
    """Stored as soon as its reply arrives or grows by a step, and again once it is judged."""

    number: int
    """From 1."""
    turn: int
    """0, or 1 to 3 for the extra turns that `--protocol aider` allows to mend an edit."""
    prompt: tuple[Message, ...]
    reply: Reply
    edit: Edit | None = None
    verdict: Verdict | None = None
    """None until judged; `not_run` when no tests were due."""
    feedback: str = ""


class Outcome(StrEnum):
    SOLVED = "solved"
    UNSOLVED = "unsolved"
    ERROR = "error"
