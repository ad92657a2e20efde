"""Whether a model runs on the user's own hardware. Asking doesn't load litellm."""

import ipaddress
import os
from collections.abc import Mapping
from contextlib import suppress
from urllib.parse import urlsplit

OLLAMA = ("ollama", "ollama_chat")
SELF_HOSTED = (*OLLAMA, "hosted_vllm", "lm_studio", "llamafile")


def is_local(provider: str, base: str | None) -> bool:
    if provider in SELF_HOSTED or not base:
        return provider in SELF_HOSTED
    try:
        host = urlsplit(base).hostname or ""
    except ValueError:
        return False
    with suppress(ValueError):
        return not ipaddress.ip_address(host).is_global
    return "." not in host or host.endswith((".localhost", ".local", ".internal", ".lan"))


def server_slots(model: str, base: str | None, conditions: Mapping[str, str]) -> int | None:
    """How many calls the server works on at once, if known. Any more would wait in its queue."""
    slots = conditions.get("server.slots", "")
    if not slots and model.partition("/")[0] in OLLAMA and not model.endswith("cloud"):
        address = base or os.environ.get("OLLAMA_API_BASE")
        if not address or is_local("", address):
            # Ollama doesn't tell. This variable is how it is set, and 1 is its default.
            slots = os.environ.get("OLLAMA_NUM_PARALLEL") or "1"
    return int(slots) or None if slots.isdecimal() else None


def server_root(base: str) -> str:
    """Where a server has its own pages, such as `/health`."""
    return base.rstrip("/").removesuffix("/v1")
