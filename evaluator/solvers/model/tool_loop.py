"""A model that edits by calling tools. Each answer is one turn, so each turn is stored."""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from evaluator.attempt import Calls, Ending, Message, ModelRole, Reply, Step, total_usage
from evaluator.edits import ToolCall
from evaluator.edits.tools.json_forms import read_calls, write_calls
from evaluator.prompts.conversations import tools_of
from evaluator.solvers.model.endpoint import Endpoint
from evaluator.solvers.model.fault_rules import FaultKind
from evaluator.solvers.model.request import Exchange
from evaluator.solvers.model.response import HINTS, read_ending, read_usage
from evaluator.solvers.model.tool_messages import conversation_messages, offered, read_message
from evaluator.solvers.solver import Answer, SolverRequest, conversation

_CALL_MARKUP = re.compile(
    r"<\|?(?:\w+:)?tool.calls?|<function[=_]|<invoke name=|\[TOOL_CALLS\]|<\|python_tag\|>"
    r"|to=functions\.|tool▁call|```tool_code"
)
_AS_TEXT = (
    "The model wrote a tool call as text, so it was not carried out. Check the server's tool "
    "parser and chat template: --jinja for llama.cpp, --enable-auto-tool-choice and "
    "--tool-call-parser for vLLM."
)
_AT_THE_LIMIT = "The model was still calling tools at its last turn: raise `trial.max_turns`."


@dataclass(frozen=True)
class ToolLoop:
    """Asks for calls. The trial carries them out, and comes back with their results."""

    complete: Callable[[Mapping[str, Any]], Awaitable[Exchange | None]]
    endpoint: Endpoint
    params: Mapping[str, Any]

    async def answer(self, request: SolverRequest) -> Answer:
        begun = request.begun
        prompt = begun.prompt if begun else await conversation(request)
        history: list[Message | Step] = []
        for asked, steps in (*((a.prompt, a.reply.steps) for a in request.earlier), (prompt, ())):
            # A retry's prompt has the earlier attempts as text. Their steps take that place.
            history += (*(asked[-1:] if history else asked), *steps)
        return Answer(
            prompt, await self.turn(request, history, begun.reply if begun else Reply(""))
        )

    async def turn(
        self, request: SolverRequest, history: Sequence[Message | Step], reply: Reply
    ) -> Reply:
        """Adds the model's next step to the reply."""
        own = [step for step in reply.steps if step.role is not ModelRole.ARCHITECT]
        functions = tools_of(request.exercise, request.options)
        exchange = await self.complete(
            {
                "messages": conversation_messages([*history, *own], self.endpoint),
                "tools": [offered(function, self.endpoint) for function in functions],
            }
        )
        if exchange is None:
            return _ended(reply, Ending.CONTEXT_OVERFLOW, HINTS[Ending.CONTEXT_OVERFLOW])
        step = await asyncio.to_thread(self._read_step, exchange)
        steps = (*reply.steps, step)
        usage = total_usage([each.usage for each in steps])
        reply = Reply(
            step.text, step.reasoning, usage=usage, sent=exchange.sent, payload=Calls(), steps=steps
        )
        ending, hint = read_ending(exchange, step.text, step.usage)
        if ending.ran_out_of_tokens and step.tool_calls:
            return _ended(reply, Ending.TRUNCATED, HINTS[Ending.TRUNCATED])
        if ending.ran_out_of_tokens or exchange.fault:
            return _ended(reply, Ending.COMPLETE if step.tool_calls else ending, hint)
        if step.tool_calls and len(own) + 1 < request.options.max_turns:
            return replace(reply, unfinished=True)
        if step.tool_calls:
            return _ended(reply, Ending.TURN_LIMIT, _AT_THE_LIMIT)
        if _CALL_MARKUP.search(step.text or step.reasoning) or (not own and read_calls(step.text)):
            return _ended(reply, Ending.COMPLETE, _AS_TEXT)
        # A model that has made its calls need say no more.
        return _ended(reply, Ending.COMPLETE, "") if own else _ended(reply, ending, hint)

    def _read_step(self, exchange: Exchange) -> Step:
        storable = self.endpoint.storable
        said = exchange.response.choices[0].message
        calls, message = read_message(exchange, self.endpoint)
        echo = storable(json.dumps(message, ensure_ascii=False)) if message else ""
        if exchange.fault is FaultKind.BAD_TOOL_CALL:
            calls = [ToolCall("", "", "")]  # The server kept the text that it could not parse.
        return Step(
            storable(said.content or getattr(said, "refusal", None)),
            storable(getattr(said, "reasoning_content", None)),
            tuple(replace(call, arguments=storable(call.arguments)) for call in calls),
            read_usage(exchange, self.endpoint, self.params),
            message=echo,
        )


def _ended(reply: Reply, ending: Ending, hint: str) -> Reply:
    """Its text becomes its calls, as a replies file or `GradeReply` would take them."""
    text = write_calls(reply.tool_calls) if reply.tool_calls else reply.text
    return replace(reply, text=text, ending=ending, hint=hint, unfinished=False)
