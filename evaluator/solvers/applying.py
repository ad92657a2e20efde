"""Turns a solver's reply into an edit, under an exercise's rules."""

from dataclasses import replace

from evaluator.attempt import Edit, Reply
from evaluator.edits import TOOL_FORMATS, EditFault, EditResult, EditRules, EditStatus, apply_reply
from evaluator.exercise import Exercise, Files
from evaluator.languages import repair
from evaluator.paths import is_plain_relative
from evaluator.solvers.prompting import edit_format_of
from evaluator.solvers.tool_calls import apply_tool_calls
from evaluator.spec import TrialOptions


def apply_edit(exercise: Exercise, files: Files, reply: Reply, options: TrialOptions) -> Edit:
    """One reply under the exercise's rules, with no git and so no diff. CPU work: use a thread."""
    calls_tools = reply.files is None and edit_format_of(exercise, options) in TOOL_FORMATS
    if reply.files is not None:
        edit = _adopt(exercise, files, reply.files)
    else:
        result = (apply_tool_calls if calls_tools else _parse)(exercise, files, reply, options)
        edit = Edit(**vars(result))
    if edit.status is not EditStatus.APPLIED and not (calls_tools and edit.files != files):
        return edit
    repaired, repairs = repair(exercise, edit.files)
    if repairs and options.strict:
        error = f"No edit was applied: the code needs a repair ({', '.join(repairs)})."
        refused = Edit(EditStatus.MALFORMED, files, fault=EditFault.NEEDS_REPAIR, error=error)
        return replace(refused, tool_calls=edit.tool_calls)
    return replace(edit, files=repaired, repairs=(*edit.repairs, *repairs))


def _parse(exercise: Exercise, files: Files, reply: Reply, options: TrialOptions) -> EditResult:
    rules = EditRules(
        # A project's source file that the model was not shown must not be taken for a new one.
        may_write=lambda path: path in files or path in exercise.stub or exercise.may_add(path),
        truncated=reply.ending.ran_out_of_tokens,
        strict=options.strict,
        lenient=options.protocol.rules.lenient_edits,
        name_untold=exercise.verbatim,
    )
    # A reply to a prompt that masked nothing may quote a secret.
    text = exercise.masks.hide(reply.text)
    return apply_reply(files, text, edit_format_of(exercise, options), rules)


def _adopt(exercise: Exercise, before: Files, left: Files) -> Edit:
    """An agent's edit is the files that it left, without those that it may not write."""
    files = {
        path: text for path, text in left.items() if _is_plain(path) and exercise.may_write(path)
    }
    if files == dict(before):
        return Edit(EditStatus.NO_EDIT, before, error="No editable file was changed.")
    return Edit(EditStatus.APPLIED, files)


def _is_plain(path: str) -> bool:
    return is_plain_relative(path) and ".git" not in path.lower().split("/")
