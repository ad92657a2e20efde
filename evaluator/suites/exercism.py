"""The Exercism layout: a tree of tracks as in Polyglot, one track, or one exercise."""

import glob
import json
import posixpath
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import ClassVar

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.languages import LANGUAGES, Language
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.settings import FILE, OwnCommand, SuiteSettings
from evaluator.text import decode, decode_prose, source_code

_CONFIG = ".meta/config.json"
_INSTRUCTIONS = (".docs/introduction.md", ".docs/instructions.md", ".docs/instructions.append.md")
_REFERENCE_TREE = ".meta/src/reference/"
_REFERENCE_BY_PATH = ".meta/reference/"
_IMPORT_FROM_ABOVE = re.compile(r"""(\bfrom ['"]|\brequire\(['"])\.\./(?!\.)""")


def _load(suite: SuiteFolder, settings: SuiteSettings) -> list[Exercise]:
    exercises = []
    for folder in _exercise_folders(suite):
        # Approaches and articles spell out solutions.
        files = suite.files(folder, skip=(".approaches", ".articles", FILE))
        # A deleted exercise may leave a folder of nothing but build leftovers.
        if files:
            exercises.append(_ExerciseFolder(folder, files, settings.test).exercise())
    return exercises


LAYOUT = SuiteLayout(
    shape="[LANGUAGE/]exercises/practice/NAME/.meta/config.json, or one exercise's folder",
    load=_load,
)


def _exercise_folders(suite: SuiteFolder) -> list[Path]:
    root = suite.root
    if _is_exercise(root):
        return [root]
    children = suite.subfolders(root)
    return (
        suite.subfolders(root / "exercises/practice")
        or [path for track in children for path in suite.subfolders(track / "exercises/practice")]
        or [path for path in children if _is_exercise(path)]
        or suite.subfolders(root / "practice")
    )


def _is_exercise(folder: Path) -> bool:
    return (folder / _CONFIG).exists() or (folder / ".docs/instructions.md").exists()


@dataclass(frozen=True)
class _OtherLanguage:
    """One that only suite.toml knows: the lists in config.json alone give files their roles."""

    name: str
    suffixes: tuple[str, ...]
    runner = "command"
    flat_runner = None
    new_files = ()
    suffix_aliases: ClassVar[Mapping[str, str]] = {}

    def is_test(self, path: str) -> bool:
        return False

    def is_build_file(self, path: str) -> bool:
        return False


