"""`evaluator serve`: the service until a signal, with one line of JSON for each log record."""

import asyncio
import json
import logging
import signal
from collections.abc import Callable
from datetime import UTC, datetime

from prometheus_client import start_http_server

from evaluator.errors import InputError
from evaluator.service.listener import ListenConfig, host_and_port
from evaluator.service.server import ServerOptions, run_server

_log = logging.getLogger(__name__)


class _JsonLines(logging.Formatter):
    _STANDARD = frozenset(vars(logging.makeLogRecord({})))

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage(),
            **{key: value for key, value in vars(record).items() if key not in self._STANDARD},
        }
        if record.exc_info:
            line["exception"] = self.formatException(record.exc_info)
        return json.dumps(line, default=str)


def serve_metrics(address: str) -> str:
    """In a thread of its own, until the process ends. Gives the address, with its real port."""
    host, port = host_and_port(address, "--metrics")
    try:
        server, _ = start_http_server(port, host.strip("[]"))
    except (OSError, UnicodeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            f"Cannot serve metrics on {address}: {cause}. Give another --metrics."
        ) from None
    return f"{host}:{server.server_port}"


def serve(listener: ListenConfig, options: ServerOptions, ready: Callable[[str], None]) -> None:
    """`ready` is told the address, with the port that was chosen if the listener gave 0."""
    host = listener.address.rpartition(":")[0]
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    logging.basicConfig(handlers=[handler], force=True)
    logging.getLogger("evaluator").setLevel(logging.INFO)

    async def until_signal() -> None:
        stop, loop = asyncio.Event(), asyncio.get_running_loop()
        for number in (signal.SIGTERM, signal.SIGINT):
            loop.add_signal_handler(number, stop.set)
        async with run_server(listener, options) as port:
            ready(f"{host}:{port}")
            await stop.wait()
            _log.info("draining", extra={"grace_seconds": options.grace})
            for number in (signal.SIGTERM, signal.SIGINT):
                # A second signal ends the process at once, which loses nothing that was stored.
                loop.remove_signal_handler(number)
                signal.signal(number, signal.SIG_DFL)

    asyncio.run(until_signal())
