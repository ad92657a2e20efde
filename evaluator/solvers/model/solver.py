"""Asks a model for a reply."""

import asyncio
import json
import math
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from evaluator.attempt import Ending, Message, Reply
from evaluator.prompts.conversations import tools_of
from evaluator.solvers.model import llama_cpp, thinking
from evaluator.solvers.model.arguments import build_arguments
from evaluator.solvers.model.body import table
from evaluator.solvers.model.endpoint import Endpoint, find_endpoint
from evaluator.solvers.model.errors import Fault
from evaluator.solvers.model.fault_rules import FaultKind
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.solvers.model.refusals import (
    MODELS_OWN,
    SettingsCheck,
    limit_in,
    may_be_about_the_limit,
    sets_a_limit,
)
from evaluator.solvers.model.request import Exchange, failed_exchange
from evaluator.solvers.model.response import HINTS, read_reply
from evaluator.solvers.model.retrying import Retrier
from evaluator.solvers.model.streaming import Sender
from evaluator.solvers.model.tool_loop import ToolLoop
from evaluator.solvers.solver import Answer, Solver, SolverRequest, conversation
from evaluator.spec import ModelOptions

# A server of one's own may have no limit, and a small model may never stop.
_DEFAULT_MAX_TOKENS = 16_384
_SLOWEST_TOKENS_A_SECOND = 2
_BASE_TIMEOUT = 1200
_CONTEXT_STEP = 8192


class ModelSolver(Solver):
    def __init__(
        self, options: ModelOptions, notify: Callable[[str], None] = lambda _: None
    ) -> None:
        self._options = options
        self._notify = notify
        self.endpoint = endpoint = find_endpoint(options)
        arguments = build_arguments(options, endpoint)
        address = {"model": options.model, "api_base": options.api_base or None}
        self._arguments: dict[str, Any] = address | arguments
        self._retrier = Retrier(options.model)
        self._has_limit = sets_a_limit(arguments)
        self._max_tokens = limit_in(arguments) or _DEFAULT_MAX_TOKENS + (
            options.thinking_tokens or 0
        )
        self._default_limit = self._max_tokens if endpoint.is_custom else _full_output(endpoint)
        generating = self._max_tokens / _SLOWEST_TOKENS_A_SECOND if endpoint.is_custom else 0
        timeout = options.request_timeout or _BASE_TIMEOUT + generating
        self._settings = SettingsCheck(Sender(endpoint, timeout, options.stream, notify))
        self.tool_loop = ToolLoop(self.complete, endpoint, options.params)
        self._context = 0
        self._obeys_thinking = False

    async def server_conditions(self) -> dict[str, str]:
        props = await llama_cpp.read_props(self.endpoint, _BASE_TIMEOUT, self._notify)
        effort, template = self._options.reasoning_effort, props.get("chat_template")
        if effort and template and "extra_body" in self._arguments:
            body = self._arguments["extra_body"]
            switches = thinking.llama_cpp_switches(effort, str(template))
            body["chat_template_kwargs"] = switches | table(body.get("chat_template_kwargs"))
        return llama_cpp.as_conditions(props)

    async def answer(self, request: SolverRequest) -> Answer:
        if tools_of(request.exercise, request.options):
            return await self.tool_loop.answer(request)
        prompt = await conversation(request)
        return Answer(prompt, await self.reply(prompt))

    async def reply(self, prompt: Sequence[Message]) -> Reply:
        messages = [{"role": m.role, "content": m.content} for m in prompt]
        exchange = await self.complete({"messages": messages})
        if exchange is None:
            return Reply("", ending=Ending.CONTEXT_OVERFLOW, hint=HINTS[Ending.CONTEXT_OVERFLOW])
        return await asyncio.to_thread(read_reply, exchange, self.endpoint, self._options.params)

    async def complete(self, fields: Mapping[str, Any]) -> Exchange | None:
        """One chat completion from OpenAI's fields, such as `messages` and `tools`.

        The run's options win over them. None if the messages overflow the context.
        Raises `SolverError`.
        """
        arguments = {**fields, **self._arguments}
        if self.endpoint.is_ollama:
            arguments.pop("frequency_penalty", None)  # litellm would send it as repeat_penalty.
            arguments.setdefault("num_ctx", self._context_for(fields))
        exchange = await self._retrier.call(lambda: self._send(arguments))
        if exchange and not (exchange.fault or self._obeys_thinking):
            # Only the first reply is checked: a later lapse is the model's own doing.
            thinking.require_obeyed(self._options, self.endpoint, exchange)
            self._obeys_thinking = True
        return exchange

    async def _send(self, arguments: Mapping[str, Any]) -> Exchange | None:
        # Our default or an agent's habit. Unlike the user's, it is left out if it is in the way.
        optional = None if self._has_limit else limit_in(arguments) or self._default_limit
        started = time.monotonic()
        try:
            if optional:
                try:
                    return await self._settings.send({**arguments, "max_tokens": optional})
                except Fault as fault:
                    if not may_be_about_the_limit(fault, optional):
                        raise
                arguments = {
                    name: value for name, value in arguments.items() if name != "max_tokens"
                }
            exchange = await self._settings.send(arguments)
        except Fault as fault:
            if fault.kind in MODELS_OWN:
                return failed_exchange(fault, self.endpoint, arguments, time.monotonic() - started)
            overflows = fault.kind is FaultKind.CONTEXT_OVERFLOW
            # Any other refusal stops the run anyway, until there has been a reply.
            if overflows or (fault.kind is FaultKind.REFUSED and self._retrier.replies):
                await self._settings.require_innocent(arguments, fault)
            if overflows:
                return None
            raise
        if self.endpoint.is_custom and optional == self._default_limit:
            self._default_limit = None  # The server has a lower one of its own.
        return exchange

    def _context_for(self, fields: object) -> int:
        """Ollama cuts a longer prompt in silence, and reloads the model when the size changes."""
        tokens = len(json.dumps(fields, ensure_ascii=False).encode(errors="replace")) / 2.5
        steps = math.ceil((tokens + self._max_tokens) / _CONTEXT_STEP)
        self._context = max(self._context, steps * _CONTEXT_STEP)
        return self._context


def _full_output(endpoint: Endpoint) -> int | None:
    """Without a limit, Claude gets its thinking budget plus 4,096 tokens, and Bedrock 4,096."""
    if endpoint.provider == "bedrock" or (endpoint.is_claude and endpoint.provider != "openrouter"):
        with suppress(Exception):  # litellm doesn't know the model.
            info = litellm.get_model_info(endpoint.model, endpoint.provider)
            output, context = info["max_output_tokens"], info["max_input_tokens"]
            return output if output and context and output < context else None
    return None
