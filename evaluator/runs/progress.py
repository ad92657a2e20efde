"""What the service is waiting for, as told to whoever is watching."""

from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Notice:
    message: str
    fraction: float | None = None


class ProgressFeed:
    """Holds only the latest notice, so a slow reader costs nothing. Post from any thread."""

    def __init__(self) -> None:
        self.latest: Notice | None = None

    def post(self, message: str, fraction: float | None = None) -> None:
        self.latest = Notice(message, fraction)


class NoticeReader:
    def __init__(self, board: ProgressFeed) -> None:
        self._board = board
        self._seen = board.latest

    def fresh(self) -> list[Notice]:
        latest, seen = self._board.latest, self._seen
        self._seen = latest
        return [latest] if latest and latest is not seen else []
