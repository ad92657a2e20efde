"""Holds a tournament: for each entry in turn, start, run and stop."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace

import grpc
import typer
from evaluator_client import Client, ServiceError, v1

from evaluator.cli import watching
from evaluator.cli.connection import Target, connect
from evaluator.cli.documents import run_document
from evaluator.cli.exits import ExitCode
from evaluator.cli.requests import send_sources
from evaluator.cli.terminal import print_err, print_error, print_json
from evaluator.cli.tournament.entrants import Entrant
from evaluator.cli.tournament.model_server import StartError, running
from evaluator.cli.tournament.reuse import earlier_run
from evaluator.cli.tournament.standings import Standing, print_standings
from evaluator.cli.watching import Thresholds
from evaluator.errors import InputError

_AT_WORK = (v1.STATE_QUEUED, v1.STATE_RUNNING)


@dataclass
class PlannedRun:
    """One entrant in one edit format."""

    entrant: Entrant
    spec: v1.RunSpec
    run: v1.Run | None
    reused: bool = field(init=False)
    failure: str = ""

    def __post_init__(self) -> None:
        self.reused = self.run is not None and self.run.state == v1.STATE_SUCCEEDED

    @property
    def due(self) -> bool:
        return self.run is None or self.run.state not in (v1.STATE_SUCCEEDED, *_AT_WORK)


class Tournament:
    def __init__(self, entrants: Sequence[Entrant], target: Target, again: bool) -> None:
        """`again` takes no notice of earlier runs."""
        pace, grading = entrants[0].specs[0].pace, entrants[0].specs[0].grading
        target = replace(target, backend=grading.sandbox or target.backend)
        self._entrants = entrants
        self._target = replace(target, jobs=pace.jobs) if pace.HasField("jobs") else target
        self._again = again
        self._command = shlex.join(["evaluator", *(a for a in sys.argv[1:] if a != "--again")])

    def hold(self, as_json: bool, thresholds: Thresholds) -> ExitCode:
        try:
            # The service stops before the model's server, so that replies in flight may land.
            with ExitStack() as server, connect(self._target) as client:
                thresholds.check(client)
                planned_runs = self._plan(client)
                for entrant in self._entrants:
                    self._run_entrant(
                        client, [each for each in planned_runs if each.entrant is entrant], server
                    )
                    server.close()
                runs = [planned_run.run for planned_run in planned_runs if planned_run.run]
                _print(client, planned_runs, as_json)
                return thresholds.judge(
                    client,
                    runs,
                    max([self._tell(client, planned_run) for planned_run in planned_runs]),
                )
        except KeyboardInterrupt:
            print_err(f"Interrupted. To go on: {self._command}")
            raise typer.Exit(ExitCode.INTERRUPTED) from None

    def detach(self, as_json: bool, thresholds: Thresholds) -> ExitCode:
        if waiting := [entrant.name for entrant in self._entrants if entrant.launch]:
            raise InputError(f"This command must stay to see to {waiting[0]}. Leave out --detach.")

        def start(client: Client) -> Iterator[v1.Run]:
            for planned_run in self._plan(client):
                yield _start_or_resume(client, planned_run)

        return watching.detach(self._target, start, as_json, thresholds)

    def _plan(self, client: Client) -> list[PlannedRun]:
        """Checks every entry before any is started."""
        pairs = [(entrant, spec) for entrant in self._entrants for spec in entrant.specs]
        send_sources(client, self._target.server, [spec for _, spec in pairs])
        sandbox = None if self._target.server else self._target.sandbox
        planned_runs = []
        for entrant, spec in pairs:
            try:
                planned = client.create_run(
                    spec, validate_only=True, explicit_fields=entrant.explicit_fields
                )
            except ServiceError as error:
                if error.code is not grpc.StatusCode.INVALID_ARGUMENT:
                    raise
                raise InputError(f"{entrant.name}: {error}") from None
            earlier = None if self._again else earlier_run(client, entrant, planned, sandbox)
            planned_runs.append(PlannedRun(entrant, spec, earlier))
        return planned_runs

    def _run_entrant(
        self, client: Client, planned_runs: Sequence[PlannedRun], server: ExitStack
    ) -> None:
        launch, due = (
            planned_runs[0].entrant.launch,
            [planned_run for planned_run in planned_runs if planned_run.due],
        )
        if launch and due:
            try:
                server.enter_context(running(launch))
            except StartError as error:
                print_err(f"{launch.entry.name} did not start. Going on with the rest.", "yellow")
                for planned_run in due:
                    planned_run.failure = f"did not start: {error}"
        for planned_run in planned_runs:
            if not (planned_run.reused or planned_run.failure):
                self._run_to_end(client, planned_run)

    def _run_to_end(self, client: Client, planned_run: PlannedRun) -> None:
        try:
            run = _start_or_resume(client, planned_run)
        except ServiceError as error:
            if not (planned_run.run and error.code is grpc.StatusCode.FAILED_PRECONDITION):
                raise
            planned_run.failure = f"was not resumed: {error} With --again it starts anew."
            return
        runs = {run.id: run}
        try:
            watching.await_runs(client, runs)
        except KeyboardInterrupt:
            # A service would go on calling a model's server that is about to stop.
            if self._target.server and planned_run.due:
                with suppress(ServiceError):
                    client.cancel_run(run.id)
            raise
        planned_run.run = runs[run.id]

    def _tell(self, client: Client, planned_run: PlannedRun) -> ExitCode:
        if planned_run.run and not planned_run.failure:
            return watching.tell_of_ending(
                client, planned_run.run, self._command, f"{planned_run.entrant.name}: "
            )
        print_error(f"{planned_run.entrant.name} {planned_run.failure}")
        return ExitCode.FAULT


def _start_or_resume(client: Client, planned_run: PlannedRun) -> v1.Run:
    if planned_run.run is None:
        entrant, spec = planned_run.entrant, planned_run.spec
        spec.stated.update(entrant.served_weights())
        return client.create_run(spec, explicit_fields=entrant.explicit_fields)
    return (
        client.resume_run(planned_run.run.id, planned_run.spec.pace)
        if planned_run.due
        else planned_run.run
    )


def _print(client: Client, planned_runs: Sequence[PlannedRun], as_json: bool) -> None:
    standings = [
        Standing(
            planned_run.entrant.name,
            planned_run.run,
            list(client.list_trials(planned_run.run.id)) if planned_run.run else [],
            planned_run.entrant.overrides,
        )
        for planned_run in planned_runs
    ]
    if as_json:
        runs = [
            run_document(each.run, each.trials) | {"overrides": each.overrides}
            for each in standings
            if each.run
        ]
        failures = [{"name": h.entrant.name, "error": h.failure} for h in planned_runs if h.failure]
        print_json({"runs": runs, "failures": failures})
    else:
        print_standings(standings)
    if reused := dict.fromkeys(
        planned_run.entrant.name for planned_run in planned_runs if planned_run.reused
    ):
        print_err(f"From earlier runs: {', '.join(reused)}. --again evaluates them anew.", "dim")
