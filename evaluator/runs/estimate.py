"""About what a run will cost, from the sizes of its prompts and references."""

from statistics import fmean

from evaluator.edits import write_change
from evaluator.exercise import Exercise
from evaluator.prompts.conversations import edit_format_of, first_prompt, tools_of
from evaluator.runs.plan import Plan
from evaluator.solvers import token_prices
from evaluator.spec import Direct, RunSpec
from evaluator.store.records import CostEstimate

_CHARACTERS_A_TOKEN = 3.5
_MEASURED_EXERCISES = 50
_USUAL_REPLY = 500
"""Tokens, where no reference tells."""
_USUAL_REASONING = 4000
_TURNS = (3, 15)
"""Of an attempt by tool calls: few, and many."""


def estimate(plan: Plan) -> CostEstimate | None:
    """Blocks. None without a price, and for an agent, whose calls we can't foresee."""
    spec = plan.spec
    models = filter(None, (spec.model, spec.editor_model))
    prices = [*filter(None, map(token_prices, models))] if isinstance(spec.source, Direct) else []
    if not prices:
        return None
    # An architect and its editor each read and write about as much as one model would.
    reading, writing = map(sum, zip(*prices, strict=True))
    every = list(plan.exercises.values())
    tokens = [_tokens(spec, each) for each in every[:: 1 + len(every) // _MEASURED_EXERCISES]]
    low, high = (
        fmean(read * reading + written * writing for read, written in side)
        for side in zip(*tokens, strict=True)
    )
    trials = len(every) * spec.samples
    return CostEstimate(low * trials, high * trials)


def _tokens(spec: RunSpec, exercise: Exercise) -> tuple[tuple[float, float], tuple[float, float]]:
    """Read and written in one trial: if its first try is a terse pass, and if it reasons at
    length through every attempt."""
    prompt = _count(*(each.content for each in first_prompt(exercise, spec.trial)))
    files, tools = _count(*exercise.stub.values()), tools_of(exercise, spec.trial)
    reply: float = _USUAL_REPLY
    if exercise.reference is not None:
        whole = edit_format_of(exercise, spec.trial) == "whole"
        reply = _count(*exercise.reference.values() if whole else _change(exercise))
    few, many = (min(n, spec.trial.max_turns) for n in _TURNS) if tools else (1, 1)
    # Every turn sends the whole conversation, which comes to hold the files that were viewed.
    context = prompt + (_count(str(tools)) + files if tools else 0)
    attempts = spec.trial.attempts
    sent = sum(context + n * (files + 3 * reply) for n in range(attempts))
    long = 2 * reply + (spec.model.thinking_tokens or _USUAL_REASONING)
    long = min(long, many * (spec.model.max_tokens or long))
    return (few * context, min(reply, long)), (many * sent, attempts * long)


def _change(exercise: Exercise) -> list[str]:
    try:
        return [write_change(exercise.stub, exercise.reference or {}, "diff")]
    except ValueError:
        return list((exercise.reference or {}).values())


def _count(*texts: str) -> float:
    return sum(map(len, texts)) / _CHARACTERS_A_TOKEN
