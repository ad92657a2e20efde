"""Every option of a run, with its default, its range and whether a score depends on it.

Checks, recorded conditions, config keys and the types of flags follow from these lines. A field
has the name that it has in the proto. A spec is stored as JSON, so a new one needs no migration.
"""

import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum

from evaluator.spec import checks
from evaluator.spec.checks import between
from evaluator.spec.declaration import Condition, Scope, option
from evaluator.spec.protocols import TrialProtocol

BASELINES = ("reference", "noop")
SANDBOXES = ("auto", "bubblewrap", "landlock")
DEFAULT_CONCURRENCY = 8
MOST_TRIALS = 200_000

_NONE, _IF_SET = Condition.NONE, Condition.IF_SET
_ALWAYS, _DERIVED = Condition.ALWAYS, Condition.DERIVED
_TOP, _NOWHERE = Scope.TOP, Scope.NOWHERE


class Feedback(StrEnum):
    """How much a retry is told of the tests that failed."""

    FULL = "full"
    NAMES = "names"
    COUNT = "count"


@dataclass(frozen=True)
class Selection:
    suite: str = option("starter", _DERIVED, checks.not_blank, scope=_TOP)
    languages: tuple[str, ...] = option((), _DERIVED, scope=_TOP)
    exercises: tuple[str, ...] = option((), _DERIVED, scope=_TOP)
    limit: int | None = option(None, _DERIVED, between(1), scope=_TOP)
    seed: int = option(0, _DERIVED, between(-(2**63), 2**63 - 1), scope=_TOP)
    tags: tuple[str, ...] = option((), _DERIVED, scope=_TOP)
    without_tags: tuple[str, ...] = option((), _DERIVED, scope=_TOP)


@dataclass(frozen=True)
class ModelOptions:
    model: str = option("reference", _ALWAYS, scope=_NOWHERE)
    """A litellm model name, a baseline, or a solver from another package."""
    api_base: str | None = option(None, _IF_SET, checks.url)
    api_key_env: str | None = option(None, _NONE, checks.variable)
    """The name of the variable that holds the key; the key itself is never kept."""
    temperature: float | None = option(None, _IF_SET, checks.not_negative)
    max_tokens: int | None = option(None, _IF_SET, between(1))
    reasoning_effort: str | None = option(None, _IF_SET)
    thinking_tokens: int | None = option(None, _IF_SET, between(0))
    params: Mapping[str, object] = option({}, _IF_SET, recorded_as="param")
    """Any other request field."""
    request_timeout: float | None = option(None, _NONE, checks.positive)
    stream: bool = option(False, _NONE)


@dataclass(frozen=True)
class EditorOptions:
    """A second model, which makes the edits that the spec's model describes."""

    model: str = option("", _IF_SET, key="editor_model")
    """Empty if there is none."""
    edit_format: str | None = option(None, _DERIVED, checks.edit_format, key="editor_edit_format")
    """If set, it is the trial's edit format."""
    api_base: str | None = option(None, _IF_SET, checks.url, key="editor_api_base")
    """None takes the first model's, and empty the provider's own."""
    api_key_env: str | None = option(None, _NONE, checks.variable, key="editor_api_key_env")
    temperature: float | None = option(None, _IF_SET, checks.not_negative, key="editor_temperature")
    max_tokens: int | None = option(None, _IF_SET, between(1), key="editor_max_tokens")
    reasoning_effort: str | None = option(None, _IF_SET, key="editor_reasoning_effort")
    thinking_tokens: int | None = option(None, _IF_SET, between(0), key="editor_thinking_tokens")
    params: Mapping[str, object] = option(
        {}, _IF_SET, key="editor_params", recorded_as="editor_param"
    )


@dataclass(frozen=True)
class TrialOptions:
    edit_format: str | None = option(None, _DERIVED, checks.edit_format)
    """None takes the exercise's default, else `diff`."""
    attempts: int = option(2, _ALWAYS, between(1, 100))
    protocol: TrialProtocol = option(TrialProtocol.DEFAULT, _ALWAYS)
    strict: bool = option(False, _IF_SET)
    """An edit that needs a repair is malformed."""
    system_prefix: str = option("", _DERIVED)
    templates: Mapping[str, str] = option({}, _DERIVED, key="prompts")
    """File name -> text of the prompt templates that replace ours."""
    feedback: Feedback = option(Feedback.FULL, _IF_SET)
    max_turns: int = option(50, _DERIVED, between(1, 1000))
    """Model calls in one attempt of a tool-call format."""


@dataclass(frozen=True)
class GradeOptions:
    test_timeout: float | None = option(None, _DERIVED, checks.positive)
    """None takes the suite's limit, else the default of `Limits`."""
    auto_test_timeout: bool = option(False, _IF_SET)
    """Unless `test_timeout` is set, the limit is a multiple of the reference's time."""
    reject_flagged: bool = option(True, Condition.IF_TRUE)
    sandbox: str | None = option(None, _DERIVED, checks.one_of(*SANDBOXES), scope=_TOP)
    """The back end that the service must have. None is `auto`: whichever it has."""
    use_cache: bool = option(True, _NONE, scope=_NOWHERE)
    fetch: bool = option(True, _NONE, scope=_NOWHERE)
    """Whether packages that an exercise names may be downloaded. The service decides that."""


