"""Tasks from today's code: one planted fault that its tests notice."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from evaluator.digest import digest
from evaluator.mining.baseline import Baseline
from evaluator.mining.candidates import Candidate, Draft, Rejected, files_in_turn, in_turn
from evaluator.mining.hard_bugs import HardBugs
from evaluator.mining.instructions import symptoms
from evaluator.mining.mutations import Mutation, mutations


@dataclass(frozen=True)
class Bugs:
    baseline: Baseline

    def candidates(self, seed: int) -> Iterator[Candidate]:
        """Every third is of the harder tier."""
        plain = files_in_turn(self.baseline.sources, seed, partial(self._in_file, seed=seed))
        return in_turn([plain, plain, HardBugs(self.baseline).candidates(seed)])

    def _in_file(self, path: str, text: str, seed: int) -> Iterator[Candidate]:
        commit = self.baseline.task.commit
        for mutation in mutations(path, text, seed):
            name = f"bug-{digest(path, mutation.identity)[:12]}"
            examine = partial(self._examine, name, path, mutation)
            yield Candidate(name, commit, examine, f"{path}:{mutation.line}, {mutation.kind}")

    async def _examine(self, name: str, path: str, mutation: Mutation) -> Draft:
        project, tags = self.baseline.project, ["bug", f"bug:{mutation.kind}"]
        word = partial(symptoms, source_paths=project.source, tests=project.tests)
        try:
            return await self.baseline.draft(name, {path: mutation.text}, word, tags)
        except Rejected as error:
            raise Rejected(
                f"{path}:{mutation.line}, {mutation.kind}: {self.baseline.scrub.prose(str(error))}"
            ) from None
