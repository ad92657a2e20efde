"""What a run or a validation is waiting for, as told to whoever is watching it."""

from contextvars import Context, ContextVar, copy_context
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Notice:
    message: str
    fraction: float | None = None


class ProgressFeed:
    """Holds only the latest notice, so a slow reader costs nothing."""

    def __init__(self) -> None:
        self.latest: Notice | None = None

    def context(self) -> Context:
        """For a task whose notices, and those of its threads, go to this feed."""
        context = copy_context()
        context.run(_feed.set, self)
        return context


_feed: ContextVar[ProgressFeed] = ContextVar("feed")


def post_notice(message: str, fraction: float | None = None) -> None:
    """The grader and the toolchains serve every run, so the calling task decides who is told."""
    if feed := _feed.get(None):
        feed.latest = Notice(message, fraction)


class NoticeReader:
    def __init__(self) -> None:
        self._seen: Notice | None = None

    def fresh(self, feed: ProgressFeed | None) -> list[Notice]:
        latest, seen = feed.latest if feed else None, self._seen
        self._seen = latest
        return [latest] if latest and latest is not seen else []
