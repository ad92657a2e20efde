"""JavaScript and TypeScript projects."""

import glob
import re
from datetime import datetime

from evaluator.languages.javascript import manifests, packages
from evaluator.languages.javascript.project_runner import DECLARES_TESTS
from evaluator.languages.javascript.scripts import NO_FRAMEWORK, find_steps
from evaluator.runners.project import FileRole, Pins, Project
from evaluator.runners.versions import versions_in_use
from evaluator.toolchains import BuildEnvironment

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", *_TYPESCRIPT)
_TEST_FOLDERS = ("*/test/*", "*/tests/*", "*/__tests__/*", "spec/*")
_TEST_NAMES = ("*[._-]test", "*[._-]spec", "*.test-d", "*/test", "*/tests", "test-*")
# Other tools' settings lie at the top of a package. Elsewhere such a name is source, or a test's.
_TOOLS = (
    "ava",
    "babel",
    "eslint",
    "jest",
    "playwright",
    "postcss",
    "prettier",
    "rollup",
    "tsup",
    "vite",
    "vitest",
    "webpack",
)
_CONFIG = re.compile(r"\.config\.[cm]?[jt]s$")
_CONFIGS = tuple(f"*/{tool}.*config.*[jt]s" for tool in _TOOLS)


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
        "*/tap-snapshots/*",
        "*/setupTests.*",
        "*/jest.setup.*",
        "*/vitest.setup.*",
    )
    build_patterns = (
        *("*/package.json", "package-lock.json", "npm-shrinkwrap.json", "yarn.lock", "pnpm-*.yaml"),
        *(*_CONFIGS, "*/[jt]sconfig*.json", "*/.*rc", "*/.*rc.*"),
        *("*/vitest.workspace.*", "*/vitest.projects.*", "*/jest.config.json"),
        *("bun.lock", "bun.lockb", "*/bunfig.toml", "*/.borp.y*ml"),
    )
    other_patterns = (*Project.other_patterns, "*/dist/*", "build/*", "*.min.js", "*/playground/*")

    def role(self, path: str) -> FileRole:
        folder, _, name = path.rpartition("/")
        if _CONFIG.search(name) and f"{folder}/package.json".lstrip("/") in self.files:
            return FileRole.BUILD
        return super().role(path)

    @property
    def new_files(self) -> tuple[str, ...]:
        configs = (p for p in self.files if _CONFIG.search(p) and self.role(p) is FileRole.BUILD)
        return (*super().new_files, *(f"!{glob.escape(path)}" for path in configs))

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
        return [path for path in super().test_files if DECLARES_TESTS.search(self.text(path))]

    @property
    def unknown_runner(self) -> str:
        texts = {path: self.text(path) for path in self.build_files}
        tests = [self.text(path) for path in self.test_files]
        return "" if find_steps(manifests.members(texts), tests) else NO_FRAMEWORK

    def pin(self, environment: BuildEnvironment, date: datetime) -> Pins:
        texts = {path: self.text(path) for path in self.build_files}
        pins = packages.resolve(environment, texts, date)
        in_use = versions_in_use(self, "node", (".nvmrc", ".node-version"), r"\d\d")
        asked = self.settings.runtime
        options = {"node": asked} if asked else packages.choose_node(environment, in_use)
        return Pins({path: text.encode() for path, text in pins.items()}, options)
