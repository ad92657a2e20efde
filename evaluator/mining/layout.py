"""Which of a project's files are its source and its tests: by its stack, and by `suite.toml`."""

import glob
import re
from collections import Counter
from functools import cached_property
from pathlib import Path, PurePosixPath
from posixpath import dirname, splitext
from typing import ClassVar

from evaluator.errors import InputError
from evaluator.exercise import matches_patterns
from evaluator.languages import LANGUAGES, detect_project, grammar_of, project_kinds
from evaluator.languages.registry import COMMAND
from evaluator.runners.project import FileRole, Project, matches
from evaluator.suites.settings import FILE, SuiteSettings
from evaluator.tree import Link, Tree, as_text

_OF_A_TOOL = re.compile(
    rb"jest|vitest|mocha|playwright|cypress|karma|babel|setuptools|defineConfig"
)
_TEMPLATE = re.compile(r"\.(html?|jinja2?|j2|te?mpl|tpl|gohtml|ejs|hbs|mustache|erb|twig|sql)")
_DATA = re.compile(
    rf"{_TEMPLATE.pattern}|\.(json|ya?ml|toml|xml|csv|tsv|txt|ini|properties|po|graphql|proto"
    r"|s?css|vue|svelte|pyi|pyx|pxd|[ch]|cc|[ch]pp|lark|pest|g4)"
)
_DATA_FOLDER = re.compile(r"templates|views|resources|migrations|sql|queries|locales?|data")
_NO_DATA = re.compile(
    r"(?<![a-z])(test|spec|fixture|golden|snapshot|mock|example|sample|expected|doc|readme|license"
    r"|change)(s|log)?(?![a-z])",
    re.IGNORECASE,
)
_MOST_DATA_BYTES = 100_000
_TEST_COMMAND = """[test]
language = "ruby"
packages = ["ruby"]  # from conda-forge
command = "a command that runs the tests, and writes JUnit XML"
report = "report.xml\""""


def read_project(files: Tree, settings: SuiteSettings, file: Path = Path(FILE)) -> Project:
    """Its type reads the project at another commit in the same way."""
    kind, named = _kind(files, settings, file), settings.test.language if settings.test else ""
    fields = {"kind": kind, "settings": settings.project.value(), "named": named}
    arranged: type[Project] = type(kind.__name__, (_Arranged, kind), fields)
    project = arranged(files)
    if not settings.test and (why := project.unknown_runner):
        raise InputError(f"{why} {command_advice(file)}")
    return project


def require_source_and_tests(project: Project, file: Path) -> None:
    for key, files, example in (
        ("tests", project.test_files, "t"),
        ("source", project.source, "lib"),
    ):
        if not files:
            raise InputError(
                f"The project has no {key} that `mine` can find. Commit some, or say where they "
                f'are in {file}:\n\n[project]\n{key} = ["{example}/*"]'
            )


def projects_below(files: Tree, but: str = "") -> list[str]:
    """The folders that hold a project of their own, of another runner than `but`."""
    markers = {name for kind in project_kinds() if kind.runner != but for name in kind.markers}
    paths = (PurePosixPath(path) for path in files if path.count("/") in (1, 2))
    folders = {str(path.parent) for path in paths if path.name in markers}
    return sorted(each for each in folders if not (_NO_DATA.search(each) or each[0] == "."))


def command_advice(file: Path) -> str:
    return f"For any other stack or test runner, add a command to {file}:\n\n{_TEST_COMMAND}"


def _kind(files: Tree, settings: SuiteSettings, file: Path) -> type[Project]:
    if settings.test:
        # TypeScript's projects are JavaScript's.
        language = LANGUAGES.get(settings.test.language)
        kin = [
            each for each in LANGUAGES.values() if language and each.toolchain == language.toolchain
        ]
        kinds = (kind for each in kin for kind in each.projects)
        marked = (kind for kind in kinds if not files.keys().isdisjoint(kind.markers))
        return next(marked, None) or type("Any", (_AnyProject,), {"source_patterns": _code(files)})
    try:
        return type(detect_project(files))
    except InputError:
        markers = ", ".join(kind.markers[0] for kind in project_kinds())
        below = projects_below(files)
        where = f"Name the folder of one project, such as {below[0]}. " if below else ""
        raise InputError(
            f"The project's top folder has none of {markers}. {where}{command_advice(file)}"
        ) from None


def _code(files: Tree) -> tuple[str, ...]:
    """A pattern of the commonest kind of file that is no test, document or setting."""
    suffixes = (splitext(path)[1] for path in files if not _NO_DATA.search(path))
    counts = Counter(s for s in suffixes if not re.fullmatch(r"|\.(md|rst|json|ya?ml|txt|t)", s))
    return tuple(f"*{suffix}" for suffix, _ in counts.most_common(1))


class _AnyProject(Project):
    """Of a stack that only its `[test]` command knows."""

    language = ""
    runner = COMMAND
    markers = ()
    test_file_patterns = (
        *("*/test/*", "*/tests/*", "*/spec/*", "t/*", "*.Tests/*"),
        *("*[._]test.*", "*[._]spec.*", "*/test_*", "*Test.*", "*Tests.*"),
    )
    build_patterns = (
        *("*/Makefile*", "*/Gemfile*", "*/Rakefile", "*/cpanfile", "*.gemspec", "*.lock"),
        *("*/CMakeLists.txt", "*/composer.json", "*.csproj", "*/mix.exs", "*.cabal"),
    )


