"""Builds what a solver is told, from the templates in templates/ or the user's own."""

import threading
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import product
from os.path import commonpath
from typing import Any

from cachetools import LRUCache, cached

from evaluator.attempt import Attempt, Message, Reply
from evaluator.digest import digest
from evaluator.edits import ToolFormat, check_format, find_format, format_names
from evaluator.edits.fences import fence_for
from evaluator.edits.reasoning import answer_of
from evaluator.errors import InputError
from evaluator.exercise import Exercise, Solution, present
from evaluator.project_task import ProjectTask
from evaluator.prompts.rendering import defaults, render, source_of, variables_of
from evaluator.spec import TrialOptions
from evaluator.verdict import Status

_LISTED_PATHS = 1000


def edit_format_of(exercise: Exercise, options: TrialOptions) -> str:
    return check_format(options.edit_format or exercise.edit_format or "diff")


def tools_of(exercise: Exercise, options: TrialOptions) -> list[dict[str, Any]]:
    """The definitions of the functions to offer a model. A text format has none."""
    format = find_format(edit_format_of(exercise, options))
    return (
        format.functions(isinstance(exercise, ProjectTask))
        if isinstance(format, ToolFormat)
        else []
    )


def first_prompt(
    exercise: Exercise, options: TrialOptions, architect: bool = False
) -> tuple[Message, ...]:
    if _is_verbatim(exercise, options) and not architect:
        system, task = "", exercise.instructions
    else:
        values = _values(exercise, options, exercise.stub, architect)
        names = _model_templates(exercise, options, architect)[:2]
        system, task = (render(name, options.templates, values) for name in names)
    system = "\n".join(part for part in (options.system_prefix, system) if part)
    return (*([Message("system", system)] if system else []), Message("user", task))


def retry_prompt(
    exercise: Exercise,
    options: TrialOptions,
    last: Attempt,
    files: Solution,
    architect: bool = False,
) -> tuple[Message, ...]:
    """The conversation so far without its reasoning, the feedback, and the files as they stand."""
    # Some providers refuse a message that is empty.
    said = answer_of(last.reply.text) or "(no reply)"
    values = _values(exercise, options, files, architect) | {"feedback": last.feedback}
    retry = render(_model_templates(exercise, options, architect)[2], options.templates, values)
    return (*last.prompt, Message("assistant", said), Message("user", retry))


def agent_prompt(
    exercise: Exercise, options: TrialOptions, earlier: Sequence[Attempt], files: Solution
) -> tuple[Message]:
    """An agent starts afresh each time, so its retry repeats the task. It has no edit format."""
    # After an attempt that changed nothing, the failure before it still stands.
    tested = [i for i, a in enumerate(earlier) if a.verdict and a.verdict.status != Status.NOT_RUN]
    feedback = dict.fromkeys(attempt.feedback for attempt in earlier[max(tested, default=0) :])
    values = _values(exercise, options, files, plain=True) | {
        "feedback": "\n\n".join(feedback),
        "dropped": ", ".join(earlier[-1].reply.dropped) if earlier else "",
    }
    if isinstance(exercise, ProjectTask):
        values["task"] = _task_without_hint(exercise, options)
    task = render(_agent_templates(exercise)[0], options.templates, values)
    return (Message("user", "\n".join(part for part in (options.system_prefix, task) if part)),)


def feedback_text(options: TrialOptions, cut_off: bool, edit_error: str, test_failure: str) -> str:
    values = {"cut_off": cut_off, "edit_error": edit_error, "test_failure": test_failure}
    return render("feedback.j2", options.templates, values)


def _task_without_hint(exercise: Exercise, options: TrialOptions) -> str:
    """A whole project's task, for a solver that looks through `Exercise.visible_files` itself."""
    values = {"language": exercise.language, "instructions": exercise.instructions.strip()}
    return render("project-search.j2", options.templates, values)


def templates_used(
    options: TrialOptions, exercises: Collection[Exercise], agent: bool, editor: bool = False
) -> set[str]:
    """The names of those whose text can reach the solver. Of an exercise, they depend only on its
    class, `verbatim` and `edit_format`."""
    retries = options.attempts > 1 or (options.protocol.rules.mending_turns and not agent)
    names = {"feedback.j2"} if retries else set()
    for each in exercises:
        if agent:
            names.update(_agent_templates(each))
            continue
        for architect in {False, editor}:
            *first, retry = _model_templates(each, options, architect)
            names.update(first if editor or not _is_verbatim(each, options) else ())
            names.update([retry] if retries else ())
    if any("rules" in variables_of(name, options.templates) for name in names):
        names |= {f"{edit_format_of(each, options)}.j2" for each in exercises}
    return names


def prompts_digest(options: TrialOptions, names: Iterable[str]) -> str:
    """Of the templates with these names, and the system prefix."""
    used = {name: source_of(name, options.templates) for name in names}
    return digest(used, options.system_prefix)


