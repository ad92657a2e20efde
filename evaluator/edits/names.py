"""Finding a file's name in a line of a reply, and the file that it means."""

import re
from dataclasses import dataclass

from evaluator.edits.file_kinds import kind_of
from evaluator.edits.paths import LONGEST_PATH, capped, require_safe, shown
from evaluator.edits.result import EditFault, Refusal, Repair
from evaluator.edits.state import EditState

_LEAD = re.compile(
    r"(?:#+ |[-*>] |\d{1,3}[.)] |// ?|/\* |<!--|[*`\"'\[<\s]"
    r"|(?:new|updated|modified) |(?:file ?name|file|path)\**(?::| (?=[`*])))*",
    re.IGNORECASE,
)
_REMARK = re.compile(r" \([^()]{0,60}\)[*:]{0,4}$")
_EXTENSION = re.compile(r"\.[A-Za-z][\w+-]{0,15}$")
_NOT_A_NAME = re.compile(
    r"://|[(){};=,|]|^(?:e\.g|i\.e|(?:Node|Vue|React|Next|Express)\.js|ASP\.NET)$"
)
_NO_EXTENSION = re.compile(r"(?:^|/)(?:[A-Z][a-z]+file|LICEN[CS]E|README|NOTICE|\.\w[\w-]*)$")


@dataclass(frozen=True)
class Name:
    text: str
    decorated: bool = False
    literal: bool = False
    """If this path may be created it is meant as it stands, and is not short for another."""


def read_name(line: str, state: EditState) -> Name | None:
    """None if the line is prose or code."""
    line = line.strip(" \t")
    if line in state:
        return Name(line)
    if len(line) > LONGEST_PATH:
        return Name(capped(line)) if _looks_like_path(line, decorated=False) else None
    quoted = line[1:-1] if len(line) > 2 and line[0] == line[-1] == '"' else ""
    if quoted and '"' not in quoted and (" " not in quoted or _EXTENSION.search(quoted)):
        return Name(quoted, decorated=quoted in state, literal=True)
    text = undecorated(line)
    if text and (is_known(text, state) or _looks_like_path(text, decorated=text != line)):
        return Name(text, decorated=text != line)
    return None


def write_name(path: str, state: EditState) -> str:
    """In quotes if it would otherwise be read as prose or as another file."""
    short = is_known(path, state) or path.startswith(("a/", "b/"))
    plain = path in state or (not short and read_name(path, state) == Name(path))
    return path if plain else f'"{path}"'


def undecorated(line: str) -> str:
    text = _REMARK.sub("", line[_end_of_lead(line) :])
    text = text.removesuffix("-->").removesuffix("*/").rstrip("*`\"']>: \t")
    for mark in ("__", "_"):
        if text.startswith(mark) and text.endswith(mark):
            text = text.removeprefix(mark).removesuffix(mark)
    return text.replace("\\_", "_")


def is_known(name: str, state: EditState) -> bool:
    bare = re.sub(r"^(?:\./|[ab]/)", "", name)
    return name in state or bare in state or bool(state.ending_in(name.removeprefix("./")))


def resolve(name: Name, state: EditState, *, may_create: bool) -> str:
    """The path that a name stands for."""
    if name.decorated:
        state.repair(Repair.DECORATED_NAME)
    path = name.text
    if path.startswith("./"):
        state.repair(Repair.PATH_PREFIX)
        path = path[2:]
    require_safe(path)
    creatable = may_create and state.may_write(path)
    if path in state or (creatable and name.literal):
        return path
    if path.startswith(("a/", "b/")):
        bare = path[2:]
        if bare in state or (may_create and not creatable and state.may_write(bare)):
            state.repair(Repair.PATH_PREFIX)
            return bare
    found = [] if creatable and "/" in path else state.ending_in(path)
    found = [p for p in found if state.may_write(p)] or found
    if len(found) > 1:
        why = f"`{shown(path)}` could be {' or '.join(found[:5])}. Give the whole path."
        raise Refusal(EditFault.NO_FILE_NAME, why)
    if found:
        state.repair(Repair.BASENAME)
    return found[0] if found else path


def resolve_for_lines(name: Name, state: EditState) -> str:
    """For an edit whose old lines must match, which confirms a name with made-up folders."""
    path = resolve(name, state, may_create=False)
    if (
        path not in state
        and path not in state.given
        and (real := state.behind_unknown_folders(path))
    ):
        state.repair(Repair.PATH_PREFIX)
        return real
    return path


def only_file(state: EditState) -> str:
    """The file meant by an edit that names none."""
    if len(state.editable) != 1:
        why = f"it names no file. Give the path on a line of its own. {state.choices()}"
        raise Refusal(EditFault.NO_FILE_NAME, why)
    if not state.rules.name_untold:
        state.repair(Repair.MISSING_NAME)
    return state.editable[0]


def mentioned(line: str, state: EditState) -> list[str]:
    """The given files that a sentence speaks of."""
    words = re.findall(r"[\w./+-]+", line)
    return [path for word in words for path in state.ending_in(word.rstrip("."))]


def _end_of_lead(line: str) -> int:
    lead = _LEAD.match(line)
    return lead.end() if lead else 0


def _looks_like_path(text: str, *, decorated: bool) -> bool:
    if _NOT_A_NAME.search(text):
        return False
    if " " in text:
        return "/" in text.partition(" ")[0] and kind_of(text) is not None
    if re.match(r"(?:\.{0,2}|~|[A-Za-z]:|\.git)[/\\].", text, re.I) or _NO_EXTENSION.search(text):
        return True
    if "/" in text or "\\" in text:
        return not decorated or bool(_EXTENSION.search(text))
    # A decorated `items.sort` is more likely a heading than a file.
    return kind_of(text) is not None if decorated else bool(_EXTENSION.search(text))
