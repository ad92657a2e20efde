"""What the service and its Ray driver say to each other over a private socket."""

import asyncio
import pickle
from dataclasses import dataclass

LOCAL = "local"
_LENGTH_BYTES = 8


@dataclass(frozen=True)
class NodeInfo:
    """A living node that has cores to offer."""

    id: str
    host: str
    cores: int

    def __str__(self) -> str:
        return f"{self.host} (node {self.id[:8]})"


@dataclass(frozen=True)
class Heartbeat:
    """Sent every second for as long as the head answers."""

    members: tuple[NodeInfo, ...]


@dataclass(frozen=True)
class Call:
    number: int
    node: str
    method: str
    arguments: bytes
    """Pickled, and opened only by a worker of the same build."""


@dataclass(frozen=True)
class Cancel:
    number: int


@dataclass(frozen=True)
class CallResult:
    number: int
    result: object
    """An exception is raised at the caller."""


class WorkerLostError(Exception):
    """The worker died or could not be reached. The call may or may not have run."""


class UnknownExerciseError(Exception):
    """The worker is new, or has dropped the exercise to make room."""


def send(writer: asyncio.StreamWriter, message: object) -> None:
    if not writer.is_closing():
        data = pickle.dumps(message)
        writer.write(len(data).to_bytes(_LENGTH_BYTES) + data)


async def receive(reader: asyncio.StreamReader) -> object:
    """None once the other side has gone."""
    try:
        length = int.from_bytes(await reader.readexactly(_LENGTH_BYTES))
        return pickle.loads(await reader.readexactly(length))
    except (asyncio.IncompleteReadError, ConnectionError):
        return None
