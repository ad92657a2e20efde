"""What `mine` says: before it mines, as it goes, and at the end."""

import re
from collections import Counter
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import asdict

from evaluator.analysis.power import detectable
from evaluator.cli.flags import as_suite
from evaluator.cli.formatting import counted, duration
from evaluator.cli.progress import Bars
from evaluator.cli.terminal import (
    add_row,
    err,
    one_line,
    out,
    print_err,
    print_json,
    print_out,
    table,
)
from evaluator.mining import Finding, MiningRequest, Overview, TestSurvey, Trying, mine
from evaluator.suites.audits import FOLDER
from evaluator.suites.mined import LOG
from evaluator.suites.settings import FILE

_SHOWN_CAUSES = 5
_SHOWN_REASONS = 8
_SHOWN_OMISSIONS = 20


class MiningReport:
    def __init__(self, request: MiningRequest, as_json: bool) -> None:
        self._request, self._as_json = request, as_json
        # What it saw is the result of `--check`, and otherwise news on the way.
        self._say: Callable[[str], None] = print_out if request.check and not as_json else print_err
        self._project: dict[str, object] = {}
        self._faults: set[str] = set()
        self.kept: list[Finding] = []
        self._rejected: list[Finding] = []

    async def follow(self) -> None:
        with Bars() as bars:
            async with aclosing(mine(self._request, bars.notice)) as events:
                async for event in events:
                    bars.clear_notice()
                    match event:
                        case Overview():
                            self._show_overview(event)
                            bars.notice("Running today's tests", None)
                        case TestSurvey():
                            self._show_tests(event)
                        case Trying(label):
                            details = f"Trying {one_line(label, 90)}"
                            bars.update(
                                "mine", "mining", len(self.kept), self._request.limit, details
                            )
                            if not err.is_terminal:
                                print_err(details)
                        case Finding():
                            self._show_finding(event)

    def conclude(self) -> None:
        if self._as_json:
            tasks = [{"exercise": f.exercise, "commit": f.commit, "new": f.new} for f in self.kept]
            reasons = [{"commit": each.commit, "reason": each.reason} for each in self._rejected]
            omitted = [{"path": path, "what": what} for path, what in self._omissions()]
            document = {"tasks": tasks, "rejected": reasons, "omitted": omitted}
            print_json({"project": self._project, **document})
        elif not self._request.check:
            self._print_summary()

    def _show_overview(self, seen: Overview) -> None:
        self._project |= asdict(seen)
        source, tests = (
            counted(seen.source_files, "source file"),
            counted(seen.test_files, "test file"),
        )
        self._say(f"Stack: {seen.language} ({seen.runner}), {source} and {tests}")
        if others := ", ".join(seen.other_projects[:_SHOWN_CAUSES]):
            self._say(f"Of other stacks, and mined only if you name their folder: {others}")
        if self._request.kind == "commits":
            among = counted(seen.counted, "commit")
            among = among if seen.counted_all else f"the newest {among}"
            self._say(f"History: {seen.candidates} of {among} could make tasks")

    def _show_tests(self, seen: TestSurvey) -> None:
        self._project |= asdict(seen)
        if seen.versions:
            self._say(f"Runtime: {', '.join(map(' '.join, seen.versions.items()))}")
        if seen.command:
            self._say(f"Command: {one_line(seen.command, 200)}")
        failing = sum(seen.left_out.values())
        self._say(
            f"Tests: {seen.passed} pass in {duration(seen.seconds)}. "
            f"Left out: {failing} that fail, {seen.skipped} that are skipped."
        )
        for cause, count in list(seen.left_out.items())[:_SHOWN_CAUSES]:
            self._say(f"{count:>6}  {cause}")
        if seen.advice:
            self._say(
                f"They may pass with this in {self._request.output / FILE}:\n\n{seen.advice}\n"
            )
        self._say(f"Time: about {duration(seen.estimated_seconds)} to mine")

    def _show_finding(self, finding: Finding) -> None:
        (self.kept if finding.exercise else self._rejected).append(finding)
        if finding.exercise and finding.new:
            counts = f"{counted(finding.tests, 'test')}, {finding.to_fix} to fix"
            gaps = f". Its audit found {', '.join(finding.gaps)}" if finding.gaps else ""
            print_err(f"Kept {finding.exercise}: {counts}{gaps}")
        elif finding.fault and finding.reason not in self._faults:
            self._faults.add(finding.reason)
            print_err(f"Cannot try {finding.name}, which stays untried. {finding.reason}", "yellow")

    def _omissions(self) -> list[tuple[str, str]]:
        return sorted({omission for finding in self.kept for omission in finding.omissions})

    def _print_summary(self) -> None:
        kept, rejected, output = self.kept, self._rejected, self._request.output
        if omissions := self._omissions():
            rows = table((), (), ("not as in the repository", "what"))
            for path, what in omissions[:_SHOWN_OMISSIONS]:
                add_row(rows, one_line(path, 80), what)
            out.print(rows)
            more = len(omissions) - _SHOWN_OMISSIONS
            print_out(f"and {more} more, in {output / LOG}\n" if more > 0 else "")
        if rejected:
            rows = table((), ("rejected",), ("reason",))
            # Without a bug's place and the names of tests, equal reasons can be counted.
            general = re.compile(r"^\S+:\d+, \w+: |(?<=here): .*|(?<=passed): .*", re.DOTALL)
            reasons = Counter(general.sub("", each.reason) for each in rejected)
            for reason, count in reasons.most_common(_SHOWN_REASONS):
                add_row(rows, str(count), one_line(reason, 160))
            out.print(rows)
            print_out(f"\nThe reasons for each are in {output / LOG}.")
        new, tried = sum(each.new for each in kept), len(kept) + len(rejected)
        print_out(f"Kept {counted(len(kept), 'task')} of {tried} tried, {new} new.")
        if kept:
            if weak := sum(bool(each.gaps) for each in kept):
                print_out(
                    f"The audit has findings in {weak}, which are tagged: see {output / FOLDER}."
                )
            print_out(_power_of(len(kept)))
            print_out(f"Next: evaluator run {as_suite(output)} --model MODEL")
        elif self._request.kind == "commits":
            print_out("No commit made a task. --kind bugs needs only today's code and its tests.")
        elif self._request.kind == "stubs" and not tried:
            print_out("No stub could be made: that needs documented functions. Try --kind bugs.")
        elif not tried:
            print_out("No bug could be planted: that needs functions in a built-in language.")


def _power_of(tasks: int) -> str:
    if (least := detectable(tasks)) is None:
        return "That is too few to tell two models apart with confidence."
    points = counted(round(least * 100), "point")
    return f"That many can detect a difference of about {points}, four times in five."
