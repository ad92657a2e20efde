"""The server that one attempt's agent calls in place of a provider, on a Unix socket."""

import asyncio
import json
import logging
import secrets
from collections.abc import AsyncIterator, Awaitable, Mapping
from contextlib import asynccontextmanager
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aiohttp import web

from evaluator import folders
from evaluator.solvers.agent.api import ApiCall, BadRequestError, error_body
from evaluator.solvers.agent.chat_api import ChatCall, read_request
from evaluator.solvers.agent.metering import ModelAnswer, UsageMeter
from evaluator.solvers.agent.routing import Router
from evaluator.solvers.originals import UNTRANSLATED

HEARTBEAT_SECONDS = 30
_REQUEST_BYTES = 32 << 20
_REASON_CHARACTERS = 300
_COUNT_TOKENS = "/messages/count_tokens"
# An agent's broken HTTP is its own affair, and must not fill the user's terminal.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


@dataclass(frozen=True)
class ProxyCredentials:
    socket: Path
    key: str
    """Good for this attempt only. Without a sandbox, anyone on the machine can reach the relay."""
    model: str
    editor: str
    """Empty if the run has none."""


@asynccontextmanager
async def serve(router: Router, meter: UsageMeter) -> AsyncIterator[ProxyCredentials]:
    endpoint = _Endpoint(router, meter)
    runner = web.ServerRunner(web.Server(endpoint.handle, access_log=None, logger=_SILENT))
    with folders.for_sockets() as folder:
        path = Path(folder, "model.sock")
        await runner.setup()
        try:
            await web.UnixSite(runner, path).start()
            path.chmod(0o666)  # For the sandbox's uid. The folder keeps the host's users out.
            editor = router.editor.name if router.editor else ""
            yield ProxyCredentials(path, endpoint.key, router.model.name, editor)
        finally:
            meter.abandon()
            for task in endpoint.handlers:
                task.cancel()
            await runner.cleanup()


class _Endpoint:
    def __init__(self, router: Router, meter: UsageMeter) -> None:
        # These load litellm, which an agent without a model is spared.
        from evaluator.solvers.agent.messages_api import MessagesCall
        from evaluator.solvers.agent.responses_api import ResponsesCall

        self.key = f"attempt-{secrets.token_hex(16)}"
        self.handlers: set[asyncio.Task[object]] = set()
        self._router, self._meter = router, meter
        self._apis: dict[str, type[ApiCall]] = {
            "/chat/completions": ChatCall,
            "/responses": ResponsesCall,
            "/messages": MessagesCall,
            _COUNT_TOKENS: MessagesCall,
        }

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if task := asyncio.current_task():
            self.handlers.add(task)
            task.add_done_callback(self.handlers.discard)
        path = request.path.removeprefix("/v1").rstrip("/")
        if not self._has_key(request):
            return self._refuse(request, 401, "it lacks the key in OPENAI_API_KEY")
        if (request.method, path) == ("GET", "/models"):
            names = [each.name for each in (self._router.model, self._router.editor) if each]
            entry = {"object": "model", "created": 0, "owned_by": "evaluator"}
            return _send(200, {"object": "list", "data": [{"id": n, **entry} for n in names]})
        if request.method != "POST" or path not in self._apis:
            served = ", ".join(f"/v1{each}" for each in self._apis)
            return self._refuse(request, 404, f"only {served} and /v1/models are served")
        try:
            return await self._answer(request, path, await _read_json(request))
        except ConnectionError:
            raise  # The agent left in the middle of its request.
        except BadRequestError as error:
            return self._refuse(request, 400, str(error))
        except Exception as error:
            reason = f"it could not be translated ({type(error).__name__}: {error})"
            return self._refuse(request, 400, reason)

    def _has_key(self, request: web.BaseRequest) -> bool:
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        given = (bearer, request.headers.get("x-api-key", ""))
        key = self.key.encode()
        return any(secrets.compare_digest(each.encode(errors="replace"), key) for each in given)

    async def _answer(
        self, request: web.BaseRequest, path: str, body: dict[str, object]
    ) -> web.StreamResponse:
        if path == _COUNT_TOKENS:
            call = self._apis[path](body, self._router.model)
            return _send(200, await asyncio.to_thread(call.count_tokens))
        model, role = self._router.choose(body.get("model"))
        call = self._apis[path](body, model)
        fields = await asyncio.to_thread(_fields, call, request.headers)
        channel = _Channel(request, call)
        answer = await channel.wait_for(self._meter.call(model, fields, role))
        if answer is None:
            return await channel.fail(call.overflow())
        response = answer.untranslated or await asyncio.to_thread(call.response, answer.completion)
        return await channel.send(response)

    def _refuse(self, request: web.BaseRequest, status: int, reason: str) -> web.Response:
        what = " ".join(f"{request.method} {request.rel_url.raw_path[:100]}: {reason}".split())
        what = what[:_REASON_CHARACTERS].encode(errors="replace").decode()
        # Agents look around with other methods, and do without what they don't find.
        self._meter.refuse(what, final=request.method == "POST")
        code = {401: "invalid_api_key", 404: "not_found"}.get(status, "invalid_request_error")
        return _send(status, error_body(what, code))


class _Channel:
    """The response to one call. It begins early if the model is slow, since agents give up on a
    connection that stays silent."""

    def __init__(self, request: web.BaseRequest, call: ApiCall) -> None:
        self._request, self._call = request, call
        self._streams = bool(call.body.get("stream"))
        kind = "text/event-stream" if self._streams else "application/json"
        self._response = web.StreamResponse(headers={"content-type": kind})

    async def wait_for(self, work: Awaitable[ModelAnswer | None]) -> ModelAnswer | None:
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=HEARTBEAT_SECONDS))[0]:
                # JSON may begin with white space.
                await self._write(self._call.heartbeat if self._streams else "\n")
            return task.result()
        finally:
            task.cancel()

    async def send(self, response: dict[str, Any]) -> web.StreamResponse:
        write = self._call.stream if self._streams else json.dumps
        return await self._write(await asyncio.to_thread(write, response))

    async def fail(self, error: dict[str, Any]) -> web.StreamResponse:
        if not (self._response.prepared or (self._streams and self._call.fails_in_stream)):
            return _send(400, error)
        return await self._write((self._call.failed_stream if self._streams else json.dumps)(error))

    async def _write(self, text: str) -> web.StreamResponse:
        await self._response.prepare(self._request)
        await self._response.write(text.encode())
        return self._response


def _fields(call: ApiCall, headers: Mapping[str, str]) -> dict[str, Any]:
    # The translation may change the body in place.
    own = deepcopy(call.untranslated(headers))
    return read_request(call.as_chat()) | {UNTRANSLATED: own}


async def _read_json(request: web.BaseRequest) -> dict[str, object]:
    try:
        body = await request.clone(client_max_size=_REQUEST_BYTES).json()
    except web.HTTPRequestEntityTooLarge:
        raise BadRequestError(f"the body is over {_REQUEST_BYTES >> 20} MB") from None
    except (ValueError, LookupError, RecursionError):
        body = None
    if not isinstance(body, dict):
        raise BadRequestError("the body is not a JSON object")
    return body


def _send(status: int, body: object) -> web.Response:
    return web.json_response(body, status=status)
