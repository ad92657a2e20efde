"""An OpenAI-compatible server on loopback that answers as a script says.

    with ScriptedModel(lambda request: "reply text") as model:
        ...  # --model openai/scripted --api-base {model.url}
    assert model.requests[0].last == "..."

The script runs in a thread for each call, so it may sleep or wait. It returns the reply's text,
a `Completion` or a fault. Text and completions are streamed to a request that asks for that.
EVALUATOR_RETRY_SECONDS=0.01 shortens the product's backoff.
"""

import json
import socket
import struct
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from enum import Enum, auto
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self


@dataclass(frozen=True)
class Request:
    number: int
    """From 0, in the order of arrival."""
    path: str
    headers: Mapping[str, str]
    """Names are in lower case."""
    body: Mapping[str, Any]

    @property
    def messages(self) -> list[dict[str, Any]]:
        return self.body["messages"]

    @property
    def text(self) -> str:
        """All the messages together."""
        return "\n".join(str(message.get("content")) for message in self.messages)

    @property
    def last(self) -> str:
        return self.messages[-1]["content"]

    @property
    def turn(self) -> int:
        """The replies that the conversation holds already: 0 at first, 1 on the retry."""
        return sum(message["role"] == "assistant" for message in self.messages)


@dataclass(frozen=True)
class Completion:
    text: str | None
    finish_reason: str = "stop"
    usage: Mapping[str, Any] | None = field(
        default_factory=lambda: {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    )
    message: Mapping[str, Any] = field(default_factory=dict)
    """More fields of the message, such as `reasoning_content` or `tool_calls`."""
    extra: Mapping[str, Any] = field(default_factory=dict)
    """More fields of the body, such as `timings`."""


@dataclass(frozen=True)
class Response:
    """Any HTTP response. A body that is not text is sent as JSON."""

    status: int
    body: Any = ""
    headers: Mapping[str, str] = field(default_factory=dict)


class Fault(Enum):
    RESET = auto()
    CUT_BODY = auto()
    HANG = auto()
    """No answer until the server closes."""


def error(status: int, message: str, code: str | None = None, **headers: str) -> Response:
    body = {"error": {"message": message, "type": code or "error", "param": None, "code": code}}
    return Response(status, body, {k.replace("_", "-"): v for k, v in headers.items()})


def events(chunks: Iterable[Any]) -> Response:
    """Server-sent events. A chunk that is not text is sent as JSON."""
    lines = (chunk if isinstance(chunk, str) else json.dumps(chunk) for chunk in chunks)
    body = "".join(f"data: {line}\n\n" for line in lines)
    return Response(200, body, {"content-type": "text/event-stream"})


RATE_LIMIT = error(429, "Too many requests.", "rate_limit_exceeded", retry_after="0")
SERVER_ERROR = error(500, "Something broke.")
HTML_PAGE = Response(200, "<html>Please wait</html>", {"content-type": "text/html"})
BAD_KEY = error(401, "Incorrect API key.", "invalid_api_key")
UNKNOWN_MODEL = error(404, "The model does not exist.", "model_not_found")
NO_QUOTA = error(429, "You exceeded your current quota.", "insufficient_quota")
CONTEXT_OVERFLOW = error(400, "The input is too long.", "context_length_exceeded")
PASSING_FAULTS = (RATE_LIMIT, SERVER_ERROR, HTML_PAGE, Fault.RESET, Fault.CUT_BODY)

Answer = str | Completion | Response | Fault


class ScriptedModel(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(
        self, script: Callable[[Request], Answer], pages: Mapping[str, Any] | None = None
    ) -> None:
        """`pages` gives the JSON of other paths, such as `/props`, or a function that answers."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script = script
        self.pages = pages or {}
        self.requests: list[Request] = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Lock()
        self.closing = threading.Event()

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.closing.set()
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: ScriptedModel

    def handle(self) -> None:
        with suppress(ConnectionError):  # Clients are killed and time out on purpose.
            super().handle()

    def do_GET(self) -> None:
        page = self.server.pages.get(self.path)
        if callable(page):
            self._send(page())
        else:
            self._send(error(404, "No such page.") if page is None else Response(200, page))

    def do_POST(self) -> None:
        length = int(self.headers["content-length"])
        data = self.rfile.read(length)
        if len(data) < length or self.server.closing.is_set():
            return self._reset()
        body = json.loads(data)
        if not {"messages", "contents", "input"} & body.keys():
            return self.do_GET()
        headers = {name.lower(): value for name, value in self.headers.items()}
        with self.server.lock:
            request = Request(len(self.server.requests), self.path, headers, body)
            self.server.requests.append(request)
        match self.server.script(request):
            case str(text):
                self._send(_response(request, Completion(text)))
            case Completion() as completion:
                self._send(_response(request, completion))
            case Response() as response:
                self._send(response)
            case Fault.CUT_BODY:
                self._send(_response(request, Completion("This never arrives.")), cut=True)
            case Fault.HANG:
                self.server.closing.wait()
                self._reset()
            case Fault.RESET:
                self._reset()
        return None

    def _send(self, response: Response, cut: bool = False) -> None:
        body = response.body
        data = (body if isinstance(body, str) else json.dumps(body)).encode()
        self.send_response(response.status)
        for name, value in {"content-type": "application/json", **response.headers}.items():
            self.send_header(name, value)
        self.send_header("content-length", str(len(data)))
        self.end_headers()
        self.wfile.write(data[: len(data) // 2] if cut else data)
        self.close_connection |= cut

    def _reset(self) -> None:
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()
        self.close_connection = True

    def log_message(self, *_: object) -> None:
        pass


def _response(request: Request, completion: Completion) -> Response:
    message = {"role": "assistant", "content": completion.text, **completion.message}
    if request.body.get("stream"):
        return events(_chunks(request, completion, message))
    body = {
        "id": f"scripted-{request.number}",
        "object": "chat.completion",
        "created": 1,
        "model": request.body.get("model"),
        "choices": [{"index": 0, "message": message, "finish_reason": completion.finish_reason}],
        **({} if completion.usage is None else {"usage": completion.usage}),
        **completion.extra,
    }
    return Response(200, body)


def _chunks(request: Request, completion: Completion, message: Mapping[str, Any]) -> Iterator[Any]:
    def chunk(*choices: Mapping[str, Any], **fields: Any) -> dict[str, Any]:
        head = {"id": f"scripted-{request.number}", "object": "chat.completion.chunk", "created": 1}
        return {**head, "model": request.body.get("model"), "choices": choices, **fields}

    for delta in _deltas(message):
        yield chunk({"index": 0, "delta": delta, "finish_reason": None})
    last = {"index": 0, "delta": {}, "finish_reason": completion.finish_reason}
    if completion.usage and request.body.get("stream_options", {}).get("include_usage"):
        yield from (chunk(last), chunk(usage=completion.usage, **completion.extra))
    else:
        yield chunk(last, **completion.extra)
    yield "[DONE]"


def _deltas(message: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    for name in sorted(message, key=lambda name: (name != "role", "reasoning" not in name)):
        value = message[name]
        if name == "tool_calls":
            for index, call in enumerate(value):
                function = call["function"]
                yield {name: [{**call, "index": index, "function": {**function, "arguments": ""}}]}
                for piece in _pieces(function["arguments"]):
                    yield {name: [{"index": index, "function": {"arguments": piece}}]}
        elif isinstance(value, str) and name != "role":
            yield from ({name: piece} for piece in _pieces(value))
        else:
            yield {name: value}


def _pieces(text: str) -> list[str]:
    return [text[start : start + 5] for start in range(0, len(text), 5)]
