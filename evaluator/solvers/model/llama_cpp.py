"""What a llama.cpp server says of itself at `/props`, as conditions of a run."""

import asyncio
from collections.abc import Mapping
from typing import Any

import httpx

from evaluator.digest import digest
from evaluator.solvers.locality import server_root
from evaluator.solvers.model.endpoint import Endpoint

_SECONDS = 5
_SAMPLING = ("temperature", "top_k", "top_p", "min_p", "repeat_penalty", "presence_penalty")


async def server_conditions(endpoint: Endpoint) -> dict[str, str]:
    """Empty for any other server."""
    if not (endpoint.is_custom and endpoint.base):
        return {}
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    url = f"{server_root(endpoint.base)}/props"
    try:
        async with asyncio.timeout(_SECONDS), httpx.AsyncClient(headers=headers) as client:
            props = _table((await client.get(url)).raise_for_status().json())
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, RecursionError, TimeoutError):
        return {}
    settings = _table(props.get("default_generation_settings"))
    sampling, template = _table(settings.get("params")) or settings, props.get("chat_template")
    found = {
        "model_path": props.get("model_path"),
        "build": props.get("build_info"),
        "n_ctx": settings.get("n_ctx"),
        "slots": props.get("total_slots"),
        "chat_template": digest(template)[:12] if template else None,
        **{f"default.{name}": sampling.get(name) for name in _SAMPLING},
    }
    return {
        f"server.{name}": f"{value:g}" if isinstance(value, float) else str(value)[:300]
        for name, value in found.items()
        if isinstance(value, str | int | float)
    }


def _table(value: object) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {}
