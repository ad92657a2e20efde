"""How a call carries what a translation would lose. Naming it doesn't load litellm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

ORIGINAL = "original"
"""A field of an assistant's message: `Exchange.original` of the response that it stands for."""
UNTRANSLATED = "untranslated"
"""A field of a call: an `Untranslated`."""


@dataclass(frozen=True)
class Untranslated:
    """An agent's own request, for a provider that turns out to speak the same protocol."""

    protocol: str
    fields: Mapping[str, Any]
    """They replace litellm's. None removes one."""
    betas: Sequence[str] = ()
    """Anthropic's features that the fields may use."""
