"""What a run or a validation is waiting for, as told to whoever is watching it."""

from contextvars import Context, ContextVar, copy_context
from dataclasses import dataclass


@dataclass(frozen=True, eq=False)
class Notice:
    message: str
    fraction: float | None = None
    warning: bool = False


class ProgressFeed:
    """Holds the few warnings and only the latest notice, so a slow reader costs nothing."""

    def __init__(self) -> None:
        self.latest: Notice | None = None
        self.warnings: list[Notice] = []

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


def post_warning(message: str) -> None:
    if feed := _feed.get(None):
        feed.warnings.append(Notice(message, warning=True))


class NoticeReader:
    def __init__(self) -> None:
        self._seen: Notice | None = None
        self._warned = 0

    def fresh(self, feed: ProgressFeed | None) -> list[Notice]:
        if feed is None:
            return []
        notices, latest = feed.warnings[self._warned :], feed.latest
        self._warned += len(notices)
        if latest and latest is not self._seen:
            notices.append(latest)
        self._seen = latest
        return notices
