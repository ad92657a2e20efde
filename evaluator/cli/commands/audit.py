"""`evaluator audit`."""

from typing import Annotated

import typer

from evaluator.cli import flags
from evaluator.cli.flags import flag
from evaluator.cli.spec_flags import OF_A_MODEL, refuse_model_flags, takes
from evaluator.errors import InputError
from evaluator.spec.options import FILTERS, Choices

_REVIEW = "Have this model find what the tests demand and the instructions don't state."


@takes(*FILTERS, *OF_A_MODEL, "jobs", "test_timeout", "use_cache", "sandbox")
def audit(
    suite: flags.Suite = "starter",
    *,
    review_with: Annotated[str | None, flag("--review-with", "MODEL", _REVIEW)] = None,
    strengthen_with: Annotated[
        str | None, flag("--strengthen-with", "MODEL", "Have this model write further tests.")
    ] = None,
    remove_tests: Annotated[
        bool, flag("--remove-tests", None, "First remove the tests that a model wrote.")
    ] = False,
    variants: Annotated[
        int | None,
        flag("--variants", "N", "The most to grade of one reference (default 40).", min=1),
    ] = None,
    choices: Choices,
    no_sandbox: flags.NoSandbox = False,
    ray: flags.Ray = None,
    server: flags.Server = None,
    as_json: flags.Json = False,
) -> None:
    """Find wrong solutions that pass, flaky tests, and instructions that are unfair or tell all."""
    from evaluator_client import v1

    from evaluator.cli import auditing, requests
    from evaluator.cli.connection import Target

    models = {"review_with": review_with, "strengthen_with": strengthen_with}
    if any(name is not None and not name.strip() for name in models.values()):
        raise InputError("The model's name is empty. Give a litellm model name.")
    if not any(models.values()):
        refuse_model_flags(choices, "--review-with or --strengthen-with")
    spec = requests.run_spec({**requests.from_flags(choices), "suite": suite})
    request = v1.AuditExercisesRequest(
        selection=spec.selection, grading=spec.grading, variants=variants
    )
    for field, name in models.items():
        if name:
            getattr(request, field).CopyFrom(spec.model)
            getattr(request, field).model = name
    target = Target(server, choices.get("jobs"), no_sandbox, ray, choices.get("sandbox"))
    raise typer.Exit(auditing.follow(target, request, remove_tests, as_json))
