"""A model's address may hold a key in its query. Only a stored spec keeps that, for `resume`."""

import re
from collections.abc import Mapping
from urllib.parse import unquote

MASK = "[key]"

_VALUE = re.compile(r"(?<=[?&#])(?!api-version=)([^=&#]*=|)([^&#]+)")
"""Any name could be that of a key, but for Azure's."""
_SHORTEST_KEY = 8
_CONDITIONS = ("api_base", "editor_api_base")


def masked(address: str) -> str:
    return _VALUE.sub(lambda found: found[1] + MASK, address)


def masked_conditions(conditions: Mapping[str, str]) -> dict[str, str]:
    return {k: masked(v) if k in _CONDITIONS else v for k, v in conditions.items()}


def keys_in(address: str | None) -> set[str]:
    """As a server's error may quote them. A short value may be an ordinary word."""
    values = {value for _, value in _VALUE.findall(address or "") if len(value) >= _SHORTEST_KEY}
    return values | set(map(unquote, values))
