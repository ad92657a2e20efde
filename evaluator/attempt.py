"""One turn of a trial: the prompt, the reply, its edit and the verdict."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from evaluator.digest import added
from evaluator.edits import EditStatus
from evaluator.exercise import Files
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
    """An agent's model calls."""


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """As the model wrote them: JSON, or the text for a free-form tool."""
    result: str | None = None
    """What the model was told. None if the call got no answer."""
    fault: str | None = None
    """The kind of a malformed call."""


@dataclass(frozen=True)
class Step:
    """One model call within an attempt."""

    text: str = ""
    reasoning: str = ""
    tool_calls: tuple[ToolCall, ...] = ()
    usage: Usage = Usage()


@dataclass(frozen=True)
class Reply:
    text: str
    """An agent's is its transcript."""
    reasoning: str = ""
    ending: Ending = Ending.COMPLETE
    hint: str = ""
    """What the user can do about an ending, such as raising `model.max_tokens`."""
    usage: Usage = Usage()
    sent: Mapping[str, object] = field(default_factory=dict)
    """The request's parameters as they were really sent; never a key."""
    files: Files | None = None
    """From an agent: the complete editable files afterwards. `text` is then not parsed."""
    dropped: tuple[str, ...] = ()
    """Files that an agent changed but may not."""
    steps: tuple[Step, ...] = added(())
    """The model calls behind it, where it took several."""


@dataclass(frozen=True)
class Edit:
    status: EditStatus
    files: Files
    """The complete editable files afterwards."""
    diff: str = ""
    repairs: tuple[str, ...] = ()
    fault: str | None = None
    """The kind of a malformed edit."""
    error: str | None = None
    placeholder: bool = False
    """A comment stands for code that was dropped."""


@dataclass(frozen=True)
class Attempt:
    """Stored twice: with the reply alone as soon as it arrives, then when it has been judged."""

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
