"""How a field of the run spec is declared."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import TypeVar

from evaluator.spec.checks import Check

T = TypeVar("T")


class Condition(Enum):
    """Whether a score depends on an option, and how a run records it."""

    NONE = auto()
    """No score depends on it."""
    IF_SET = auto()
    """Unless it has its default. Right for a new option: earlier runs keep their conditions."""
    IF_TRUE = auto()
    """For a switch that was once off by default, which those runs did not record."""
    ALWAYS = auto()
    DERIVED = auto()
    """By its effect, such as the digest of the exercises that it selects."""


class Scope(Enum):
    """Where in a config file an option may stand."""

    ENTRY = auto()
    """In a model's entry, or at the top for every entry."""
    TOP = auto()
    NOWHERE = auto()


@dataclass(frozen=True)
class Declaration:
    condition: Condition
    check: Check | None
    key: str | None
    scope: Scope
    recorded_as: str | None


def option(
    default: T,
    condition: Condition,
    check: Check | None = None,
    *,
    key: str | None = None,
    scope: Scope = Scope.ENTRY,
    recorded_as: str | None = None,
) -> T:
    """`key` names it in a config file and as a flag, and `recorded_as` as a condition. Each is
    the field's name unless given."""
    metadata = {Declaration: Declaration(condition, check, key, scope, recorded_as)}
    if isinstance(default, dict):
        return field(default_factory=default.copy, metadata=metadata)  # type: ignore[return-value]
    return field(default=default, metadata=metadata)
