"""What may become a task, and why it doesn't."""

from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from evaluator.digest import digest
from evaluator.exercise import Files
from evaluator.findings import Audit
from evaluator.grading.judging import Expectation
from evaluator.runners.project import Pins, Project
from evaluator.suites.mined import Task
from evaluator.suites.snapshots import Snapshot

MOST_CHANGED_KB = 500
HOLDS_THE_ANSWER = "left out where it holds a task's answer"

_SIZES = ((100, "lines:1-99"), (300, "lines:100-299"), (1000, "lines:300-999"))


class Rejected(Exception):
    """Holds the reason, which is recorded. After a lasting one, a candidate isn't tried again."""

    def __init__(self, reason: str, lasting: bool = True) -> None:
        super().__init__(reason)
        self.lasting = lasting


Tried = Sequence[tuple[Files, bool]]
"""Faulty versions of a reference whose tests have been run, and whether they passed."""


class Omission(NamedTuple):
    """Something of the repository that a task lacks, or hides from solvers."""

    path: str
    what: str


@dataclass(frozen=True)
class Draft:
    task: Task
    snapshot: Snapshot
    omissions: Sequence[Omission]
    expected: Expectation
    audit: Audit | None = None
    tried: Tried = ()

    @property
    def gaps(self) -> tuple[str, ...]:
        """The kinds of its audit's findings."""
        return self.audit.tags if self.audit and self.audit.findings else ()


@dataclass(frozen=True)
class Candidate:
    name: str
    """The task's. Agents see it, so it says nothing of the place."""
    commit: str
    examine: Callable[[], Awaitable[Draft]]
    """Raises Rejected, or BrokenExerciseError for what may work at another time."""
    label: str
    """For the user."""
    rejection: str = ""
    """Why it need not be examined."""


def files_in_turn(
    sources: Files, seed: int, in_file: Callable[[str, str], Iterator[Candidate]]
) -> Iterator[Candidate]:
    """So that the tasks cover the project, and files of every size."""
    paths = sorted(sources, key=lambda path: digest(seed, path))
    return in_turn(in_file(path, sources[path]) for path in paths)


def in_turn(queues: Iterable[Iterator[Candidate]]) -> Iterator[Candidate]:
    while queues:
        going_on = []
        for queue in queues:
            if candidate := next(queue, None):
                going_on.append(queue)
                yield candidate
        queues = going_on


def new_task(project: Project, pins: Pins, commit: str, **patches: str) -> Task:
    """Its instructions, tags and left-out tests follow once its tests have been run."""
    fields = {
        "instructions": "?",
        "commit": commit,
        "language": project.language,
        "runner": project.runner,
        "new_files": list(project.new_files),
        "options": dict(pins.options),
    }
    return Task.model_validate(fields | patches)


def size_tag(texts: list[str]) -> str:
    """By the longest file to edit."""
    lines = max((text.count("\n") for text in texts), default=0)
    return next((tag for limit, tag in _SIZES if lines < limit), "lines:1000+")
