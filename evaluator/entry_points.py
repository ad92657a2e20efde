"""Loads what other installed packages add through entry points."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from evaluator.errors import SetupError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint, EntryPoints

T = TypeVar("T")

LANGUAGES = "evaluator.languages"
EDIT_FORMATS = "evaluator.edit_formats"
SOLVERS = "evaluator.solvers"
SUITE_LAYOUTS = "evaluator.suite_layouts"


class Registry(Mapping[str, T]):
    """Filled on first use, not on import: a plugin imports the module that holds the registry."""

    def __init__(self, fill: Callable[[], Mapping[str, T]]) -> None:
        self._filled = cache(fill)

    def __getitem__(self, name: str) -> T:
        return self._filled()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._filled())

    def __len__(self) -> int:
        return len(self._filled())


def declared(group: str) -> list["EntryPoint"]:
    """The group's entry points, by name. None of their code is imported."""
    found = _installed().select(group=group)
    return sorted(found, key=lambda entry: (entry.name, package_of(entry)))


@cache
def _installed() -> "EntryPoints":
    # Slow to import, and most programs that import `evaluator.edits` never get here.
    from importlib.metadata import EntryPoints, entry_points

    found = entry_points()
    return EntryPoints(each for group in found.groups for each in found.select(group=group))


def load(group: str, kind: type[T], built_in: Collection[str] = ()) -> Mapping[str, T]:
    """Each entry point's object, which must be a `kind`, under the entry point's name."""
    owners = dict.fromkeys(built_in, "evaluator itself")
    found: dict[str, T] = {}
    for entry in declared(group):
        if entry.name in owners:
            raise unusable(entry, f"takes a name that {owners[entry.name]} uses")
        try:
            value = entry.load()
        except (Exception, SystemExit) as error:
            cause = " ".join(f"{type(error).__name__}: {error}".split()).rstrip(".")
            raise unusable(entry, f"failed to load: {cause}") from error
        if not isinstance(value, kind):
            raise unusable(entry, f"is of type {type(value).__name__}, not {kind.__name__}")
        found[entry.name], owners[entry.name] = value, package_of(entry)
    return found


def unusable(entry: "EntryPoint", problem: str) -> SetupError:
    return SetupError(
        f"The plugin {entry.name!r} ({entry.group}) of {package_of(entry)} {problem}. "
        "Fix or uninstall that package."
    )


def package_of(entry: "EntryPoint") -> str:
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module
