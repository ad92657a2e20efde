"""A mined task as solvers get it: with a word in the place of each of its secrets."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache

from evaluator.masking import MaskedFiles, Masks
from evaluator.project_task import ProjectTask
from evaluator.suites.credentials import Secret, find_secrets, masks_for
from evaluator.tree import Overlay, TreeChanges


class Masker:
    """One for a suite, so that the files which its tasks share are searched once."""

    def __init__(self) -> None:
        self._find = lru_cache(None)(find_secrets)
        self._shared: dict[int, tuple[Mapping[str, bytes], list[Secret]]] = {}
        self._masks: dict[Masks, Masks] = {}
        self._holding: dict[tuple[int, Masks], list[str]] = {}

    def masked(self, exercise: ProjectTask) -> ProjectTask:
        reference, older = exercise.reference or {}, exercise.older_tests
        texts = (*exercise.stub.items(), *reference.items(), ("", exercise.instructions))
        secrets = [each for path, text in texts for each in self._find(path, text.encode())]
        for files in (exercise.support, older, exercise.tests):
            secrets += self._secrets(files)
        if not (masks := masks_for(secrets)):
            return exercise
        masks = self._masks.setdefault(masks, masks)
        return replace(
            exercise,
            masks=masks,
            instructions=masks.hide(exercise.instructions),
            stub={path: masks.hide(text) for path, text in exercise.stub.items()},
            reference={path: masks.hide(text) for path, text in reference.items()},
            support=self._files(exercise.support, masks),
            older_tests=self._files(older, masks),
            tests=self._files(exercise.tests, masks),
            left_out=tuple(map(masks.hide, exercise.left_out or ())),
        )

    def _secrets(self, files: Mapping[str, bytes]) -> list[Secret]:
        base, changes = _parts(files)
        if id(base) not in self._shared:
            self._shared[id(base)] = base, [s for each in base.items() for s in find_secrets(*each)]
        shared = [each for each in self._shared[id(base)][1] if each.path not in changes]
        return shared + [s for path, data in changes.items() for s in self._find(path, data or b"")]

    def _files(self, files: Mapping[str, bytes], masks: Masks) -> MaskedFiles:
        base, changes = _parts(files)
        if (key := (id(base), masks)) not in self._holding:
            self._holding[key] = [path for path, data in base.items() if masks.found_in(data)]
        return MaskedFiles(files, masks, frozenset((*self._holding[key], *changes)))


def _parts(files: Mapping[str, bytes]) -> tuple[Mapping[str, bytes], TreeChanges]:
    return (files.base, files.changes) if isinstance(files, Overlay) else (files, {})