def check_templates(templates: Mapping[str, str]) -> None:
    """Raises `InputError` unless the user's templates have known names and work."""
    if unknown := templates.keys() - defaults().keys():
        raise InputError(
            f"unknown prompt template {min(unknown)!r}: name it one of {', '.join(defaults())}",
            "templates",
        )
    exercise = Exercise("python/sample", "python", "Do it.", {"sample.py": "pass\n"}, {})
    project = ProjectTask(**vars(exercise))
    last = Attempt(1, 0, (), Reply(""), feedback="No.")
    for name, each, architect in product(format_names(), (exercise, project), (False, True)):
        options = TrialOptions(edit_format=name, templates=templates)
        first_prompt(each, options, architect)
        retry_prompt(each, options, last, each.stub, architect)
    for each in (exercise, project):
        agent_prompt(each, options, (), each.stub)
    feedback_text(options, False, "None.", "Failed.")


def _model_templates(exercise: Exercise, options: TrialOptions, architect: bool) -> tuple[str, ...]:
    """Of the system prompt, the task and the retry."""
    task = "project-task.j2" if isinstance(exercise, ProjectTask) else "task.j2"
    if architect:
        return "architect.j2", task, "architect-retry.j2"
    if _looks_around(exercise, options):
        return "project-tools.j2", "project-search.j2", "project-tools-retry.j2"
    return "system.j2", task, "retry.j2"


def _agent_templates(exercise: Exercise) -> tuple[str, ...]:
    """The first is given the text of the others."""
    return (
        ("project-agent.j2", "project-search.j2")
        if isinstance(exercise, ProjectTask)
        else ("agent.j2",)
    )


def _looks_around(exercise: Exercise, options: TrialOptions) -> bool:
    """Whether the model has tools to find the place with, and so is not told it."""
    return isinstance(exercise, ProjectTask) and bool(tools_of(exercise, options))


def _is_verbatim(exercise: Exercise, options: TrialOptions) -> bool:
    # A model cannot be blamed for missing a format that the user chose and nobody described.
    return exercise.verbatim and options.edit_format in (None, "whole", exercise.edit_format)


def _values(
    exercise: Exercise, options: TrialOptions, files: Solution, plain: bool
) -> dict[str, object]:
    """All that a template can see: plain text, never the exercise with its tests and reference.

    `plain` is for a solver that doesn't use the edit format, and so not its way to list a file.
    """
    format = find_format(edit_format_of(exercise, options))
    own = format.listed if isinstance(format, ToolFormat) and not plain else None
    listed = sorted(present(files).items())
    patterns = exercise.new_files
    if isinstance(exercise, ProjectTask):
        # Like the stub, these paths are the hint that stands in for looking around.
        patterns = tuple(sorted((exercise.reference or {}).keys() - exercise.stub.keys()))
    values: dict[str, object] = {
        "language": exercise.language,
        "instructions": exercise.instructions.strip(),
        "files": listed,
        "fence": fence_for(line for _, text in listed for line in text.split("\n")),
        "listing": "\n\n".join(_listing(*(own(*file) if own else file)) for file in listed),
        "new_files": ", ".join(p for p in patterns if not p.startswith("!")),
        "forbidden_files": ", ".join(p[1:] for p in patterns if p.startswith("!")),
        "edit_format": edit_format_of(exercise, options),
        "all_or_nothing": not options.protocol.rules.lenient_edits,
        "verbatim": _is_verbatim(exercise, options),
    }
    if isinstance(exercise, ProjectTask):
        # They cost as much as the project is large, and our templates for tools don't list them.
        unused = _looks_around(exercise, options) and not (plain or options.templates)
        values["paths"] = "" if unused else _paths(exercise)
    return values | {"rules": render(f"{values['edit_format']}.j2", options.templates, values)}


@cached(LRUCache(256), key=lambda exercise: exercise.digest, lock=threading.Lock())
def _paths(exercise: Exercise) -> str:
    """Of a large project, those nearest to the files to edit."""
    every = sorted(exercise.visible_files(exercise.stub))
    every = [path for path in every if not path.startswith(".")]
    if len(every) <= _LISTED_PATHS:
        return "\n".join(every)
    every.sort(key=lambda p: -max((len(commonpath([p, s])) for s in exercise.stub), default=0))
    return "\n".join([*sorted(every[:_LISTED_PATHS]), f"and {len(every) - _LISTED_PATHS} more"])


def _listing(path: str, text: str) -> str:
    """Fenced as the parser expects, so that a model that copies the layout needs no repair."""
    fence = fence_for(text.split("\n"))
    end = "\n" if text and not text.endswith("\n") else ""
    return f"{path}\n{fence}\n{text}{end}{fence}"
