"""A task in the fields of HumanEval, or of EvalPlus's HumanEval+ and MBPP+."""

from evaluator.exercise import Exercise
from evaluator.suites.line_exercise import LineExercise
from evaluator.suites.task_fields import FieldError, Fields

_ANSWER = "solution.py"
# The time that each suite's own harness gives to one solution.
_LIMITS, _PLUS_LIMITS = {"seconds": 3.0}, {"seconds": 60.0}


def exercise(fields: Fields) -> Exercise:
    return _exercise(fields, "python-check", {"check.py": fields.filled("test").encode()}, _LIMITS)


def plus_exercise(fields: Fields, line: str) -> Exercise:
    fields.filled("canonical_solution")
    for key in ("base_input", "plus_input"):
        inputs = fields.row.get(key)
        # MBPP+ has an empty object for a task that got no more inputs.
        if inputs != {} and not (
            isinstance(inputs, list) and all(isinstance(each, list) for each in inputs)
        ):
            raise FieldError(key, "must be a list that holds a list of arguments for each call")
    if not isinstance(fields.row.get("atol") or 0, int | float):
        raise FieldError("atol", "must be a number")
    return _exercise(fields, "python-differential", {"task.json": line.encode()}, _PLUS_LIMITS)


def _exercise(
    fields: Fields, runner: str, tests: dict[str, bytes], limits: dict[str, float]
) -> Exercise:
    prompt, entry_point = fields.text("prompt"), fields.text("entry_point")
    if not entry_point.isidentifier():
        raise FieldError("entry_point", "must be the name of a Python function")
    solution = fields.text("canonical_solution", "")
    return LineExercise(
        id="python/" + fields.name("task_id"),
        runner=runner,
        instructions=f"Write the function `{entry_point}` that {_ANSWER} describes.\n",
        stub={_ANSWER: prompt},
        tests=tests,
        reference={_ANSWER: prompt + solution} if solution else None,
        options={"entry_point": entry_point},
        limits=limits,
        edit_format="whole",
        tier=fields.text("tier", "") or None,
        tags=fields.tags(),
    )
