"""`evaluator run`."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.exits import ExitCode
from evaluator.cli.flags import flag
from evaluator.cli.spec_flags import FLAGS, takes
from evaluator.errors import InputError
from evaluator.spec.options import Choices

_NO_MODEL = (
    "No --model was given, so the reference solutions stood in for one. Name a real model with "
    "--model openai/gpt-4o, or a local one with --model openai/NAME --api-base URL."
)


@takes(*FLAGS)
def run(
    *,
    suite: Annotated[
        str | None,
        typer.Argument(
            metavar="SUITE",
            help="A folder, a JSON Lines file, a git URL (URL@REV) or a name that `suites` lists "
            "(default: starter).",
        ),
    ] = None,
    choices: Choices,
    config: Annotated[
        Path | None, flag("--config", "FILE", "Hold the tournament that this TOML file lists.")
    ] = None,
    again: Annotated[
        bool, flag("--again", None, "With --config: also evaluate what has results already.")
    ] = False,
    estimate: Annotated[
        bool, flag("--estimate", None, "Say about what it will cost, and start nothing.")
    ] = False,
    fail_under: flags.FailUnder = None,
    baseline: flags.Baseline = None,
    no_sandbox: flags.NoSandbox = False,
    ray: flags.Ray = None,
    detach: flags.Detach = False,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Evaluate models on a suite of exercises."""
    from evaluator_client import Client, to_dict, v1

    from evaluator.cli import requests, watching
    from evaluator.cli.connection import Target, connect
    from evaluator.cli.formatting import estimated_cost
    from evaluator.cli.terminal import print_err, print_json, print_out

    choices = requests.from_flags(choices) | ({} if suite is None else {"suite": suite})
    models, formats = choices.pop("model", []), choices.pop("edit_format", [])
    _check_combination(choices, models, formats, config, again)
    target, thresholds = (
        Target(server, choices.get("jobs"), no_sandbox, ray, choices.get("sandbox")),
        watching.Thresholds(fail_under, baseline),
    )
    if config is not None:
        if estimate:
            raise InputError("--estimate takes no --config. Name the models with --model.")
        from evaluator.cli.tournament.entrants import read_entrants
        from evaluator.cli.tournament.runner import Tournament

        tournament = Tournament(read_entrants(config, choices, models, formats), target, again)
        raise typer.Exit((tournament.detach if detach else tournament.hold)(as_json, thresholds))
    specs = [
        spec
        for model in models or ["reference"]
        for spec in requests.in_each_format({**choices, "model": model}, formats)
    ]

    explicit = requests.explicit_fields(choices)

    def plan(client: Client) -> list[v1.Run]:
        """A slip in the last run must not be found after the first has begun to spend."""
        requests.send_sources(client, server, specs)
        checked = specs if estimate or (models and "replies" not in choices) else specs[1:]
        return [client.create_run(s, validate_only=True, explicit_fields=explicit) for s in checked]

    def start(client: Client) -> Iterator[v1.Run]:
        for planned in plan(client):
            if planned.HasField("estimate"):
                print_err(estimated_cost(planned), "dim")
        for spec in specs:
            yield client.create_run(spec, explicit_fields=explicit)

    if estimate:
        with connect(target) as client:
            runs = plan(client)
        if as_json:
            print_json({"runs": [to_dict(each) for each in runs]})
        else:
            print_out("\n".join(map(estimated_cost, runs)))
        return

    code = (watching.detach if detach else watching.follow)(target, start, as_json, thresholds)
    if not (models or choices.keys() & {"agent", "replies"}) and code is ExitCode.DONE:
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
