"""The OpenAI-compatible server that one attempt's agent calls, on a Unix socket."""

import asyncio
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from evaluator import folders
from evaluator.solvers.agent.metering import Model, UsageMeter
from evaluator.solvers.agent.openai_schema import BadRequestError, as_stream, read_request

_REQUEST_BYTES = 32 << 20
# An agent's broken HTTP is its own affair, and must not fill the user's terminal.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


@dataclass(frozen=True)
class ProxyCredentials:
    socket: Path
    key: str
    """Good for this attempt only. Without a sandbox, anyone on the machine can reach the relay."""
    model: str


@asynccontextmanager
async def serve(model: Model, meter: UsageMeter) -> AsyncIterator[ProxyCredentials]:
    key = f"attempt-{secrets.token_hex(16)}"
    handlers: set[asyncio.Task[object]] = set()

    async def handle(request: web.BaseRequest) -> web.Response:
        if task := asyncio.current_task():
            handlers.add(task)
            task.add_done_callback(handlers.discard)
        given = request.headers.get("authorization", "").encode(errors="replace")
        if not secrets.compare_digest(given, f"Bearer {key}".encode()):
            return _error(401, "Send the key in OPENAI_API_KEY.", "invalid_api_key")
        match request.method, request.path.removeprefix("/v1").rstrip("/"):
            case "POST", "/chat/completions":
                return await _complete(request.clone(client_max_size=_REQUEST_BYTES), model, meter)
            case "GET", "/models":
                entry = {"id": model.name, "object": "model", "created": 0, "owned_by": "evaluator"}
                return web.json_response({"object": "list", "data": [entry]})
        return _error(404, "Only /v1/chat/completions and /v1/models are served.", "not_found")

    runner = web.ServerRunner(web.Server(handle, access_log=None, logger=_SILENT))
    with folders.for_sockets() as folder:
        path = Path(folder, "model.sock")
        await runner.setup()
        try:
            await web.UnixSite(runner, path).start()
            path.chmod(0o666)  # For the sandbox's uid. The folder keeps the host's users out.
            yield ProxyCredentials(path, key, model.name)
        finally:
            meter.abandon()
            for task in handlers:
                task.cancel()
            await runner.cleanup()


async def _complete(request: web.BaseRequest, model: Model, meter: UsageMeter) -> web.Response:
    try:
        body = await request.json()
        fields = read_request(body)
    except (ValueError, LookupError, RecursionError):
        return _error(400, "The body is not JSON.", "invalid_request_error")
    except BadRequestError as error:
        return _error(400, str(error), "invalid_request_error")
    answer = await meter.call(model, fields)
    if answer is None:
        message = "The messages exceed this model's maximum context length."
        return _error(400, message, "context_length_exceeded")
    if not body.get("stream"):
        return web.json_response(answer.completion)
    options = body.get("stream_options")
    with_usage = isinstance(options, dict) and bool(options.get("include_usage"))
    stream = as_stream(answer.completion, with_usage)
    return web.Response(text=stream, content_type="text/event-stream")


def _error(status: int, message: str, code: str) -> web.Response:
    error = {"message": message, "type": "invalid_request_error", "param": None, "code": code}
    return web.json_response({"error": error}, status=status)
