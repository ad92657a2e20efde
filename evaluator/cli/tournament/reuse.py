"""Finds the run that already measured an entry, so that it isn't paid for twice."""

from collections.abc import Mapping

from evaluator_client import Client, v1

from evaluator.cli.tournament import weights
from evaluator.cli.tournament.entrants import Entrant
from evaluator.sandbox import SandboxChoice

_FOUND_AT_WORK = ("toolchain", "sandbox", "server.", weights.SERVED)
"""Conditions that are not known until a run begins."""


def earlier_run(
    client: Client, entrant: Entrant, planned: v1.Run, sandbox: SandboxChoice | None
) -> v1.Run | None:
    """The newest run of this name under the same conditions. A server's `sandbox` is None."""
    served = entrant.served_weights() if entrant.is_always_up else {}
    for run in client.list_runs(model=planned.spec.name):
        if (
            (run.spec.name, run.spec.samples) == (planned.spec.name, planned.spec.samples)
            and _has_conditions(run, planned.conditions)
            and _could_be(run.conditions.get("sandbox"), sandbox)
            and weights.are_the_same(run.spec.stated, served, entrant.folder)
        ):
            # Its server or toolchain is another one now, so it can never be finished.
            return None if run.stop_cause == v1.STOP_CAUSE_CHANGED else run
    return None


def _could_be(recorded: str | None, choice: SandboxChoice | None) -> bool:
    if choice is SandboxChoice.AUTO:
        return recorded != SandboxChoice.NONE
    return choice is None or recorded in (None, choice)


def _has_conditions(run: v1.Run, planned: Mapping[str, str]) -> bool:
    # Resuming under a newer grader grades the stored replies again.
    free = (*_FOUND_AT_WORK, *(() if run.state == v1.STATE_SUCCEEDED else ("grader", "version")))
    names = (name for name in {*run.conditions, *planned} if not name.startswith(free))
    return all(run.conditions.get(name) == planned.get(name) for name in names)
