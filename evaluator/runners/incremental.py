"""Lets a solution's build reuse what the solution can't have changed.

A task's untouched project is compiled once, with its hidden tests, in a sandbox that holds no
solution. Only a test run is shown the products: no solver is, and no other task.
"""

import copy
from abc import abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from posixpath import dirname, join, normpath
from typing import Self

from pydantic import TypeAdapter, ValidationError

from evaluator.runners.project_runner import ProjectRunner
from evaluator.sandbox import Sandbox
from evaluator.tree import Link

_INDEX = "index.json"


@dataclass(frozen=True)
class Inputs:
    """The project's folders whose source files went into a product. The top one is ""."""

    folders: frozenset[str] = frozenset()
    trees: frozenset[str] = frozenset()
    """Folders, with all that is below them."""

    def cover(self, path: str) -> bool:
        return dirname(path) in self.folders or any(_is_in(path, tree) for tree in self.trees)


@dataclass(frozen=True)
class _Index:
    products: Mapping[str, Inputs]
    linked: frozenset[str]
    """What symbolic links lead to. A compiler knows those files by other names."""


_CODEC = TypeAdapter(_Index)


@dataclass(frozen=True)
class Prebuilt:
    folder: Path
    changed: frozenset[str]
    """The paths that the solution added, edited or deleted."""


class IncrementalRunner(ProjectRunner):
    suffix: str
    """Of the language's source files. No compiler says surely what depends on any other file."""
    prebuilt: Prebuilt | None = None

    @abstractmethod
    def build_products(self, sandbox: Sandbox, folder: Path) -> Mapping[str, Inputs]:
        """Compiles all of the untouched project and its tests, and runs none. It leaves the
        products in `folder`, and gives each by a name."""

    def prebuild(self, sandbox: Sandbox, folder: Path) -> None:
        links = ((path, to) for path in self.files if isinstance(to := self.files[path], Link))
        linked = (
            normpath(join("/", dirname(path), to.decode(errors="replace"))) for path, to in links
        )
        index = _Index(self.build_products(sandbox, folder), frozenset(p[1:] for p in linked))
        # The project's build scripts could write there, so the host doesn't touch the folder.
        sandbox.write({(draft := sandbox.output_path(_INDEX)): _CODEC.dump_json(index)})
        sandbox.run("cp", draft, folder / _INDEX)

    def reusing(self, prebuilt: Prebuilt) -> Self:
        """The runner for one solution."""
        runner = copy.copy(self)
        runner.prebuilt = prebuilt
        return runner

    def reusable(self, sandbox: Sandbox) -> dict[str, Path]:
        """The products that none of the changed files went into, and where each is."""
        if not self.prebuilt:
            return {}
        folder, changed = self.prebuilt.folder, self.prebuilt.changed
        sandbox.run("cp", folder / _INDEX, path := sandbox.output_path(_INDEX))
        with suppress(ValidationError):
            index = _CODEC.validate_json(sandbox.text(path))
            aliased = Inputs(trees=index.linked)
            if all(each.endswith(self.suffix) and not aliased.cover(each) for each in changed):
                return {
                    name: folder / name
                    for name, inputs in index.products.items()
                    if not any(map(inputs.cover, changed))
                }
        return {}


def _is_in(path: str, tree: str) -> bool:
    return not tree or f"{path}/".startswith(f"{tree}/")
