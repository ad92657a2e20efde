"""Whether the process that holds a run's lease is alive.

Each owner keeps a file locked. The kernel lets go of it the moment the process dies, so a lease
needs no heartbeat, is free at once after `kill -9`, and survives a suspended laptop.
"""

import fcntl
import uuid
from contextlib import suppress
from pathlib import Path
from typing import IO


class Leases:
    def __init__(self, home: Path) -> None:
        self.me = uuid.uuid4().hex
        self._folder = home / "owners"
        self._held: IO[bytes] | None = None

    def enter(self) -> str:
        """This process's name as an owner. From now on it is seen as alive."""
        if self._held is None:
            self._folder.mkdir(exist_ok=True)
            self._held = (self._folder / self.me).open("wb")
            fcntl.flock(self._held, fcntl.LOCK_EX)
        return self.me

    def alive(self, owner: str | None) -> bool:
        if owner is None:
            return False
        path = self._folder / owner
        with suppress(FileNotFoundError), path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
            path.unlink()
        return False

    def any_alive(self) -> bool:
        return any(self.alive(path.name) for path in self._folder.glob("*"))

    def leave(self) -> None:
        if self._held:
            (self._folder / self.me).unlink(missing_ok=True)
            self._held.close()
