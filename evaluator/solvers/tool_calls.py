"""Carries out a reply's tool calls on an exercise's files, of which the tests are never a part."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from evaluator.attempt import Reply, Step
from evaluator.edits import EditResult, EditRules, ToolCall
from evaluator.edits.tools import apply_calls, read_calls
from evaluator.exercise import DELETED, Exercise, Files
from evaluator.solvers.prompting import edit_format_of
from evaluator.spec import TrialOptions


def calls_of(reply: Reply) -> list[ToolCall]:
    return [call for step in reply.steps for call in step.tool_calls]


def apply_tool_calls(
    exercise: Exercise, files: Files, reply: Reply, options: TrialOptions
) -> EditResult:
    """All of them, from the files as the attempt found them. CPU work: use a thread."""
    # A reply that was made elsewhere has its calls as text. A model that we asked must make them.
    calls = calls_of(reply) if reply.steps else read_calls(reply.text)
    ends_in_a_call = not reply.steps or bool(reply.steps[-1].tool_calls)
    before = sources(exercise, files)
    rules = EditRules(
        may_write=lambda path: path in before or exercise.may_write(path),
        truncated=reply.ending.ran_out_of_tokens and ends_in_a_call,
        strict=options.strict,
    )
    read_only = {p: data for p, data in exercise.visible_files(files).items() if p not in before}
    result = apply_calls(before, calls, edit_format_of(exercise, options), rules, read_only)
    changed = {p: text for p, text in result.files.items() if text != before.get(p)}
    deleted = dict.fromkeys(before.keys() - result.files.keys(), DELETED)
    after = {**files, **changed, **deleted}
    return replace(
        result, files={p: t for p, t in after.items() if p not in deleted or p in exercise.support}
    )


def sources(exercise: Exercise, files: Files) -> Files:
    """Every file that a tool may edit. Sorted, so that no list of them hints at the place."""
    found = dict(files)
    for path in exercise.support.keys() - files.keys() if exercise.whole_project else ():
        if exercise.may_write(path):
            with suppress(UnicodeDecodeError):
                found[path] = exercise.support[path].decode()
    return {path: found[path] for path in sorted(found) if found[path] != DELETED}


def with_results(reply: Reply, answered: Sequence[ToolCall]) -> Reply:
    """`answered` are its calls in order. What a model was once told stays as it was."""
    if not answered:
        return reply
    if not reply.steps:
        return replace(reply, steps=(Step(tool_calls=tuple(answered)),))
    results = iter(answered)

    def filled(call: ToolCall) -> ToolCall:
        new = next(results, None) or replace(call, result=answered[-1].result)
        return new if call.result is None else replace(new, result=call.result)

    steps = (replace(s, tool_calls=tuple(map(filled, s.tool_calls))) for s in reply.steps)
    return replace(reply, steps=tuple(steps))
