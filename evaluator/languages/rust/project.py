"""Cargo packages and workspaces."""

from datetime import datetime
from functools import cached_property

from evaluator.languages.rust import unit_tests
from evaluator.languages.rust.dependencies import lock_file, use_rust
from evaluator.runners.project import FileRole, Pins, Project, ProjectFiles, matches
from evaluator.toolchains import BuildEnvironment


class CargoProject(Project):
    language = "rust"
    runner = "cargo-project"
    markers = ("Cargo.toml",)
    source_patterns = ("*.rs",)
    test_file_patterns = ("*/tests/*.rs", "*/tests.rs", "*/src/test.rs", "*_tests.rs", "*_test.rs")
    test_patterns = ("*/tests/*", "*/testdata/*", "*.snap")
    build_patterns = ("*/Cargo.toml", "*/Cargo.lock", "*/build.rs", "*/.cargo/*", "rust-toolchain*")

    def pin(self, environment: BuildEnvironment, date: datetime) -> Pins:
        """Cargo can't resolve as of a date. It takes the newest crates that rustc can build."""
        env = use_rust(environment, self.files, self.settings.runtime)
        return Pins({"Cargo.lock": lock_file(environment, self.files, env)})

    def role(self, path: str) -> FileRole:
        is_module = matches(path, ("*/src/build.rs", "*/src/*/build.rs"))
        return FileRole.SOURCE if is_module and "/tests/" not in f"/{path}" else super().role(path)

    @cached_property
    def source(self) -> ProjectFiles:
        return {path: code for path, (code, _) in self._split.items()}

    @cached_property
    def tests(self) -> ProjectFiles:
        inside = {unit_tests.FOLDER + path: t for path, (_, t) in self._split.items() if t}
        return {**self._having(FileRole.TEST), **inside}

    @property
    def test_files(self) -> list[str]:
        inside = (path for path in self.tests if path.startswith(unit_tests.FOLDER))
        return sorted({*super().test_files, *inside})

    @cached_property
    def _split(self) -> dict[str, tuple[bytes, bytes]]:
        found = {}
        for path, data in self._having(FileRole.SOURCE).items():
            code, tests = unit_tests.split(data.decode(errors="replace"))
            found[path] = (code.encode(), tests.encode()) if tests else (data, b"")
        return found
