"""What a llama.cpp server says of itself at `/props`."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from typing import Any

import httpx

from evaluator.digest import digest
from evaluator.errors import SolverError
from evaluator.solvers.locality import server_root
from evaluator.solvers.model.body import table
from evaluator.solvers.model.endpoint import Endpoint

_SECONDS = 5
_POLL_SECONDS = 0.5
_SAMPLING = ("temperature", "top_k", "top_p", "min_p", "repeat_penalty", "presence_penalty")


async def read_props(
    endpoint: Endpoint, patience: float, notify: Callable[[str], None]
) -> Mapping[str, Any]:
    """Empty for any other server. Waits for one that is loading its model."""
    if not (endpoint.is_custom and endpoint.base):
        return {}
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    url, deadline = f"{server_root(endpoint.base)}/props", time.monotonic() + patience
    try:
        async with httpx.AsyncClient(headers=headers) as client:
            while _is_loading(page := await asyncio.wait_for(client.get(url), _SECONDS)):
                if time.monotonic() > deadline:
                    raise SolverError(
                        f"The server is still loading its model after {patience:g} s. "
                        "Resume the run once it is ready.",
                        fatal=True,
                    )
                notify("Waiting for the server to load its model")
                await asyncio.sleep(_POLL_SECONDS)
        return table(page.raise_for_status().json())
    except (httpx.HTTPError, httpx.InvalidURL, ValueError, RecursionError, TimeoutError):
        return {}


def _is_loading(page: httpx.Response) -> bool:
    return page.status_code == 503 and bool(re.search("(?i)loading|unavailable_error", page.text))


def as_conditions(props: Mapping[str, Any]) -> dict[str, str]:
    settings = table(props.get("default_generation_settings"))
    sampling, template = table(settings.get("params")) or settings, props.get("chat_template")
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
