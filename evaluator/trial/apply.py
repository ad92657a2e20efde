"""Turns a solver's reply into an edit, under an exercise's rules. CPU work: use a thread."""

from dataclasses import replace

from evaluator.attempt import Calls, Edit, EditedFiles, Patch, Reply, Step, Text
from evaluator.edits import EditFault, EditRules, EditStatus, ToolFormat, find_format
from evaluator.edits.size import lines_changed
from evaluator.edits.tools.json_forms import read_calls
from evaluator.exercise import Exercise, Solution, present
from evaluator.languages import repair
from evaluator.paths import is_plain_relative
from evaluator.prompts.conversations import edit_format_of
from evaluator.spec import TrialOptions
from evaluator.suites.patches import PatchError, is_storable
from evaluator.text import without_surrogates
from evaluator.tree import as_text
from evaluator.trial.predictions import apply_prediction
from evaluator.trial.tools import Tools


class Applier:
    """Serves one attempt, whose reply may come in several steps. `files` are as it found them."""

    def __init__(self, exercise: Exercise, files: Solution, options: TrialOptions) -> None:
        self.exercise, self.files, self.options = exercise, files, options
        self._format = format = find_format(edit_format_of(exercise, options))
        self._tools: Tools | None = None
        if isinstance(format, ToolFormat):
            self._tools = Tools(format, exercise, files, options.strict)

    def answer_calls(self, reply: Reply) -> Reply:
        """The reply with the results that its solver needs to go on."""
        return self._tools.carry_out(reply) if self._tools and reply.payload == Calls() else reply

    def apply(self, reply: Reply) -> tuple[Reply, Edit]:
        """The finished reply, as it is to be stored, and its edit, which has no diff yet."""
        match reply.payload:
            case EditedFiles(files):
                edit = self._adopt(files)
            case Patch():
                edit, dropped = self._patch(reply.text)
                reply = replace(reply, payload=Patch(dropped))
            case Calls() | Text() if self._tools:
                reply = self._tools.carry_out(_as_calls(reply))
                edit = self._tools.edit()
            case _:
                edit = self._parse(reply)
        kept_some = reply.payload == Calls() and edit.files != self.files
        if edit.status is EditStatus.APPLIED or kept_some:
            edit = self._repaired(edit)
        return reply, edit

    def _parse(self, reply: Reply) -> Edit:
        exercise, files, options = self.exercise, self.files, self.options
        rules = EditRules(
            # A project's source file that the model was not shown must not be taken for a new one.
            may_write=lambda path: path in files or path in exercise.stub or exercise.may_add(path),
            truncated=reply.ending.ran_out_of_tokens,
            strict=options.strict,
            lenient=options.protocol.rules.lenient_edits,
            name_untold=exercise.verbatim,
        )
        # A reply to a prompt that masked nothing may quote a secret.
        result = self._format.apply_reply(present(files), exercise.masks.hide(reply.text), rules)
        return replace(Edit(**vars(result)), files=exercise.solution(files, result.files))

    def _adopt(self, left: Solution) -> Edit:
        """An agent's edit is the files that it left, without those that it may not write."""
        files = {p: text for p, text in left.items() if _is_plain(p) and self.exercise.may_write(p)}
        if files == dict(self.files):
            return Edit(EditStatus.NO_EDIT, self.files, error="No editable file was changed.")
        return Edit(EditStatus.APPLIED, files)

    def _patch(self, text: str) -> tuple[Edit, tuple[str, ...]]:
        """With the paths whose changes don't count, as an agent's would not."""
        exercise = self.exercise
        try:
            visible = exercise.visible_files(self.files)
            changes, repairs = apply_prediction(visible, exercise.masks.hide(text))
            if repairs and self.options.strict:
                raise PatchError("git does not take it as it is")
        except PatchError as error:
            why = without_surrogates(f"The patch does not apply: {error}.")
            return Edit(EditStatus.MALFORMED, self.files, fault=EditFault.NO_MATCH, error=why), ()
        left, dropped = dict(self.files), []
        for path, data in changes.items():
            after = None if data is None else as_text(data)
            if (data is None) == (after is None) and is_storable(path) and exercise.may_write(path):
                left[path] = after
            else:
                dropped.append(path)
        edit = self._adopt(exercise.solution(left, present(left)))
        return replace(edit, repairs=repairs), tuple(map(without_surrogates, dropped))

    def _repaired(self, edit: Edit) -> Edit:
        """With the slips of its language put right."""
        files, repairs = repair(self.exercise, present(edit.files))
        if repairs and self.options.strict:
            error = f"No edit was applied: the code needs a repair ({', '.join(repairs)})."
            return Edit(EditStatus.MALFORMED, self.files, fault=EditFault.NEEDS_REPAIR, error=error)
        solution = self.exercise.solution(edit.files, files)
        return replace(edit, files=solution, repairs=(*edit.repairs, *repairs))


def size_of(exercise: Exercise, solution: Solution) -> int:
    """The lines that it adds and removes."""
    others = [path for path in solution if path in exercise.support]
    before = {path: exercise.support[path].decode(errors="replace") for path in others}
    return lines_changed({**before, **exercise.stub}, present(solution))


def _as_calls(reply: Reply) -> Reply:
    """A reply that was made elsewhere has its calls as text. A model that we ask must make them."""
    if reply.payload == Text() and (calls := read_calls(reply.text)):
        return replace(reply, payload=Calls(), steps=(*reply.steps, Step(tool_calls=tuple(calls))))
    return reply


def _is_plain(path: str) -> bool:
    return is_plain_relative(path) and ".git" not in path.lower().split("/")
