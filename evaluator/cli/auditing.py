"""Follows an audit, stores it with the suite, and prints it."""

import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from evaluator_client import Client, to_dict, v1

from evaluator.cli.connection import Target, connect
from evaluator.cli.exits import ExitCode
from evaluator.cli.formatting import counted
from evaluator.cli.progress import Bars
from evaluator.cli.spec_flags import with_flags
from evaluator.cli.terminal import one_line, print_err, print_json, print_out, print_wrapped
from evaluator.cli.uploading import reachable
from evaluator.cli.watching import show_notice
from evaluator.errors import InputError
from evaluator.findings import Audit
from evaluator.plain import build
from evaluator.suites import SourceKind, audits, source_kind
from evaluator.suites.order import natural


def follow(
    target: Target, request: v1.AuditExercisesRequest, remove_tests: bool, as_json: bool
) -> ExitCode:
    """The service writes in no suite, so that it makes no difference whose the service is."""
    source = request.selection.suite
    folder = _folder(source)
    if not folder and (remove_tests or request.HasField("strengthen_with")):
        raise InputError(f"Tests are kept in a suite's folder, and {source} is no folder of yours.")
    results: list[v1.Audit] = []
    with connect(target) as client, Bars() as bars:
        request.selection.suite = reachable(client, target.server, source)
        if folder and remove_tests:
            _remove_tests(client, request.selection, folder)
            request.selection.suite = reachable(client, target.server, source)
        for event in client.audit_exercises(request):
            if event.HasField("notice"):
                show_notice(bars, event.notice)
            elif event.HasField("audit"):
                results.append(found := event.audit)
                if folder and not found.error:
                    stored = build(Audit, to_dict(found))
                    audits.store_audit(folder, found.exercise, stored, found.tests)
                bars.clear_notice()
            bars.update("audit", "auditing", len(results), event.total)
    results.sort(key=lambda result: natural(result.exercise))
    if as_json:
        print_json({"exercises": [to_dict(result) for result in results]})
    else:
        _print_results(results, folder)
    return ExitCode.FAULT if any(result.error for result in results) else ExitCode.DONE


def _folder(source: str) -> Path | None:
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    is_here = source and os.path.isdir(path)  # noqa: PTH112
    return path.resolve() if is_here and source_kind(source) is SourceKind.FOLDER else None


def _remove_tests(client: Client, selection: v1.Selection, folder: Path) -> None:
    """The selection is pinned first, since a tag that it names may go with the tests."""
    chosen = [each.id for each in client.list_exercises(selection)]
    selection.CopyFrom(v1.Selection(exercises=chosen))
    removed = sum(audits.remove_tests(folder, exercise) for exercise in chosen)
    print_err(f"Removed the model-written tests of {counted(removed, 'exercise')}.")


def _print_results(results: Sequence[v1.Audit], folder: Path | None) -> None:
    for result in (each for each in results if each.findings or each.error or each.tests):
        print_out(result.exercise, "bold")
        if result.error:
            print_wrapped(f"  Not audited: {one_line(with_flags(result.error), 400)}", "yellow")
        for each in result.findings:
            label = f" (model-labelled, by {each.labelled_by})" if each.labelled_by else ""
            print_out(f"  {each.kind}{label}: {one_line(each.detail, 400)}")
            if each.sentence:
                print_out(f"    Proposed: {one_line(each.sentence, 600)}")
        for path in sorted(result.tests):
            print_out(f"  Added a model-written test: {path}", "green")
        print_out()
    done = [each for each in results if not each.error]
    clean = [each for each in done if not each.findings]
    kinds = Counter(kind for each in done for kind in {finding.kind for finding in each.findings})
    counts = ", ".join(f"{kind} in {count}" for kind, count in kinds.most_common())
    variants = counted(sum(each.variants for each in done), "variant")
    print_wrapped(f"Audited {counted(len(done), 'exercise')} with {variants}. {counts}".strip())
    if clean:
        untried = sum(not each.variants for each in clean)
        print_wrapped(
            f"No gap was found in {len(clean)}, which doesn't show that their tests are strong."
            + (f" Of those, {untried} had no line to alter." if untried else "")
        )
    if not folder:
        print_wrapped("Nothing is stored, as the suite is no folder of yours. --json has patches.")
    elif done:
        print_wrapped(f"The findings and their patches are in {folder / audits.FOLDER}.")
