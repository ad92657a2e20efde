"""Asks a model for a reply."""

import asyncio
import json
import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

from evaluator.attempt import Ending, Message, Reply
from evaluator.solvers.model.arguments import build_arguments
from evaluator.solvers.model.endpoint import find_endpoint
from evaluator.solvers.model.errors import Fault, FaultKind
from evaluator.solvers.model.llama_cpp import server_conditions
from evaluator.solvers.model.request import Exchange, send
from evaluator.solvers.model.response import HINTS, read_reply
from evaluator.solvers.model.retrying import Retrier
from evaluator.solvers.prompting import conversation
from evaluator.solvers.solver import Answer, Solver, SolverRequest
from evaluator.spec import ModelOptions

# A server of one's own may have no limit, and a small model may never stop.
_DEFAULT_MAX_TOKENS = 16_384
_LIMIT_FIELDS = ("max_tokens", "max_completion_tokens", "n_predict", "num_predict")
_ABOUT_THE_LIMIT = re.compile("max_(completion_|new_)?tokens|in the completion|output tokens")
_SLOWEST_TOKENS_A_SECOND = 2
_BASE_TIMEOUT = 1200
_CONTEXT_STEP = 8192


class ModelSolver(Solver):
    def __init__(self, options: ModelOptions) -> None:
        self._options = options
        self.endpoint = endpoint = find_endpoint(options)
        arguments = build_arguments(options, endpoint)
        self._arguments = {"model": options.model, "api_base": options.api_base or None} | arguments
        self._retrier = Retrier(options.model)
        fields = arguments | arguments.get("extra_body", {})
        limits = [fields[name] for name in _LIMIT_FIELDS if name in fields]
        self._adds_limit = endpoint.is_custom and not limits
        self._max_tokens = next(
            (limit for limit in limits if isinstance(limit, int) and limit > 0),
            _DEFAULT_MAX_TOKENS + (options.thinking_tokens or 0),
        )
        generating = self._max_tokens / _SLOWEST_TOKENS_A_SECOND if endpoint.is_custom else 0
        self._timeout = options.request_timeout or _BASE_TIMEOUT + generating
        self._context = 0

    async def server_conditions(self) -> dict[str, str]:
        return await server_conditions(self.endpoint)

    async def answer(self, request: SolverRequest) -> Answer:
        prompt = await conversation(request)
        return Answer(prompt, await self.reply(prompt))

    async def reply(self, prompt: Sequence[Message]) -> Reply:
        messages = [{"role": m.role, "content": m.content} for m in prompt]
        exchange = await self.complete({"messages": messages})
        if exchange is None:
            return Reply("", ending=Ending.CONTEXT_OVERFLOW, hint=HINTS[Ending.CONTEXT_OVERFLOW])
        return await asyncio.to_thread(read_reply, exchange, self.endpoint, self._options.params)

    async def complete(self, fields: Mapping[str, Any]) -> Exchange | None:
        """None if the messages overflow the context. Raises `SolverError`."""
        arguments = {**fields, **self._arguments}
        if self.endpoint.is_ollama:
            arguments.setdefault("num_ctx", self._context_for(arguments["messages"]))
        return await self._retrier.call(lambda: self._send(arguments))

    async def _send(self, arguments: Mapping[str, Any]) -> Exchange | None:
        limit = {"max_tokens": self._max_tokens} if self._adds_limit else {}
        try:
            return await send(self.endpoint, {**limit, **arguments}, self._timeout)
        except Fault as fault:
            refused = fault.kind in (FaultKind.CONTEXT_OVERFLOW, FaultKind.REFUSED)
            if not (limit and refused and _ABOUT_THE_LIMIT.search(str(fault))):
                if fault.kind is FaultKind.CONTEXT_OVERFLOW:
                    return None
                raise
        # It was our limit that didn't fit, so this server has a lower one of its own.
        self._adds_limit = False
        return await self._send(arguments)

    def _context_for(self, messages: object) -> int:
        """Ollama cuts a longer prompt in silence, and reloads the model when the size changes."""
        tokens = len(json.dumps(messages, ensure_ascii=False).encode()) / 2.5 + self._max_tokens
        self._context = max(self._context, math.ceil(tokens / _CONTEXT_STEP) * _CONTEXT_STEP)
        return self._context