class _Arranged(Project):
    kind: ClassVar[type[Project]]
    named: ClassVar[str]
    """The language of the suite's `[test]`."""

    def __init__(self, files: Tree) -> None:
        super().__init__(files)
        self._plain = self.kind(files)
        self._roles: dict[str, FileRole] = {}

    @cached_property
    def language(self) -> str:
        return self.named or self._plain.language

    def role(self, path: str) -> FileRole:
        if path not in self._roles:
            role = self._role(path)
            is_link = isinstance(self.files.get(path), Link)
            self._roles[path] = FileRole.OTHER if is_link and role is FileRole.SOURCE else role
        return self._roles[path]

    @property
    def test_files(self) -> list[str]:
        named = (path for path in self.tests if matches_patterns(path, self.settings.tests))
        return super().test_files or sorted(named)

    @cached_property
    def new_files(self) -> tuple[str, ...]:
        plain = self._plain.new_files
        tests = tuple(f"!{each}" for each in self.settings.tests if not each.startswith("!"))
        if not self.settings.source:
            data = {self._data_pattern(p) for p in self.source if p not in self._plain.source}
            patterns = tuple(sorted(filter(None, data)))
            return (*plain, *patterns, *self._fixed_among(patterns), *tests)
        others = {f"!{p}" for each in self.other_patterns for p in (each, each.removeprefix("*/"))}
        barred = (each for each in plain if each.startswith("!") and each not in others)
        return (*self.settings.source, *barred, *tests)

    def _role(self, path: str) -> FileRole:
        if matches_patterns(path, self.settings.tests):
            return FileRole.TEST
        role = self._plain.role(path)
        if role is FileRole.BUILD and grammar_of(path):
            # A task starts with its commit's build files, which must hold none of the answer.
            if matches(path, self.test_file_patterns):
                return FileRole.TEST
            return FileRole.SOURCE if path in self._imported else role
        if role in (FileRole.BUILD, FileRole.TEST):
            return role
        if self.settings.source:
            is_source = matches_patterns(path, self.settings.source) and self._is_text(path)
            return FileRole.SOURCE if is_source else FileRole.OTHER
        if role is FileRole.OTHER and self._is_data(path) and self._is_text(path):
            return FileRole.TEST if self._only_tests_name(path) else FileRole.SOURCE
        return role

    def _fixed_among(self, patterns: tuple[str, ...]) -> list[str]:
        """Bars the files that fit these and are no source. Tests may take answers from them."""
        with_source = {str(each) for path in self.source for each in PurePosixPath(path).parents}
        fixed = (path for path in self.support if matches_patterns(path, patterns))
        return sorted(
            {
                f"!{glob.escape(p)}"
                if dirname(p) in with_source
                else f"!{glob.escape(dirname(p))}/*"
                for p in fixed
            }
        )

    def _only_tests_name(self, path: str) -> bool:
        """Or its folder. A framework may find a template that no code names."""
        file = PurePosixPath(path)
        names = [file.name, *([] if dirname(path) in self._code_folders else [file.parent.name])]

        def named_in(code: Tree) -> bool:
            return any(name.encode() in data for name in names for data in code.values())

        is_template = _TEMPLATE.fullmatch(file.suffix)
        return not is_template and named_in(self._plain.tests) and not named_in(self._plain.source)

    def _is_data(self, path: str) -> bool:
        small = len(self.files.get(path, b"")) <= _MOST_DATA_BYTES
        return small and bool(self._data_pattern(path)) and not matches(path, self.other_patterns)

    def _is_text(self, path: str) -> bool:
        return as_text(self.files.get(path, b"")) is not None

    def _data_pattern(self, path: str) -> str:
        """Of a template, a query or other data beside the code. It takes in the files like it, so
        that it tells an agent nothing of the place."""
        suffix = splitext(path)[1]
        if not _DATA.fullmatch(suffix) or _NO_DATA.search(path):
            return ""
        for folder in map(str, reversed(PurePosixPath(path).parents[:-1])):
            if folder in self._code_folders or _DATA_FOLDER.fullmatch(folder.rpartition("/")[2]):
                return f"{glob.escape(folder)}/*{suffix}"
        at_the_top = "/" not in path and "" in self._code_folders and _TEMPLATE.fullmatch(suffix)
        return glob.escape(path) if at_the_top else ""

    @cached_property
    def _code_folders(self) -> frozenset[str]:
        return frozenset(map(dirname, self._plain.source))

    @cached_property
    def _imported(self) -> frozenset[str]:
        """Build files by name that the project's code imports, such as `db.config.js`."""
        found = set()
        for path, data in self._plain.build_files.items():
            if grammar_of(path) and not _OF_A_TOOL.search(data):
                stem = re.escape(PurePosixPath(path).stem.encode())
                use = re.compile(rb"/%s(\.\w+)?[\"']" % stem)
                code = (
                    data
                    for other, data in self.files.items()
                    if other in self._plain.source or matches(other, self.test_file_patterns)
                )
                if "." in PurePosixPath(path).stem and any(map(use.search, code)):
                    found.add(path)
        return frozenset(found)
