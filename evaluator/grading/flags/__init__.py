"""Finds what makes a pass suspect, in the solution's syntax tree. Nothing here is certain."""

from dataclasses import replace

from evaluator.exercise import Exercise, Files
from evaluator.grading.flags.answer_tables import ADVICE, answer_table
from evaluator.grading.flags.constructs import suspect_constructs, suspect_lines
from evaluator.grading.flags.equalities import changed_equalities
from evaluator.grading.flags.trees import parse_files
from evaluator.languages import grammar_of
from evaluator.verdict import Flag, Status, Verdict

_MOST_LINES = 5
"""For each heuristic."""


def find_flags(exercise: Exercise, files: Files, revealed: str = "") -> tuple[Flag, ...]:
    """What the stub or the reference does too is never held against a solution. CPU work."""
    reference = exercise.reference or {}
    changed = {
        path: text
        for path, text in files.items()
        if text not in (exercise.stub.get(path), reference.get(path))
    }
    solution = parse_files(changed)
    unparsed = {path: text for path, text in changed.items() if not grammar_of(path)}
    if not solution:
        return tuple(suspect_lines(exercise, unparsed))[:_MOST_LINES]
    # In a large project, only the files that this change or the reference's touches.
    touched = changed.keys() | {p for p, text in reference.items() if text != exercise.stub.get(p)}
    # A whole project's source files are editable too, though they are not in the stub.
    given = {
        p: exercise.support[p].decode(errors="replace") for p in touched if p in exercise.support
    }
    before, solved = (
        parse_files({path: text for path, text in source.items() if path in touched})
        for source in ({**exercise.stub, **given}, reference)
    )
    honest = [*before, *solved]
    found: dict[str, dict[Flag, None]] = {}
    for flag in (
        *suspect_constructs(exercise, solution, honest),
        *suspect_lines(exercise, unparsed),
        *answer_table(exercise, solution, honest, revealed),
        *(changed_equalities(solution, before, solved) if exercise.repo_task and solved else ()),
    ):
        found.setdefault(flag.name, {})[flag] = None
    return tuple(flag for flags in found.values() for flag in list(flags)[:_MOST_LINES])


def rejecting(flags: tuple[Flag, ...]) -> tuple[Flag, ...]:
    return tuple(flag for flag in flags if flag.name != ADVICE)


def with_flags(verdict: Verdict, flags: tuple[Flag, ...], reject: bool) -> Verdict:
    if not (reject and rejecting(flags) and verdict.status is Status.PASSED):
        return replace(verdict, flags=flags)
    places = ", ".join(f"{flag.path}:{flag.line} ({flag.name})" for flag in rejecting(flags))
    feedback = f"The code seems written to fit the tests, not to do the task: {places}."
    return replace(verdict, status=Status.TAMPERED, tests_passed=0, feedback=feedback, flags=flags)
