"""Checks the fields of one task of a JSON Lines file."""

import re
import unicodedata
from typing import Any

from evaluator.paths import is_plain_relative
from evaluator.suites.folder import UNPRINTABLE
from evaluator.text import without_surrogates

_NOT_IN_A_NAME = re.compile(r"[^\w.+-]+|^[.-]")
_LONGEST_NAME = 200
"""In bytes: a name is also a folder's."""


class FieldError(Exception):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f'"{key}" {problem}')


class Fields:
    """A key that is `null` counts as absent."""

    __slots__ = ("row",)

    def __init__(self, row: dict[str, Any]) -> None:
        self.row = row

    def text(self, key: str, default: str | None = None) -> str:
        value = self.row.get(key)
        if isinstance(value, str):
            return without_surrogates(value)
        if value is None and default is not None:
            return default
        raise FieldError(key, "is missing" if value is None else "must be a string")

    def filled(self, key: str) -> str:
        if not (value := self.text(key)) or value.isspace():
            raise FieldError(key, "is empty")
        return value

    def id(self, key: str) -> str:
        """MBPP and spreadsheets have numbers for ids."""
        value = self.row.get(key)
        return str(value) if type(value) is int else self.filled(key).strip()

    def name(self, key: str) -> str:
        if len((name := name_of(self.id(key))).encode()) > _LONGEST_NAME:
            raise FieldError(key, f"is longer than {_LONGEST_NAME} bytes")
        return name

    def tags(self) -> tuple[str, ...]:
        if (tags := self.row.get("tags")) is None:
            return ()
        if not isinstance(tags, list) or not all(isinstance(t, str) and t.strip() for t in tags):
            raise FieldError("tags", 'must be a list of strings, such as ["parsing"]')
        return tuple(dict.fromkeys(map(without_surrogates, tags)))

    def files(self, key: str, required: bool = False) -> dict[str, str]:
        files = self.row.get(key)
        if not files and required:
            raise FieldError(key, 'needs a file at least, as in {"PATH": "TEXT"}')
        if files is None:
            return {}
        if not isinstance(files, dict) or not all(isinstance(t, str) for t in files.values()):
            raise FieldError(key, 'must hold files, as in {"PATH": "TEXT"}')
        for path in files:
            if not _is_usable(path):
                raise FieldError(key, f"has the path {path!r}. Give a plain relative one")
        return {path: without_surrogates(text) for path, text in files.items()}


def name_of(task_id: str) -> str:
    """The exercise's name: `HumanEval/0` is `HumanEval-0`."""
    return _NOT_IN_A_NAME.sub("-", unicodedata.normalize("NFC", task_id))


def _is_usable(path: str) -> bool:
    parts = path.lower().split("/")
    return (
        is_plain_relative(path)
        and not UNPRINTABLE.search(path)
        and ".git" not in parts
        and all(len(part.encode()) <= _LONGEST_NAME for part in parts)
    )
