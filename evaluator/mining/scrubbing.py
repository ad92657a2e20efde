"""Keeps a project's secrets out of its suite, but for those that its tests need."""

from collections.abc import Awaitable, Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from evaluator.grading.jobs import RawResult
from evaluator.grading.judging import passed_names
from evaluator.masking import REMOVED, Masks
from evaluator.mining.candidates import Omission
from evaluator.suites.credentials import Secret, find_secrets, is_login_file, masks_for

_MOST_RUNS = 12
"""To tell the secrets that one task's tests need from the others."""


@dataclass(frozen=True)
class Scrub:
    """What becomes of the secrets in one candidate's files."""

    found: tuple[Secret, ...]
    kept: frozenset[bytes]

    def files(self, files: Mapping[str, bytes]) -> dict[str, bytes]:
        return {path: self._removed.hide_bytes(data) for path, data in files.items()}

    def prose(self, text: str) -> str:
        """With no secret at all, not even one that is kept."""
        return without_secrets(text, self.found)

    def omissions(self) -> list[Omission]:
        fates = {False: "removed", True: "kept for the tests, and masked for solvers"}
        return [
            Omission(each.path or "a commit's message", f"{each.kind}: {fates[self.keeps(each)]}")
            for each in self.found
        ]

    @property
    def removed(self) -> list[Secret]:
        """From files."""
        return [each for each in self.found if each.path and not self.keeps(each)]

    def keeps(self, secret: Secret) -> bool:
        return self.kept.issuperset(secret.values)

    def keeping(self, secrets: Iterable[Secret]) -> "Scrub":
        return Scrub(self.found, self.kept.union(*(each.values for each in secrets)))

    @cached_property
    def _removed(self) -> Masks:
        every = masks_for(self.found, REMOVED).each
        return Masks(tuple(mask for mask in every if mask.value not in self.kept))


TestReference = Callable[[Scrub, Collection[str]], Awaitable[RawResult]]
"""Runs at least the named tests, or all if none is named."""


class Scrubber:
    """One for a repository. What it learns from a candidate saves test runs on the next."""

    def __init__(self) -> None:
        self._find = lru_cache(60_000)(find_secrets)
        self._needed: set[bytes] = set()
        self._spared: set[bytes] = set()
        self._failing_anyway: set[str] = set()

    def scrub(
        self, trees: Iterable[Mapping[str, bytes]], tests: Iterable[Mapping[str, bytes]]
    ) -> Scrub:
        """What tests hold is their data. With another value, a test could pass a wrong solution."""
        found = {s: None for tree in trees for each in tree.items() for s in self._find(*each)}
        masks = masks_for(found)
        data = (data for tree in tests for path, data in tree.items() if not is_login_file(path))
        held = {mask.value for each in data for mask in masks.found_in(each)}
        return Scrub(tuple(found), frozenset(held | self._needed))

    def is_settled(self, scrub: Scrub) -> bool:
        """Whether an earlier candidate's tests did without all that it removes."""
        return all(self._spared.issuperset(each.values) for each in scrub.removed)

    def explains(self, failing: Iterable[str]) -> bool:
        """Whether these tests are known to fail with every secret too."""
        return self._failing_anyway.issuperset(failing)

    async def for_tests(self, scrub: Scrub, run: TestReference) -> Scrub:
        """Keeps the secrets without which a test stops passing."""
        # One failure may have hidden others.
        while scrub.removed and (found := await self._for_failures(scrub, run)) != scrub:
            scrub = found
        self._spared.update(*(each.values for each in scrub.removed))
        return scrub

    async def _for_failures(self, scrub: Scrub, test: TestReference) -> Scrub:
        doubtful, bare = scrub.removed, await test(scrub, ())
        failing = {case.name for case in bare.cases} - passed_names(bare.cases)
        if self.explains(failing) and (failing or not bare.exit_code) and not bare.stopped:
            return scrub

        def run(each: Scrub) -> Awaitable[RawResult]:
            return test(each, failing)

        wanted = passed_names((await run(scrub.keeping(doubtful))).cases)
        if wanted <= passed_names(bare.cases):
            self._failing_anyway |= failing
            return scrub
        needed, parts = set(doubtful), _halves(doubtful)
        for _ in range(_MOST_RUNS):
            if parts:
                part = parts.pop(0)
                if wanted <= passed_names((await run(scrub.keeping(needed - {*part}))).cases):
                    needed -= {*part}
                else:
                    parts += _halves(part)
        self._needed.update(*(each.values for each in needed))
        return scrub.keeping(needed)


def without_secrets(text: str, known: Iterable[Secret] = ()) -> str:
    masks = masks_for([*known, *find_secrets("", text.encode(errors="replace"))], REMOVED)
    return masks.hide_output(text)


def _halves(secrets: Sequence[Secret]) -> list[Sequence[Secret]]:
    middle = len(secrets) // 2
    return [secrets[:middle], secrets[middle:]] if middle else []
