"""A task of a JSON Lines file in our own fields, in any language that is built in."""

from evaluator.exercise import Exercise
from evaluator.languages import LANGUAGES
from evaluator.suggest import did_you_mean
from evaluator.suites.line_exercise import LineExercise
from evaluator.suites.task_fields import FieldError, Fields

_KEYS = {
    key: key
    for key in (
        *("id", "language", "instructions", "stub", "tests", "support", "reference"),
        *("tier", "tags", "metadata"),
    )
}


def exercise(fields: Fields) -> Exercise:
    for key in sorted(fields.row.keys() - _KEYS.keys()):
        hint = did_you_mean(key, _KEYS) or f"The fields are {', '.join(_KEYS)}"
        raise FieldError(key[:80], f"is no field of a task. {hint.rstrip('.')}")
    if not (language := LANGUAGES.get(fields.filled("language").strip().lower())):
        raise FieldError(
            "language",
            f"must be one of {', '.join(LANGUAGES)}. For another, use a folder with [test] in "
            "its suite.toml",
        )
    stub, reference = fields.files("stub", required=True), fields.files("reference")
    tests = {path: text.encode() for path, text in fields.files("tests", required=True).items()}
    support = {path: text.encode() for path, text in fields.files("support").items()}
    _require_apart({"stub": list(stub), "tests": list(tests), "support": list(support)})
    for path in reference.keys() - stub.keys():
        raise FieldError("reference", f'has {path!r}, which "stub" lacks. Add it there, even empty')
    return LineExercise(
        id=f"{language.name}/{fields.name('id')}",
        runner=language.runner_for(tests, support),
        instructions=fields.filled("instructions"),
        stub=stub,
        tests=tests,
        support=language.with_build_file(support),
        reference=stub | reference if reference else None,
        options={"script": next(iter(tests))},
        edit_format=None if any(stub.values()) else "whole",
        tier=fields.text("tier", "") or None,
        tags=fields.tags(),
    )


def _require_apart(paths: dict[str, list[str]]) -> None:
    """No path may have two roles, or be the folder of another."""
    roles: dict[str, str] = {}
    for key, listed in paths.items():
        for path in listed:
            if (other := roles.setdefault(path, key)) != key:
                raise FieldError(key, f'has {path!r}, which is in "{other}" too')
    for path, key in roles.items():
        folder = path
        while folder := folder.rpartition("/")[0]:
            if folder in roles:
                raise FieldError(key, f"has {path!r}, but {folder!r} is a file")
