"""Figures and states as people read them."""

from typing import Any

from evaluator_client import v1
from evaluator_client.plain import enum_word
from rich.text import Text

from evaluator.cli.terminal import plain

NOTHING = "-"

_DIGESTS = ("exercises", "prompts", "prompts.earlier", "replies", "grader")
_STYLES = {
    **dict.fromkeys(("succeeded", "solved", "passed", "ok", "ready"), "green"),
    **dict.fromkeys(("failed", "unsolved", "reference_fails", "flaky", "missing"), "red"),
    **dict.fromkeys(("queued", "running"), "cyan"),
    "error": "bold magenta",
}


def word(message: Any, field: str) -> str:
    """An enum field's value in lower case; empty if it is unset."""
    enum = message.DESCRIPTOR.fields_by_name[field].enum_type
    return enum_word(enum, getattr(message, field)) or ""


def coloured(state: str) -> Text:
    return plain(state, _STYLES.get(state, "yellow"))


def percent(rate: v1.Rate) -> str:
    return f"{rate.value:.1%}" if rate.HasField("value") else NOTHING


def bounded(rate: v1.Rate, interval: bool = True) -> str:
    """With its 95 % interval and, if it is partial, the least and the most that it may end at."""
    said = percent(rate)
    if interval and rate.HasField("low"):
        said += f" ({rate.low * 100:.0f}-{rate.high * 100:.0f})"
    if rate.HasField("value") and rate.HasField("at_least"):
        said += f" [{rate.at_least * 100:.0f}-{rate.at_most:.0%}]"
    return said


def fraction(count: int, total: int) -> str:
    return f"{count}/{total}" if total else NOTHING


def money(usage: v1.Usage) -> str:
    if not usage.HasField("cost"):
        return NOTHING
    return f"${usage.cost:.4f}" if 0 < usage.cost < 1 else f"${usage.cost:.2f}"


def estimated_cost(run: v1.Run) -> str:
    name = f"{run.model} ({edit_format_of(run)})"
    if not run.HasField("estimate"):
        return f"What {name} will cost is not known."
    low, high = (money(v1.Usage(cost=each)) for each in (run.estimate.low, run.estimate.high))
    return f"{name} will cost about {low} to {high}."


def duration(seconds: float) -> str:
    if seconds < 60:
        return f"{seconds:.1f} s"
    hours, minutes = divmod(round(seconds) // 60, 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min {round(seconds) % 60} s"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"


def condition(name: str, value: str | None) -> str:
    """The start of a digest is enough to tell two apart."""
    return (value or NOTHING)[: 12 if name in _DIGESTS else None]


def source_of(run: v1.Run) -> str:
    """Where a run's edits came from."""
    sources = {
        "imported": run.spec.imported,
        "regrade": run.spec.regrade,
        "replies": run.spec.replies,
        "agent": run.spec.agent.command,
        "baseline": run.baseline,
    }
    return next((name for name, given in sources.items() if given), "model")


def edit_format_of(run: v1.Run) -> str:
    return run.conditions.get("editor_edit_format") or run.conditions["edit_format"]


def model_name(run: v1.Run) -> str:
    source = source_of(run)
    named = source == "model" or f"({source})" in run.model
    return run.model if named else f"{run.model} ({source})"


def usage_words(usage: v1.Usage) -> list[str]:
    names = {"prompt": "in", "completion": "out", "reasoning": "reasoning", "cached": "cached"}
    counts = {said: getattr(usage, f"{name}_tokens") for name, said in names.items()}
    tokens = ", ".join(f"{count:,} {said}" for said, count in counts.items() if count)
    return [
        *([f"tokens {tokens}"] if tokens else []),
        *([f"{usage.tokens_per_second:.1f} tokens/s"] if usage.tokens_per_second else []),
        *([counted(usage.steps, "step")] if usage.steps else []),
        f"cost {money(usage)}" if usage.HasField("cost") else "cost unknown",
    ]
