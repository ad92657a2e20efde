"""Which of a workspace's test programs to build and run, when only some test files are chosen."""

import re
from collections.abc import Mapping, Sequence

from evaluator.languages.rust import unit_tests
from evaluator.languages.rust.dependencies import manifests
from evaluator.languages.rust.workspace import Program

INTEGRATION_TEST = re.compile(r"(?:(?!.*\bsrc/).*/)?tests/([^/]+?)(?:/main)?\.rs")
_IN_SOURCES = re.compile(r"(.*/)?src/(?!bin/).*\.rs")


def targets(chosen: Sequence[str], files: Mapping[str, bytes]) -> list[str]:
    """Cargo's flags, or none for all that `cargo test` builds. They name no package, since that
    would change the features of the crates that it uses, and have those built again."""
    flags = [_flags(path, files) for path in chosen]
    return sorted({flag for each in flags for flag in each}) if all(flags) else []


def holding(chosen: Sequence[str], programs: list[Program]) -> list[Program]:
    """All of them, unless each chosen file is known to be in one."""
    wanted = {path.removeprefix(unit_tests.FOLDER) for path in chosen}
    found = [program for program in programs if wanted & program.sources]
    return found if found and wanted <= {p for each in found for p in each.sources} else programs


def _flags(path: str, files: Mapping[str, bytes]) -> list[str]:
    if named := INTEGRATION_TEST.fullmatch(path):
        renamed = re.search(rb"autotests|\[\[test\]\]", b"".join(manifests(files).values()))
        return [f"--test={named[1]}"] if b"#[" in files.get(path, b"") and not renamed else []
    if not (found := _IN_SOURCES.fullmatch(path.removeprefix(unit_tests.FOLDER))):
        return []
    package = found[1] or ""
    manifest = files.get(f"{package}Cargo.toml")
    if manifest is None or f"{package}src/lib.rs" not in files:
        return []
    has_program = f"{package}src/main.rs" in files or b"[[bin]]" in manifest
    return ["--lib", "--bins"] if has_program else ["--lib"]
