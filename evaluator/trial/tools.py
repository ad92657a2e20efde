"""Carries out a reply's tool calls on an exercise's files, of which the tests are never a part."""

from dataclasses import replace

from evaluator.attempt import Edit, Reply
from evaluator.edits import EditRules, ToolCall, ToolFormat
from evaluator.edits.file_tree import FileTree
from evaluator.edits.tools.tool_format import ToolSession
from evaluator.exercise import Exercise, Solution, present


class Tools:
    """Those of one attempt. CPU work: use a thread."""

    def __init__(
        self, format: ToolFormat, exercise: Exercise, files: Solution, strict: bool
    ) -> None:
        self._exercise, self._files = exercise, files
        texts = dict(sorted(present(files).items()))
        tree = FileTree(texts, exercise.visible_files(files), exercise.may_write)
        rules = EditRules(lambda path: path in texts or exercise.may_write(path), strict=strict)
        self._session = ToolSession(format, tree, rules, exercise.masks.hide)

    def carry_out(self, reply: Reply) -> Reply:
        """The reply with each call's result. Calls that were here before are not made again."""
        done = self._session.calls
        ends_in_a_call = bool(reply.steps and reply.steps[-1].tool_calls)
        cut_off = reply.ending.ran_out_of_tokens and ends_in_a_call
        self._session.carry_out(reply.tool_calls[len(done) :], cut_off)
        results = iter(done)

        def answered(call: ToolCall) -> ToolCall:
            """After a crash, or in a regrade, what a model was once told stays as it was."""
            new = next(results)
            return new if call.result is None else replace(new, result=call.result)

        steps = (replace(s, tool_calls=tuple(map(answered, s.tool_calls))) for s in reply.steps)
        return replace(reply, steps=tuple(steps))

    def edit(self) -> Edit:
        """What the calls so far come to."""
        result, changes = self._session.result(), self._session.files.changes
        files = self._exercise.solution({**self._files, **changes}, result.files)
        return replace(Edit(**vars(result)), files=files, tool_calls=())
