"""Sorts the flags of `go test`, whose two steps we take one at a time."""

import re
from collections.abc import Sequence

_TEST_FLAG = re.compile(
    r"--?(?:test\.)?(short|run|skip|parallel|cpu|timeout|count|failfast|v)(=.*)?"
)


def split_flags(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Those for the build, as GOFLAGS takes them, and those for the test programs."""
    flags: list[str] = []
    for word in words:
        if word.startswith("-") or not flags:
            flags.append(word)
        elif not word.startswith("."):
            flags[-1] += f"={word}"
    building = [
        re.sub(r"\s+", ",", flag)
        for flag in flags
        if flag[:1] == "-" and not _TEST_FLAG.fullmatch(flag)
    ]
    found = filter(None, map(_TEST_FLAG.fullmatch, flags))
    return building, [
        f"-test.{each[1]}{each[2] or ''}" for each in found if each[1] not in ("v", "failfast")
    ]
