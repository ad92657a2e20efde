"""Divides a repository's history into changes, each of which its authors made as one piece."""

import re
from collections.abc import Callable, Iterator, Mapping, Set
from dataclasses import dataclass

from evaluator.mining.repository import Commit

_FROM_A_MAIN_LINE = re.compile(
    r"Merge (remote-tracking |tag |)(branch )?'(\S+/)?"
    r"(main|master|trunk|dev|develop|stable|next|release\S*|v?\d+\.[\dx.]+)'"
)
_SQUASHED = re.compile(r".*\(#\d+\)")


@dataclass(frozen=True)
class Change:
    """What a commit adds to its first parent."""

    commit: Commit
    merged: tuple[Commit, ...] = ()
    """The commits of the branch that it merges, oldest first."""

    @property
    def holds_several(self) -> bool:
        """It merges a line of development, into which finished changes had been merged."""
        ids = {each.id for each in self.merged}
        return (
            bool(_FROM_A_MAIN_LINE.match(self.commit.subject))
            or sum(bool(_SQUASHED.fullmatch(each.subject)) for each in self.merged) > 1
            or any(
                ids.intersection(each.parents[1:]) and not each.subject.startswith("Merge branch")
                for each in self.merged
            )
        )


def changes(commits: Mapping[str, Commit], divide: Callable[[Change], bool]) -> Iterator[Change]:
    """Newest first, as `commits` are. A merge that is to be divided gives its branch's changes."""
    order = {name: number for number, name in enumerate(commits)}
    waiting = _line(next(iter(commits)), commits.keys(), commits, order)
    while waiting:
        change = waiting.pop()
        if change.merged and (change.holds_several or divide(change)):
            left = {each.id for each in change.merged}
            for tip in change.commit.parents[1:]:
                waiting += (line := _line(tip, left, commits, order))
                left -= {each.id for one in line for each in (one.commit, *one.merged)}
        else:
            yield change


def _line(
    tip: str, among: Set[str], commits: Mapping[str, Commit], order: Mapping[str, int]
) -> list[Change]:
    """The first parents from `tip` on, oldest first."""
    line = []
    while tip in among:
        line.append(commits[tip])
        tip = next(iter(commits[tip].parents), "")
    found, seen = [], {each.id for each in line}
    for commit in reversed(line):
        merged, reached = [], list(commit.parents[1:])
        for name in reached:
            if name in among and name not in seen:
                seen.add(name)
                merged.append(commits[name])
                reached += commits[name].parents
        found.append(Change(commit, tuple(sorted(merged, key=lambda each: -order[each.id]))))
    return found
