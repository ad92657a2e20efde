"""Writes a flat suite, or one more task of it, that validates as it stands."""

import os
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.languages import LANGUAGES
from evaluator.suites import flat
from evaluator.suites.folder import SuiteFolder
from evaluator.suites.loading import LAYOUTS, load_suite
from evaluator.suites.settings import FILE, read_settings

_SETTINGS_TEMPLATE = Path(__file__).parent / "templates" / FILE


def scaffold(folder: Path, name: str | None = None, language: str | None = None) -> list[Path]:
    """The files written, the prompt first. If anything is wrong, none is."""
    try:
        tasks = _tasks(folder)
        name = _next_name(tasks) if name is None else _checked_name(name, tasks)
        template, suffix = _template(language, tasks)
        templates = {
            folder / "prompts" / f"{name}.md": template / "prompt.md",
            folder / "tests" / f"{name}{suffix}": template / "test.txt",
            folder / "ref" / f"{name}{suffix}": template / "ref.txt",
        }
        if not tasks and not os.path.lexists(folder / FILE):
            templates[folder / FILE] = _SETTINGS_TEMPLATE
        _write(folder, templates)
    except FileExistsError as error:
        raise InputError(f"{error.filename} is in the way. Choose another name.") from error
    except OSError as error:
        raise InputError(f"Cannot write {error.filename or folder}: {error.strerror}.") from error
    return list(templates)


def _tasks(folder: Path) -> Sequence[Exercise]:
    if not folder.exists():
        return []
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder.", "suite")
    suite = SuiteFolder(folder)
    settings = read_settings(suite)
    if settings.test:
        raise InputError(f"{folder} has a test command of its own. Copy one of its tasks.", "suite")
    for name, layout in LAYOUTS.items():
        if tasks := layout.load(suite, settings):
            if layout is flat.LAYOUT:
                return tasks
            message = f"{folder} is in the {name.capitalize()} layout. Give another folder."
            raise InputError(message, "suite")
    return []


def _next_name(tasks: Sequence[Exercise]) -> str:
    numbered = (re.fullmatch(r"(?i)task([0-9]+)", task.name) for task in tasks)
    last = max((found[1] for found in numbered if found), key=int, default="0")
    return f"task{int(last) + 1:0{len(last)}}"


def _checked_name(name: str, tasks: Sequence[Exercise]) -> str:
    name = unicodedata.normalize("NFC", name)
    if not re.fullmatch(r"\w([\w .-]*\w)?", name):
        raise InputError(f"{name!r} cannot name a task. Use letters, digits, - and _.", "task")
    if any(task.name.casefold() == name.casefold() for task in tasks):
        raise InputError(f"There is a task {name} already. Choose another name.", "task")
    return name


def _template(typed: str | None, tasks: Sequence[Exercise]) -> tuple[Path, str]:
    """A language's template folder, and the suffix of its files."""
    if typed is None:
        typed = Counter([task.language for task in tasks] or ["python"]).most_common(1)[0][0]
    language = LANGUAGES.get(typed.lower())
    if not (language and language.template):
        known = sorted(name for name, each in LANGUAGES.items() if each.template)
        raise InputError(
            f"There is no template for {typed!r}. Use {', '.join(known)}, "
            f"or give the language's command under [test] in {FILE}.",
            "language",
        )
    return language.template, language.suffixes[0]


def _write(folder: Path, templates: Mapping[Path, Path]) -> None:
    written = []
    try:
        for path, template in templates.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("xb") as file:
                written.append(path)
                file.write(template.read_bytes())
        # A new name can take another task's partner, or be one that the loader leaves out.
        prompt = written[0]
        if all(task.name != prompt.stem for task in load_suite(str(folder.resolve())).exercises):
            raise InputError(f"A suite ignores {prompt}. Choose another name.", "task")
    except BaseException:
        for path in written:
            path.unlink()
        raise