@dataclass(frozen=True)
class _ExerciseFolder:
    path: Path
    files: Mapping[str, bytes]
    own: OwnCommand | None

    def exercise(self) -> Exercise:
        listed = self._listed()
        language = self._language(listed["solution"], listed["test"])
        visible = {
            path: source_code(data, str(self.path / path)) if _is_code(path, language) else data
            for path, data in self.files.items()
            if not path.startswith((".meta/", ".docs/")) and path not in listed["example"]
        }
        # The lists alone would leak answers: Go's cases_test.go is often an `editor` file.
        tests = {
            p: data for p, data in visible.items() if p in listed["test"] or language.is_test(p)
        }
        stub = {
            path: self._text(path)
            for path in listed["solution"]
            if path in visible and path not in tests and not language.is_build_file(path)
        }
        if not stub:
            raise self._fault(_CONFIG, "lists no editable file. Put the stub in files.solution")
        if not tests:
            raise self._fault(_CONFIG, "lists no tests. Put them in files.test")
        support = {p: data for p, data in visible.items() if p not in tests and p not in stub}
        solved = self._reference_files(listed["example"], list(stub))
        # A stub with no counterpart stays, as the .cpp does beside a header-only reference.
        reference = stub | {p: text for p, text in solved.items() if p not in visible or p in stub}
        own = self.own if self.own and self.own.language == language.name else None
        options = own.options if own else {}
        runner = "command" if own else language.runner
        if not own and language.runner == language.flat_runner:
            runner = language.framework_runner(b"\n".join(tests.values())) or runner
        if listed["test"] and (own or runner == language.flat_runner):
            options["script"] = listed["test"][0]
        exercise = Exercise(
            id=f"{language.name}/{self.path.name}",
            runner=runner,
            instructions=self._instructions(),
            stub=stub,
            tests=tests,
            support=support,
            reference=reference if solved.keys() - support.keys() else None,
            reference_support={
                path: text.encode()
                for path, text in solved.items()
                if path in support and text.encode() != support[path]
            },
            new_files=language.new_files,
            suffix_aliases=language.suffix_aliases,
            options=options,
            # The marker alone must not waive real tests, and any test holds a bracket.
            compile_only=".meta/.skip_tests" in self.files
            and not any(b"(" in data for data in tests.values()),
        )
        return self._with_added_files(exercise)

    def _with_added_files(self, exercise: Exercise) -> Exercise:
        """A solver may add what the reference adds, or the task could not be solved its way."""
        for path in exercise.reference or ():
            if _REFERENCE_BY_PATH + path in self.files and not exercise.may_write(path):
                exercise = replace(exercise, new_files=(*exercise.new_files, glob.escape(path)))
                if not exercise.may_write(path):
                    raise self._fault(
                        _REFERENCE_BY_PATH + path,
                        "is a file that no solver may add. Put a stub for it in files.solution",
                    )
        return exercise

    def _listed(self) -> dict[str, list[str]]:
        """The lists under `files` in config.json. Each of their files exists."""
        if _CONFIG not in self.files:
            raise self._fault(_CONFIG, "is missing. Add it, or move the folder out of the suite")
        try:
            lists = _files_of(self._text(_CONFIG))
        except json.JSONDecodeError as error:
            raise self._fault(_CONFIG, f"is not valid JSON: {error}") from error
        if not isinstance(lists, dict):
            raise self._fault(_CONFIG, 'needs "files", with the lists "solution" and "test"')
        listed = {}
        for key in ("solution", "test", "example", "exemplar"):
            paths = lists.get(key, [])
            if not isinstance(paths, list) or not all(isinstance(path, str) for path in paths):
                raise self._fault(_CONFIG, f"needs a list of paths for files.{key}")
            listed[key] = [posixpath.normpath(path.replace("\\", "/")) for path in paths]
            for path in listed[key]:
                if path not in self.files:
                    raise self._fault(_CONFIG, f"lists {path!r}, which is not in the exercise")
        # A concept exercise has an exemplar where the others have an example.
        return listed | {"example": listed["example"] or listed["exemplar"]}

    def _language(self, solution: list[str], tests: list[str]) -> Language | _OtherLanguage:
        """Told by the stub, since a track's folder may have any name."""
        for language in LANGUAGES.values():
            code = [path for path in solution if not language.is_build_file(path)]
            if code and all(path.endswith(tuple(language.suffixes)) for path in code):
                return language
        track = self.path.parent.parent.parent.name
        if track in LANGUAGES:
            return LANGUAGES[track]
        if self.own:
            suffixes = tuple(filter(None, (PurePosixPath(path).suffix for path in solution)))
            return LANGUAGES.get(self.own.language) or _OtherLanguage(self.own.language, suffixes)
        # A project's editable files may include its settings and documents.
        present = [
            each for each in LANGUAGES.values() if any(p.endswith(each.suffixes) for p in solution)
        ]
        # C's headers look like those of C++, but its tests don't.
        if len(present) == 1 and (not tests or any(p.endswith(present[0].suffixes) for p in tests)):
            return present[0]
        raise self._fault(
            _CONFIG,
            f"lists no editable file in a known language ({', '.join(LANGUAGES)}): "
            f"files.solution is {solution}. For another language, give its command under [test] "
            f"in {FILE}",
        )

    def _instructions(self) -> str:
        parts = [
            decode_prose(self.files[path], str(self.path / path)).strip()
            for path in _INSTRUCTIONS
            if path in self.files
        ]
        if not any(parts):
            raise self._fault(".docs/instructions.md", "is missing or empty. Describe the task")
        return "\n\n".join(filter(None, parts)) + "\n"

    def _reference_files(self, examples: list[str], stub: list[str]) -> dict[str, str]:
        """The reference's files, each under the path that it takes in the exercise."""
        # Java's lists leave out some of this tree.
        places = {
            "src/main/" + path.removeprefix(_REFERENCE_TREE): path
            for path in self.files
            if path.startswith(_REFERENCE_TREE)
        }
        for path in self.files:
            if path.startswith(_REFERENCE_BY_PATH):
                places[path.removeprefix(_REFERENCE_BY_PATH)] = path
            file = PurePosixPath(path)
            if str(file.parent) == ".meta" and file.stem.endswith("-example"):
                usual = file.stem.removesuffix("-example") + file.suffix
                if usual in self.files:
                    places[usual] = path
        for example in examples:
            if example not in places.values():
                places[self._place(example, [path for path in stub if path not in places])] = (
                    example
                )
        return {place: self._moved(path, place) for place, path in places.items()}

    def _moved(self, path: str, place: str) -> str:
        """An example that imports its exercise's files from within `.meta` will lie beside them."""
        text = self._text(path)
        moves_up = posixpath.dirname(path) == ".meta" and "/" not in place
        return _IMPORT_FROM_ABOVE.sub(r"\1./", text) if moves_up else text

    def _place(self, example: str, free: list[str]) -> str:
        """The stub that an example solves: the one of its name, else the first of its suffix."""
        file = PurePosixPath(example)
        matches = [path for path in free if PurePosixPath(path).name == file.name]
        matches += [path for path in free if PurePosixPath(path).suffix == file.suffix]
        if not matches:
            raise self._fault(_CONFIG, f"lists {example!r}, but no stub is left for it to replace")
        return matches[0]

    def _text(self, path: str) -> str:
        return decode(self.files[path], str(self.path / path))

    def _fault(self, path: str, problem: str) -> InputError:
        return InputError(f"{self.path / path} {problem}.", "suite")


def _files_of(config: str) -> object:
    """A slip below `files` does no harm, and the TypeScript track has several."""
    try:
        whole = json.loads(config)
    except json.JSONDecodeError as error:
        if key := re.search(r'"files"\s*:\s*', config[: error.pos]):
            files, end = json.JSONDecoder().raw_decode(config, key.end())
            if end < error.pos:
                return files
        raise
    return whole.get("files") if isinstance(whole, dict) else None


def _is_code(path: str, language: Language | _OtherLanguage) -> bool:
    return path.endswith(tuple(language.suffixes)) or language.is_build_file(path)
