"""What `doctor` reports and `setup` installs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from shutil import which

from evaluator.errors import InputError, SetupError
from evaluator.grading.executor import TestExecutor
from evaluator.languages import LANGUAGES
from evaluator.sandbox import WEAKER_UNDER_LANDLOCK, NoSandboxError, SandboxChoice
from evaluator.suites import load_suite
from evaluator.toolchains import Progress, ToolchainResolver
from evaluator.toolchains.resolver import NotInstalledError


@dataclass(frozen=True)
class Requirement:
    name: str
    ready: bool
    detail: str
    remedy: str = ""


def inspect() -> list[Requirement]:
    """Installs nothing."""
    git = which("git")
    found = Requirement("git", bool(git), git or "not on the PATH", "" if git else "install git")
    return [found, *_sandbox_and_languages(ToolchainResolver(install=False))]


def _sandbox(resolver: ToolchainResolver) -> Requirement:
    try:
        backend = resolver.backend()
        weaker = f": {WEAKER_UNDER_LANDLOCK}" if backend.name == SandboxChoice.LANDLOCK else ""
        return Requirement("sandbox", True, backend.description + weaker)
    except NoSandboxError as error:
        return Requirement("sandbox", False, error.problem, error.remedy)
    except SetupError as error:
        return Requirement("sandbox", False, str(error))


def _sandbox_and_languages(resolver: ToolchainResolver) -> Iterator[Requirement]:
    sandbox = _sandbox(resolver)
    yield sandbox
    if not sandbox.ready:
        resolver = ToolchainResolver(SandboxChoice.NONE, install=False)
    for name, language in LANGUAGES.items():
        tool, note = language.toolchain, f"; {language.note()}" if language.note else ""
        try:
            found = resolver.toolchain(tool)
            origin = "pinned, in the cache" if found.pinned else f"the host's, in {found.prefix}"
            yield Requirement(name, True, f"{tool.name} {found.version} ({origin}){note}")
        except NotInstalledError:
            remedy = f"evaluator setup {name} (installs {', '.join(tool.packages)})"
            yield Requirement(name, False, f"no adequate {tool.name} on the host{note}", remedy)
        except SetupError as error:
            yield Requirement(name, False, str(error))


def set_up(languages: Sequence[str], progress: Progress) -> None:
    """Gets the toolchains, and with the starter suite their test frameworks and warm caches."""
    if unknown := [name for name in languages if name not in LANGUAGES]:
        known = ", ".join(LANGUAGES)
        raise InputError(f"Unknown language {unknown[0]!r}; choose from {known}.", "languages")
    chosen = frozenset(languages or LANGUAGES)
    executor = TestExecutor(ToolchainResolver(progress=progress))
    executor.versions(chosen)
    for exercise in load_suite("starter").exercises:
        if exercise.language in chosen:
            executor.prepare(exercise, fetch=True)
