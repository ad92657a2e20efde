"""Real litellm calls to a scripted server."""

from evaluator.attempt import Message
from evaluator.solvers import build_solver
from evaluator.spec import ModelOptions
from tests.scripted_model import ScriptedModel

KEY = "sk-planted-0123456789abcdef"
OLLAMA = {
    "message": {"role": "assistant", "content": "hi"},
    "prompt_eval_count": 3,
    "eval_count": 40,
    "eval_duration": 2_000_000_000,
}
ANTHROPIC = {
    "id": "1",
    "type": "message",
    "role": "assistant",
    "model": "claude-sonnet-4-5",
    "content": [{"type": "text", "text": "hi"}],
    "stop_reason": "end_turn",
    "usage": {"input_tokens": 1, "output_tokens": 2},
}


def request(text="Do it."):
    return (Message("user", text),)


def solver_for(server, model="openai/scripted", **options):
    return build_solver(ModelOptions(model, api_base=server.url, **options))


async def ask(*answers, text="Do it.", **options):
    """The reply, and the requests of a server that gives these answers and repeats the last."""
    with ScriptedModel(lambda r: answers[min(r.number, len(answers) - 1)]) as server:
        return await solver_for(server, **options).reply(request(text)), server.requests
