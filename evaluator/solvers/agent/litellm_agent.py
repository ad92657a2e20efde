"""Runs inside the sandbox: starts an agent that uses litellm, and sends all its calls to us.

Arguments: the agent's module, and the agent's own. The agent knows each model by its real name,
so it picks the settings and the cache marks that it would pick without us.
"""

import copy
import runpy
import sys
from typing import Any

import litellm

_complete = litellm.completion


def _through_the_endpoint(model: str, messages: list[Any], **fields: Any) -> Any:
    # litellm would route and judge a call by the name, and drop the cache marks of the messages.
    kept = {"model": model, "messages": copy.deepcopy(messages)}
    fields["extra_body"] = {**(fields.get("extra_body") or {}), **kept}
    return _complete(model="openai/metered", messages=messages, **fields)


if __name__ == "__main__":
    litellm.completion = _through_the_endpoint
    sys.argv.pop(0)
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
