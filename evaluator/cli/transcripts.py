"""One trial in full: prompts, replies, diffs and test output."""

import json

from evaluator_client import v1
from rich.rule import Rule
from rich.text import Text

from evaluator.cli.formatting import coloured, duration, fraction, usage_words, word
from evaluator.cli.scores import attempt_words
from evaluator.cli.spec_flags import with_flags
from evaluator.cli.terminal import out, plain, print_out
from evaluator.text import without_surrogates

_DIFF_STYLES = {"+": "green", "-": "red", "@": "cyan"}


def print_transcript(trial: v1.Trial) -> None:
    title = plain(f"{trial.exercise}, sample {trial.sample}: ", "bold")
    print_out(title + coloured(word(trial, "outcome") or "unfinished"))
    for note in (trial.cause and f"Cause: {trial.cause}", with_flags(trial.error), trial.note):
        if note:
            print_out(note, "yellow")
    for index, attempt in enumerate(trial.attempts):
        turn = f", extra turn {attempt.turn}" if attempt.turn else ""
        print_out()
        _rule(f"Attempt {attempt.number}{turn}: {attempt_words(attempt)}")
        if attempt.HasField("verdict") and not attempt.HasField("edit_status"):
            print_out("An imported result has no transcript.", "dim")
            continue
        # A retry repeats the conversation so far, which has just been shown.
        for message in attempt.transcript.prompt[-1:] if index else attempt.transcript.prompt:
            _section(f"Prompt ({message.role})", message.content)
        _print_answer(attempt)
    _section("The suite's reference", _coloured_diff(trial.reference_diff))


def _coloured_diff(diff: str) -> Text:
    lines = diff.rstrip("\n").split("\n")
    return Text("\n").join(plain(each, _DIFF_STYLES.get(each[:1], "")) for each in lines)


def _print_answer(attempt: v1.Attempt) -> None:
    told = attempt.transcript
    for number, step in enumerate(told.reply.steps, 1):
        _print_step(number, step)
    # The steps say it all, except what an agent printed.
    if attempt.gave_files or not told.reply.steps:
        _section("Reasoning", told.reply.reasoning)
        _section(f"Reply ({_facts(attempt.usage)})", told.reply.text or "(empty)")
    _section("Hint", with_flags(attempt.hint))
    _section("Edit error", told.edit.error)
    _section("Repairs", ", ".join(told.edit.repairs))
    _section("Changes dropped", ", ".join(told.reply.dropped))
    _section("Diff", _coloured_diff(told.edit.diff))
    verdict = told.verdict
    if verdict.status not in (v1.VERDICT_STATUS_UNSPECIFIED, v1.VERDICT_STATUS_NOT_RUN):
        passed = fraction(verdict.tests_passed, verdict.tests_total)
        _section(f"Tests ({word(verdict, 'status')}, {passed})", verdict.output or "(no output)")
        missed = [case for case in verdict.cases if case.outcome != v1.CASE_OUTCOME_PASSED]
        _section("Not passed", "\n".join(f"{word(c, 'outcome')}: {c.name}" for c in missed))
        flags = (f"{f.name}: {f.path}:{f.line}: {f.text}" for f in attempt.flagged_lines)
        _section("Flagged", "\n".join(flags))
        _section("Fixed", "\n".join(verdict.fixed))
        _section("Broken", "\n".join(verdict.broken))
        _section("Left out", "\n".join(verdict.left_out))


def _print_step(number: int, step: v1.Step) -> None:
    title = f"Step {number}" + (f", {step.role}" if step.role else "")
    for message in step.prompt:
        _section(f"{title}, prompt ({message.role})", message.content)
    print_out()
    print_out(f"{title} ({_facts(step.usage)})".removesuffix(" ()"), "bold")
    _section("Reasoning", step.reasoning)
    _section("Reply", step.text or ("" if step.tool_calls else "(empty)"))
    for call in step.tool_calls:
        _section(f"Call {call.name}".strip(), _arguments(call.arguments) or "(no arguments)")
        _section(f"Error ({call.fault})" if call.fault else "Result", call.result)


def _arguments(text: str) -> str:
    """Code is easier to read as lines than as a JSON string."""
    try:
        named = json.loads(text).items()
    except (ValueError, RecursionError, AttributeError):
        return text
    shown = ((k, v.rstrip("\n") if isinstance(v, str) else json.dumps(v)) for k, v in named)
    lines = (f"{name}:\n{value}" if "\n" in value else f"{name}: {value}" for name, value in shown)
    return without_surrogates("\n".join(lines))


def _facts(usage: v1.Usage) -> str:
    return " · ".join(usage_words(usage) + ([duration(usage.seconds)] if usage.seconds else []))


def _rule(title: str) -> None:
    if out.is_terminal:
        out.print(Rule(plain(title, "bold"), align="left"))
    else:
        print_out(f"== {title} ==")


def _section(title: str, body: str | Text) -> None:
    if body:
        print_out()
        print_out(f"{title}:", "bold cyan")
        print_out(body.rstrip("\n") if isinstance(body, str) else body)
