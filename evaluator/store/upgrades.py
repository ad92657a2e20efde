"""What the releases numbered 0.1.0 stored, in today's shape. Stores and bundles share it."""

import json
import sqlite3
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from evaluator.digest import digest
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.project_task import ProjectTask
from evaluator.prompts.conversations import prompts_digest, templates_used
from evaluator.prompts.rendering import defaults, source_of
from evaluator.spec import RunSpec, addresses
from evaluator.spec.codec import spec_from_plain
from evaluator.store.codec import encode
from evaluator.store.requests import recomputed_digest

_TOOL_FORMATS = ("str-replace", "apply-patch")
_ALWAYS_DIGESTED = (
    *("agent", "feedback", "retry", "system", "task"),
    *("diff", "diff-fenced", "patch", "udiff", "whole"),
)


class OlderRun:
    """Upgrades a run's parts, which come as plain JSON values."""

    def __init__(self, spec: RunSpec, conditions: Mapping[str, str]) -> None:
        self.conditions = addresses.masked_conditions(conditions)
        with suppress(InputError):  # Its format may be that of a plugin which is not installed.
            self.conditions |= _prompts(spec, conditions)
        self._keys = {k for m in (spec.model, spec.editor) for k in addresses.keys_in(m.api_base)}

    def error(self, text: str | None) -> str | None:
        for key in self._keys:
            text = text and text.replace(key, addresses.MASK)
        return text

    def trial(self, plain: Any) -> Any:
        return {**plain, "error": self.error(plain.get("error"))}

    def attempt(self, plain: Any) -> Any:
        reply = {**plain["reply"]}
        files, dropped = reply.pop("files", None), reply.pop("dropped", [])
        if files is not None:
            reply["payload"] = {"kind": "files", "files": _solution(files), "dropped": dropped}
        elif self._has_calls(reply.get("steps", ())):
            reply["payload"] = {"kind": "calls"}
        edit = plain.get("edit")
        edit = edit and {**edit, "files": _solution(edit["files"])}
        return {**plain, "reply": reply, "edit": edit}

    def _has_calls(self, steps: Any) -> bool:
        """Only a tool loop and an architect with its editor made steps."""
        by_editor = self.conditions.get("editor_edit_format") in _TOOL_FORMATS
        return any(step["tool_calls"] or not step["role"] or by_editor for step in steps)


def upgraded_spec(plain: Any) -> Any:
    """A run from before this option counted its flagged passes."""
    return {**plain, "grading": {"reject_flagged": False, **plain.get("grading", {})}}


def outdated_digests(conditions: Mapping[str, str], exercises: Iterable[Exercise]) -> set[str]:
    """The conditions that were digests of something else then, and whose inputs are not stored."""
    if conditions.get("version") != "0.1.0":
        return set()
    mined = any(isinstance(each, ProjectTask) for each in exercises)
    return {"replies", "exercises"} if mined else {"replies"}


def to_format_3(db: sqlite3.Connection) -> None:
    for row in db.execute("SELECT id, spec, conditions, error FROM runs").fetchall():
        spec = spec_from_plain(plain := upgraded_spec(json.loads(row["spec"])))
        run = OlderRun(spec, json.loads(row["conditions"]))
        error = run.error(json.loads(row["error"] or "null"))
        db.execute(
            "UPDATE runs SET spec = ?, conditions = ?, error = ?, request_digest = ? WHERE id = ?",
            (
                encode(plain),
                encode(run.conditions),
                encode(error),
                recomputed_digest(spec),
                row["id"],
            ),
        )
        db.create_function("trial", 1, partial(_as_text, run.trial))
        db.create_function("attempt", 1, partial(_as_text, run.attempt))
        db.execute("UPDATE trials SET record = trial(record) WHERE run = ?", (row["id"],))
        db.execute("UPDATE events SET record = trial(record) WHERE run = ?", (row["id"],))
        db.execute("UPDATE attempts SET attempt = attempt(attempt) WHERE run = ?", (row["id"],))


def _solution(files: Any) -> dict[str, str | None]:
    """A text of one NUL stood for a deleted file."""
    return {path: None if text == "\0" else text for path, text in files.items()}


def _as_text(upgrade: Callable[[Any], Any], text: str) -> str:
    return encode(upgrade(json.loads(text)))


def _prompts(spec: RunSpec, conditions: Mapping[str, str]) -> dict[str, str]:
    """The digest covered ten templates, used or not. If today's give it, they are the same."""
    edit_format = conditions.get("editor_edit_format") or conditions.get("edit_format")
    sample = Exercise("any/any", "", "", {}, {}, edit_format=None if spec.agent else edit_format)
    options = spec.trial
    used = templates_used(options, [sample], spec.agent is not None, bool(spec.editor.model))
    base = {f"{name}.j2": defaults().get(f"{name}.j2") for name in _ALWAYS_DIGESTED}
    # Format 1 also covered those of the user's own that the run didn't use.
    for names in (used, used | options.templates.keys()):
        then = base | {name: source_of(name, options.templates) for name in names}
        if conditions.get("prompts") == digest(then, options.system_prefix):
            return {"prompts": prompts_digest(options, used)}
    return {}