@dataclass(frozen=True)
class Pace:
    """A resumed run may change these."""

    concurrency: int | None = option(None, _NONE, between(1, 1024))
    """None is `DEFAULT_CONCURRENCY`, or the slots of a server that has fewer."""
    jobs: int | None = option(None, _NONE, between(1, 1024), scope=_TOP)
    max_cost: float | None = option(None, _NONE, checks.budget)


@dataclass(frozen=True)
class Direct:
    """The source of edits is the spec's model itself."""


@dataclass(frozen=True)
class AgentOptions:
    """A command-line agent edits, with the spec's model behind it. The limits are an attempt's."""

    command: str = option("", _ALWAYS, checks.not_blank, key="agent", recorded_as="agent")
    """A shell command, or the name of a preset."""
    max_steps: int = option(50, _ALWAYS, between(1), key="agent_steps")
    max_tokens: int | None = option(None, _IF_SET, between(1), key="agent_tokens")
    max_cost: float | None = option(None, _IF_SET, checks.positive, key="agent_cost")
    seconds: float = option(1800, _ALWAYS, checks.positive, key="agent_timeout")


@dataclass(frozen=True)
class Replies:
    """A file holds replies that were made elsewhere."""

    path: str = option("", _DERIVED, key="replies", scope=_NOWHERE)
    """Or an upload's source."""


@dataclass(frozen=True)
class Imported:
    """A folder holds the results of Aider's benchmark."""

    path: str = option("", _DERIVED, key="imported", scope=_NOWHERE)
    """Or an upload's source."""


@dataclass(frozen=True)
class Regrade:
    """Another run's stored replies are graded again."""

    run_id: str = option("", _DERIVED, key="regrade", scope=_NOWHERE)
    agent: AgentOptions | None = None
    """If one made them."""


Source = Direct | AgentOptions | Replies | Imported | Regrade


@dataclass(frozen=True)
class RunSpec:
    selection: Selection = field(default_factory=Selection)
    model: ModelOptions = field(default_factory=ModelOptions)
    editor: EditorOptions = field(default_factory=EditorOptions)
    trial: TrialOptions = field(default_factory=TrialOptions)
    grading: GradeOptions = field(default_factory=GradeOptions)
    pace: Pace = field(default_factory=Pace)
    source: Source = field(default_factory=Direct)
    samples: int = option(1, _NONE, between(1, MOST_TRIALS))
    """More samples narrow a score's interval, and don't move it."""
    label: str = option("", _NONE, checks.short, scope=_TOP)
    name: str = option("", _NONE, checks.short, scope=_NOWHERE)
    """What to call the solver, if not by its model."""
    stated: Mapping[str, str] = option({}, _IF_SET, checks.few_and_short, scope=_NOWHERE)
    """Conditions that only the caller knows."""

    @property
    def agent(self) -> AgentOptions | None:
        """The agent that makes the edits, or made those that are graded again."""
        source = self.source.agent if isinstance(self.source, Regrade) else self.source
        return source if isinstance(source, AgentOptions) else None

    @property
    def editor_model(self) -> ModelOptions | None:
        """How to call the editor. It has the first model's key only at that model's address."""
        first, editor = self.model, self.editor
        if not editor.model:
            return None
        api_base = (first.api_base if editor.api_base is None else editor.api_base) or None
        shares = address(editor.model, api_base) == address(first.model, first.api_base)
        headers = {k: v for k, v in first.params.items() if k == "extra_headers" and shares}
        return replace(
            first,
            model=editor.model,
            api_base=api_base,
            api_key_env=editor.api_key_env or (first.api_key_env if shares else None),
            temperature=editor.temperature,
            max_tokens=editor.max_tokens,
            reasoning_effort=editor.reasoning_effort,
            thinking_tokens=editor.thinking_tokens,
            params=headers | dict(editor.params),
        )

    @property
    def baseline(self) -> str | None:
        """`reference` or `noop`, if one of them gave the replies."""
        edits_itself = self.agent is None and not isinstance(self.source, Imported)
        return self.model.model if edits_itself and self.model.model in BASELINES else None

    @property
    def asks_for_replies(self) -> bool:
        """Whether a model or an agent makes them now, so that a lost one can't be had again."""
        return isinstance(self.source, Direct | AgentOptions) and not self.baseline

    @property
    def shown_name(self) -> str:
        models = " + ".join(filter(None, (self.model.model, self.editor.model)))
        if self.name or self.agent is None:
            return self.name or models
        agent = textwrap.shorten(self.agent.command, 40, placeholder=" ...")
        return agent if self.model.model in BASELINES else f"{models} via {agent}"


def address(model: str, api_base: str | None) -> str:
    """Where a model's calls go: the same text means the same place."""
    return api_base.rstrip("/") if api_base else model.partition("/")[0]
