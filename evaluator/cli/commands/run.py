"""`evaluator run`."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.exits import ExitCode
from evaluator.cli.flags import flag
from evaluator.errors import InputError

_NO_MODEL = (
    "No --model was given, so the reference solutions stood in for one. Name a real model with "
    "--model openai/gpt-4o, or a local one with --model openai/NAME --api-base URL."
)


def run(
    suite: Annotated[
        str | None,
        typer.Argument(
            metavar="SUITE",
            help="A folder, a git URL (URL@REV), polyglot or a bundled suite (default: starter).",
        ),
    ] = None,
    models: Annotated[
        list[str] | None,
        flag("--model", "M", "A litellm model name, reference or noop. Repeat for one run each."),
    ] = None,
    api_base: Annotated[str | None, flag("--api-base", "URL", "The model's endpoint.")] = None,
    edit_formats: Annotated[
        list[str] | None,
        flag("--edit-format", "F", "diff, diff-fenced, udiff, whole or patch. Repeatable."),
    ] = None,
    languages: flags.Languages = None,
    exercises: flags.Exercises = None,
    limit: Annotated[int | None, flag("--limit", "N", "Draw N of the exercises.")] = None,
    seed: Annotated[int | None, flag("--seed", "S", "Decides which ones --limit draws.")] = None,
    attempts: Annotated[
        int | None, flag("--attempts", "N", "Tries for each trial (default 2).")
    ] = None,
    samples: Annotated[
        int | None, flag("--samples", "N", "Trials for each exercise (default 1).")
    ] = None,
    protocol: Annotated[str | None, flag("--protocol", "NAME", "default or aider.")] = None,
    strict: Annotated[bool, flag("--strict", None, "Forgive no slip in an edit.")] = False,
    temperature: Annotated[float | None, flag("--temperature", "T", "For sampling.")] = None,
    max_tokens: Annotated[int | None, flag("--max-tokens", "N", "The longest reply.")] = None,
    reasoning_effort: Annotated[
        str | None, flag("--reasoning-effort", "E", "Such as low, medium or high.")
    ] = None,
    thinking_tokens: Annotated[
        int | None, flag("--thinking-tokens", "N", "The budget for reasoning.")
    ] = None,
    params: Annotated[
        list[str] | None, flag("--param", "KEY=JSON", "Any other request field. Repeatable.")
    ] = None,
    api_key_env: Annotated[
        str | None, flag("--api-key-env", "NAME", "The variable that holds the key.")
    ] = None,
    request_timeout: Annotated[
        float | None, flag("--request-timeout", "SECONDS", "For one model call.")
    ] = None,
    system_prefix: Annotated[
        str | None, flag("--system-prefix", "TEXT", "Goes before the system prompt.")
    ] = None,
    prompts: Annotated[
        Path | None, flag("--prompts", "DIR", "Templates that replace the bundled ones.")
    ] = None,
    config: Annotated[
        Path | None, flag("--config", "FILE", "Hold the tournament that this TOML file lists.")
    ] = None,
    again: Annotated[
        bool, flag("--again", None, "With --config: also evaluate what has results already.")
    ] = False,
    replies: Annotated[
        str | None, flag("--replies", "FILE", "Grade this JSON Lines file and call no model.")
    ] = None,
    agent: Annotated[
        str | None, flag("--agent", "COMMAND", "A shell command, aider or mini-swe-agent.")
    ] = None,
    agent_steps: Annotated[
        int | None, flag("--agent-steps", "N", "An agent's model calls an attempt (default 50).")
    ] = None,
    agent_tokens: Annotated[
        int | None, flag("--agent-tokens", "N", "An agent's tokens an attempt.")
    ] = None,
    agent_cost: Annotated[
        float | None, flag("--agent-cost", "USD", "An agent's cost an attempt.")
    ] = None,
    agent_timeout: Annotated[
        float | None, flag("--agent-timeout", "SECONDS", "For an agent's attempt (default 1800).")
    ] = None,
    name: flags.Name = None,
    label: flags.Label = None,
    fail_under: flags.FailUnder = None,
    baseline: flags.Baseline = None,
    concurrency: flags.Concurrency = None,
    jobs: flags.Jobs = None,
    test_timeout: flags.TestTimeout = None,
    max_cost: flags.MaxCost = None,
    no_cache: flags.NoCache = False,
    no_sandbox: flags.NoSandbox = False,
    ray: flags.Ray = None,
    detach: flags.Detach = False,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Evaluate models on a suite of exercises."""
    from evaluator_client import Client, v1

    from evaluator.cli import requests, watching
    from evaluator.cli.connection import Target
    from evaluator.cli.terminal import print_err

    typed = {
        "suite": suite,
        "languages": languages,
        "exercises": exercises,
        "limit": limit,
        "seed": seed,
        "samples": samples,
        "label": label,
        "name": name,
        "api_base": api_base,
        "api_key_env": api_key_env,
        "request_timeout": request_timeout,
        "temperature": temperature,
        "max_tokens": max_tokens,
        "reasoning_effort": reasoning_effort,
        "thinking_tokens": thinking_tokens,
        "params": requests.params(params) if params else None,
        "attempts": attempts,
        "protocol": protocol,
        "strict": strict or None,
        "system_prefix": system_prefix,
        "prompts": prompts,
        "replies": replies,
        "agent": agent,
        "agent_steps": agent_steps,
        "agent_tokens": agent_tokens,
        "agent_cost": agent_cost,
        "agent_timeout": agent_timeout,
        "test_timeout": test_timeout,
        "no_cache": no_cache,
        "concurrency": concurrency,
        "jobs": jobs,
        "max_cost": max_cost,
    }
    choices = {option: value for option, value in typed.items() if value is not None}
    models, formats = models or [], edit_formats or []
    _check_combination(choices, models, formats, config, again)
    target, thresholds = (
        Target(server, jobs, no_sandbox, ray),
        watching.Thresholds(fail_under, baseline),
    )
    if config is not None:
        from evaluator.cli.tournament.entrants import read_entrants
        from evaluator.cli.tournament.runner import Tournament

        tournament = Tournament(read_entrants(config, choices, models, formats), target, again)
        raise typer.Exit((tournament.detach if detach else tournament.hold)(as_json, thresholds))
    specs = [
        spec
        for model in models or ["reference"]
        for spec in requests.in_each_format({**choices, "model": model}, formats)
    ]

    def start(client: Client) -> Iterator[v1.Run]:
        requests.send_sources(client, server, specs)
        # A slip in the last run must not be found after the first has begun to spend.
        for spec in specs[1:]:
            client.create_run(spec, validate_only=True)
        for spec in specs:
            yield client.create_run(spec)

    code = (watching.detach if detach else watching.follow)(target, start, as_json, thresholds)
    if not (models or agent or replies) and code is ExitCode.DONE:
        print_err(_NO_MODEL, "dim")
    raise typer.Exit(code)


def _check_combination(
    choices: Container[str], models: list[str], formats: list[str], config: Path | None, again: bool
) -> None:
    several, tournament = len(models) > 1, config is not None
    faults = {
        "--model is empty. Give a litellm model name, reference or noop.": (
            not all(name.strip() for name in models)
        ),
        "--again concerns a tournament. Give its file with --config.": again and not tournament,
        "--name names one model. Name several in a file for --config.": (
            "name" in choices and (several or tournament)
        ),
        "--replies holds one solver's replies. Leave out --config, --agent or a second --model.": (
            "replies" in choices and (several or tournament or "agent" in choices)
        ),
        "An agent edits the files itself, so leave out --edit-format.": (
            "agent" in choices and bool(formats)
        ),
    }
    for fault, found in faults.items():
        if found:
            raise InputError(fault)
