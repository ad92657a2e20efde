"""Tasks from today's code: one planted fault that its tests notice."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from evaluator.digest import digest
from evaluator.mining.baseline import Baseline
from evaluator.mining.candidates import MOST_CHANGED_KB, Candidate, Draft, Rejected
from evaluator.mining.instructions import symptoms
from evaluator.mining.mutations import Mutation, mutations
from evaluator.tree import as_text


@dataclass(frozen=True)
class Bugs:
    baseline: Baseline

    def candidates(self, seed: int) -> Iterator[Candidate]:
        """Files take turns, so that the tasks cover the project and files of every size."""
        paths = sorted(self.baseline.project.source, key=lambda path: digest(seed, path))
        queues = [self._in_file(path, seed) for path in paths]
        while queues:
            going_on = []
            for queue in queues:
                if candidate := next(queue, None):
                    going_on.append(queue)
                    yield candidate
            queues = going_on

    def _in_file(self, path: str, seed: int) -> Iterator[Candidate]:
        data, commit = self.baseline.project.source[path], self.baseline.task.commit
        text = as_text(data) if len(data) <= MOST_CHANGED_KB * 1000 else None
        for mutation in mutations(path, text or "", seed):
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
