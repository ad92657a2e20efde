"""The flat layout: `prompts/`, `tests/` and `ref/`, with one file a task in each."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.languages import LANGUAGES, repair
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.layout import SuiteLayout
from evaluator.suites.pairing import bare, pair, partner_stem, stem
from evaluator.suites.settings import FILE, SuiteSettings
from evaluator.text import decode_prose, source_code

_HELPER_NAMES = (
    "helper",
    "common",
    "util",
    "lib",
    "harness",
    "support",
    "fixture",
    "bootstrap",
    "shared",
)
_DATA = re.compile(
    r"\.(jsonl?|[ct]sv|txt|md|xml|html?|ya?ml|toml|ini|log|dat|bin|in|out|expected|png|jpe?g|gz|zip)"
)


def _load(suite: SuiteFolder, settings: SuiteSettings) -> list[Exercise]:
    if not (suite.root / "prompts").is_dir():
        return []
    return _FlatFolder(suite, settings).exercises()


LAYOUT = SuiteLayout(shape="prompts/, tests/ and ref/ with one file a task in each", load=_load)


@dataclass(frozen=True)
class _Task:
    language: str
    prompt: Path
    test: Path
    reference: Path | None


class _FlatFolder:
    def __init__(self, suite: SuiteFolder, settings: SuiteSettings) -> None:
        self._root, self._settings = suite.root, settings
        self._files = {
            folder / path: data
            for folder in (suite.root / name for name in ("prompts", "tests", "ref"))
            if folder.is_dir()
            for path, data in suite.files(folder).items()
            if not any(part.startswith(".") for part in path.split("/"))
        }
        self._prompts, self._references = self._one_a_task("prompts"), self._one_a_task("ref")
        self._in_tests = [path for path in self._files if path.is_relative_to(self._root / "tests")]

    def exercises(self) -> list[Exercise]:
        tests = {
            language: pair(self._prompts, self._likely_tests(files))
            for language, files in self._by_language(self._in_tests).items()
        }
        paired = {test for pairs in tests.values() for test in pairs.values()}
        shared = [path for path in self._in_tests if path not in paired]
        self._require_tests(tests)
        self._require_prompts(tests, shared)
        references = self._paired_references(tests)
        return [
            self._exercise(
                _Task(language, prompt, test, references.get((language, prompt))), shared
            )
            for language, pairs in tests.items()
            for prompt, test in pairs.items()
        ]

    def _one_a_task(self, name: str) -> list[Path]:
        folder = self._root / name
        paths = [path for path in self._files if path.is_relative_to(folder)]
        for path in paths:
            if path.parent != folder:
                raise InputError(f"{path} is in a subfolder. Move it to {folder}, or out.", "suite")
        has_task = any(
            self._root / "tests" / f"readme{suffix}" in self._files for suffix in _languages()
        )
        return [path for path in paths if has_task or path.stem.lower() != "readme"]

    def _language(self, path: Path) -> str | None:
        return (
            self._settings.test.language
            if self._settings.test
            else _languages().get(path.suffix.lower())
        )

    def _by_language(self, paths: Sequence[Path]) -> dict[str, list[Path]]:
        groups = defaultdict(list)
        for path in paths:
            if path.parent.parent == self._root and (language := self._language(path)):
                groups[language].append(path)
        return groups

    def _likely_tests(self, files: Sequence[Path]) -> list[Path]:
        """A suite's own command may take data as its tests, if it has nothing else."""
        names = {bare(prompt) for prompt in self._prompts}
        files = [
            path for path in files if bare(path) in names or not _helper_name().fullmatch(path.stem)
        ]
        return [path for path in files if not _is_data(path)] or files

    def _require_tests(self, tests: Mapping[str, Mapping[Path, Path]]) -> None:
        pairs = {prompt: test for each in tests.values() for prompt, test in each.items()}
        for prompt in self._prompts:
            if prompt in pairs:
                continue
            others = [
                path for path in self._in_tests if not (self._language(path) or _is_data(path))
            ]
            if other := pair([prompt], others).get(prompt):
                raise InputError(
                    f"{other} is in none of {', '.join(sorted({*_languages().values()}))}. "
                    f"Give its command under [test] in {FILE}.",
                    "suite",
                )
            suffix = next((path.suffix for path in (*pairs.values(), *self._references)), ".*")
            raise self._missing(prompt, f"tests/{partner_stem(prompt, pairs)}{suffix}")

    def _require_prompts(
        self, tests: Mapping[str, Mapping[Path, Path]], unpaired: Sequence[Path]
    ) -> None:
        prompts = {test: prompt for each in tests.values() for prompt, test in each.items()}
        suffixes = {test.suffix for test in prompts}
        for path in unpaired:
            code = path.suffix in suffixes if self._settings.test else self._language(path)
            if code and path.parent.parent == self._root and not self._is_helper(path):
                raise self._missing(path, self._prompt_name(path, prompts))

    def _is_helper(self, path: Path) -> bool:
        """It is named like one, or another file of tests/ loads it."""
        name, module = re.escape(path.name), re.escape(path.stem)
        loads = re.compile(
            rf"""(?:["'/]|(?:source|\.) ){name}(?!\w)|\./{module}["']"""
            rf"|^\s*(?:import|from|mod|use) {module}(?![\w-])",
            re.MULTILINE,
        )
        texts = (self._source(p).decode(errors="replace") for p in self._in_tests if p != path)
        return bool(_helper_name().fullmatch(path.stem)) or any(map(loads.search, texts))

    def _paired_references(
        self, tests: Mapping[str, Mapping[Path, Path]]
    ) -> dict[tuple[str, Path], Path]:
        found = {
            (language, prompt): reference
            for language, files in self._by_language(self._references).items()
            for prompt, reference in pair(list(tests.get(language, ())), files).items()
        }
        prompts = {reference: prompt for (_, prompt), reference in found.items()}
        for path in self._references:
            if path in prompts:
                continue
            prompt = pair(self._prompts, [path])
            if not prompt:
                raise self._missing(path, self._prompt_name(path, prompts))
            test = next(pairs[p] for pairs in tests.values() for p in prompt if p in pairs)
            if self._language(path) != self._language(test):
                raise self._missing(path, f"tests/{test.stem}{path.suffix}")
            raise InputError(f"{path} is a second reference for {test}. Remove one.", "suite")
        return found

    def _exercise(self, task: _Task, shared: Sequence[Path]) -> Exercise:
        instructions = decode_prose(self._files[task.prompt], str(task.prompt))
        if not instructions.strip():
            raise InputError(f"{task.prompt} is empty. Describe the task.", "suite")
        own = self._settings.test
        options = {"script": self._inside(task.test)} | (own.options if own else {})
        if self._settings.edition and not own:
            options["edition"] = self._settings.edition
        suffix = self._references[0].suffix if own and self._references else task.test.suffix
        answer, reference = stem(task.prompt) + suffix.lower(), None
        if task.reference:
            answer = task.reference.name
            reference = {answer: decode_prose(self._files[task.reference], str(task.reference))}
        tests = {self._inside(path): self._source(path, task) for path in (task.test, *shared)}
        language = None if own else LANGUAGES[task.language]
        runner = str(language.flat_runner) if language else "command"
        if language and (framework := language.framework_runner(tests[options["script"]])):
            runner, script = framework, options["script"]
            options["script"] = language.test_path(script)
            tests = {options["script"] if p == script else p: data for p, data in tests.items()}
        exercise = Exercise(
            id=f"{task.language}/{stem(task.prompt)}",
            runner=runner,
            instructions=instructions,
            stub={answer: ""},
            tests=tests,
            reference=reference,
            options=options,
            verbatim=True,
            edit_format="whole",
        )
        # A reference is often a pasted reply, and gets the repairs that a reply would.
        return replace(exercise, reference=reference and repair(exercise, reference)[0])

    def _source(self, path: Path, task: _Task | None = None) -> bytes:
        data = self._files[path]
        code = path.suffix.lower() in _languages() or (task and path.suffix == task.test.suffix)
        if not code or _is_data(path):
            return data
        data = source_code(data, str(path))
        # A shell takes a carriage return for part of the command.
        return data.replace(b"\r\n", b"\n")

    def _inside(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix()

    def _prompt_name(self, path: Path, prompts: dict[Path, Path]) -> str:
        suffix = self._prompts[0].suffix if self._prompts else ".md"
        return f"prompts/{partner_stem(path, prompts)}{suffix}"

    def _missing(self, path: Path, partner: str) -> InputError:
        return InputError(
            f"{path} has no partner: {partner} is missing. Add it, or remove {path.name}.", "suite"
        )


@cache
def _languages() -> Mapping[str, str]:
    """Suffix -> the first language with it that has flat tasks."""
    flat = [language for language in LANGUAGES.values() if language.flat_runner]
    return {suffix: language.name for language in reversed(flat) for suffix in language.suffixes}


@cache
def _helper_name() -> re.Pattern[str]:
    names = (*_HELPER_NAMES, *(name for each in LANGUAGES.values() for name in each.helper_names))
    either = "|".join(map(re.escape, names))
    return re.compile(rf"_.*|(test[-_]?)?({either})s?[0-9]*", re.IGNORECASE)


def _is_data(path: Path) -> bool:
    return bool(_DATA.fullmatch(path.suffix.lower()))
