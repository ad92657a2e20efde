"""JavaScript and TypeScript projects."""

import re
from datetime import datetime

from evaluator.languages.javascript import packages
from evaluator.runners.project import Pins, Project
from evaluator.toolchains import BuildEnvironment

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", *_TYPESCRIPT)
_TEST_FOLDERS = ("*/test/*", "*/tests/*", "*/__tests__/*", "spec/*")
_TEST_NAMES = ("*[._-]test", "*[._-]spec", "*.test-d", "*/test", "*/tests", "test-*")
_DECLARES_TESTS = re.compile(r"(?<![\w.])(?:describe|it|test|suite)(?:\.\w+)*\s*[(`]")


class NodeProject(Project):
    runner = "node-project"
    markers = ("package.json",)
    source_patterns = tuple(f"*{suffix}" for suffix in _SUFFIXES)
    test_file_patterns = tuple(
        f"{name}.{suffix}"
        for name in (*_TEST_NAMES, *_TEST_FOLDERS)
        for suffix in ("[jt]s", "[cm][jt]s", "[jt]sx")
    )
    test_patterns = (
        *_TEST_FOLDERS,
        "*/__*__/*",
        "*.snap",
        "*/setupTests.*",
        "*/jest.setup.*",
        "*/vitest.setup.*",
    )
    build_patterns = (
        *("*/package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-*.yaml"),
        *("*.config.*js", "*.config.*ts", "*/[jt]sconfig*.json", "*/.*rc", "*/.*rc.*"),
        *("*/vitest.workspace.*", "*/vitest.projects.*", "*/jest.config.json"),
    )
    other_patterns = (*Project.other_patterns, "*/dist/*", "build/*", "*.min.js", "*/playground/*")

    @property
    def language(self) -> str:
        typed = sum(
            len(data)
            for path, data in self.source.items()
            if path.endswith(_TYPESCRIPT) and ".d." not in path
        )
        return "typescript" if 2 * typed > sum(map(len, self.source.values())) else "javascript"

    @property
    def test_files(self) -> list[str]:
        """Helpers have the same kind of name."""
        return [path for path in super().test_files if _DECLARES_TESTS.search(self.text(path))]

    def pin(self, environment: BuildEnvironment, date: datetime) -> Pins:
        pins = packages.resolve(
            environment, {path: self.text(path) for path in self.build_files}, date
        )
        return Pins({path: text.encode() for path, text in pins.items()})
