"""Tasks from today's code: the bodies of documented functions are to be written again."""

import asyncio
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial

from evaluator.digest import digest
from evaluator.mining.baseline import Baseline
from evaluator.mining.bodies import Function, emptied, functions
from evaluator.mining.candidates import Candidate, Draft, Rejected, Tried, files_in_turn
from evaluator.mining.faults import faults_in
from evaluator.mining.mutations import Mutation
from evaluator.mining.signatures import Definition, definitions
from evaluator.mining.stub_instructions import Surroundings, stub_instructions, words_of
from evaluator.verdict import Case

_FEWEST_TOKENS = 10
_MOST_LINES = 40
_FEWEST_WORDS, _WORDS_A_LINE = 5, 1.5
_MOST_FUNCTIONS = 3
_FAULTS = 3
_SIZES = ((5, "body:1-4"), (15, "body:5-14"))


class Stubs:
    def __init__(self, baseline: Baseline) -> None:
        self._baseline = baseline

    def candidates(self, seed: int) -> Iterator[Candidate]:
        return files_in_turn(self._baseline.sources, seed, partial(self._in_file, seed=seed))

    def _in_file(self, path: str, text: str, seed: int) -> Iterator[Candidate]:
        groups = _groups(
            [each for each in functions(path, text) if _is_explained(each)], self._uses
        )
        names: Counter[str] = Counter()
        found = []
        for group in groups:
            names[title := group[0].title] += 1  # Overloads and Go's methods share a name.
            name = f"stub-{digest(path, title, names[title])[:12]}"
            size = sum(len(re.findall(r"\w+|\S", each.code)) for each in group)
            if size >= _FEWEST_TOKENS:
                examine = partial(self._examine, name, path, group)
                found.append(
                    Candidate(name, self._baseline.task.commit, examine, f"{path}: {title}")
                )
        yield from sorted(found, key=lambda candidate: digest(seed, candidate.name))

    async def _examine(self, name: str, path: str, group: Sequence[Function]) -> Draft:
        baseline, lines = self._baseline, sum(map(_lines, group))
        stub = {path: emptied(path, baseline.sources[path], group)}
        size = next((tag for limit, tag in _SIZES if lines < limit), "body:15+")
        try:
            if not (
                faults := await asyncio.to_thread(_faults, path, baseline.sources[path], group)
            ):
                raise Rejected("No fault can be planted in it, so its tests could not be tried.")
            failures = await baseline.failures(stub)
            tried = await self._require_noticed(path, faults, failures)
            text = await asyncio.to_thread(
                lambda: stub_instructions(path, group, stub[path], self._surroundings)
            )
            tags = ["stub", size, f"functions:{len(group)}"]
            parts = [{path: emptied(path, baseline.sources[path], [each])} for each in group]
            draft = await baseline.draft(name, stub, lambda _: text, tags, failures, parts)
            return replace(draft, tried=tried)
        except Rejected as error:
            raise Rejected(
                f"{path}: {group[0].title}: {baseline.scrub.prose(str(error))}"
            ) from None

    async def _require_noticed(
        self, path: str, faults: Sequence[Mutation], callers: Sequence[Case]
    ) -> Tried:
        """Tests may call a function and check nothing of it. Some faults change nothing, though."""
        noticed, missed, tried = 0, [], []
        for fault in faults[: 2 * _FAULTS]:
            seen = await self._baseline.notices({path: fault.text}, callers)
            tried.append(({path: fault.text}, seen is False))
            noticed += seen is True
            missed += [fault] * (seen is False)
            if noticed == _FAULTS or len(missed) > 1:
                break
        if len(missed) > 1 or noticed < 2 * len(missed):
            where = " and ".join(f"line {each.line} ({each.kind})" for each in missed)
            raise Rejected(f"No test notices a fault in {where}.")
        if not noticed:
            raise Rejected("No fault in it compiles, so its tests could not be tried.")
        return tried

    @cached_property
    def _uses(self) -> Mapping[str, int]:
        """How often each word is in the project's source."""
        return Counter(word for text in self._baseline.sources.values() for word in words_of(text))

    @cached_property
    def _surroundings(self) -> Surroundings:
        sources, defined = (
            self._baseline.sources,
            defaultdict[str, list[tuple[str, Definition]]](list),
        )
        for path, text in sources.items():
            for each in definitions(path, text):
                defined[each.name].append((path, each))
        return Surroundings(sources, defined, b"\n".join(self._baseline.project.tests.values()))


def _faults(path: str, text: str, group: Sequence[Function]) -> list[Mutation]:
    spans = [(text.count("\n", 0, each.start), text.count("\n", 0, each.end)) for each in group]
    found = faults_in(path, text, {n for first, last in spans for n in range(first, last + 1)}, "")
    return [fault for fault in found if any(f.start <= fault.start < f.end for f in group)]


def _is_explained(function: Function) -> bool:
    """A longer body needs more words, and beyond some length no words are enough."""
    words, lines = len(re.findall(r"[^\W\d]{2,}", function.documentation)), _lines(function)
    return 0 < lines <= _MOST_LINES and words >= max(_FEWEST_WORDS, _WORDS_A_LINE * lines)


def _groups(found: Sequence[Function], uses: Mapping[str, int]) -> list[list[Function]]:
    """A function goes with those that only it uses. None is in two tasks, which would be alike."""
    groups, taken = [], set[Function]()
    for function in sorted(found, key=lambda each: -len(each.code)):
        if function in taken:
            continue
        called = Counter(words_of(function.code))
        helpers = [
            each
            for each in found
            if each not in taken and each != function and called[each.name]
            if uses[each.name]
            == called[each.name] + 1 + words_of(each.documentation).count(each.name)
        ]
        groups.append([function, *helpers][:_MOST_FUNCTIONS])
        taken.update(groups[-1])
    return sorted(groups, key=lambda group: group[0].start)


def _lines(function: Function) -> int:
    return len(re.findall(r"(?m)^\s*(?!#|//|/\*|\*)\S*\w", function.code))
