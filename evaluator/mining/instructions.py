"""Words a task: enough to settle what its tests check, and nothing of the change itself. Pure."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePosixPath

from evaluator.edits import fences
from evaluator.exercise import Exercise
from evaluator.grading.feedback import truncate_middle
from evaluator.mining.signatures import definitions, strings
from evaluator.suites.patches import read_patch, write_patch
from evaluator.text import without_surrogates
from evaluator.verdict import Case

_RELEASE_NOTES = re.compile(r"(.*/)?(change(s|log)|history|news|releases?)(\.\w+)?", re.IGNORECASE)
_NO_LOCK = re.compile(r"(?!.*([.-]lock|\.sum$)).*")
PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%[-+#\d.]*[a-zA-Z]|\\.")
_EXPRESSION = re.compile(r"\{(?=[\w$(])(?![\w.]*(?:![rs])?\})(?!\w+: )[^{}]+\}")
"""In a text's placeholder, more than a name is a part of the answer."""
_FRAME = re.compile(
    r"\s+at .*[:(].*|\s*File \".*\", line \d+.*|goroutine \S+ \[.*|stack backtrace:"
    r"|\S*/site-packages/\S+:\d+: in .*"
)
_MOST_NOTE_LINES = 15
_MOST_BUILD_LINES = 40
_MOST_TEST_NAMES = 20
_SHORTEST_TEXT = 10
_SHOWN_FAILURES = 3
_MESSAGE_CHARACTERS = 800


def is_release_note(path: str) -> bool:
    return bool(_RELEASE_NOTES.fullmatch(path))


def release_notes(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> str:
    """A changelog's new entry often says what a commit's message only points to."""
    lines = _new_lines(before, after, _RELEASE_NOTES)
    is_an_entry = 0 < len(lines) <= _MOST_NOTE_LINES
    return f"The changelog will say:\n\n{fenced(lines)}" if is_an_entry else ""


def build_changes(before: Mapping[str, bytes], after: Mapping[str, bytes]) -> str:
    """A model that sees no build file must still learn of a new package, or a new version."""
    lines = _new_lines(before, after, _NO_LOCK)
    shown = lines if len(lines) <= _MOST_BUILD_LINES else [*lines[:_MOST_BUILD_LINES], "…"]
    return f"The build files have these new lines already:\n\n{fenced(shown)}" if lines else ""


def added_lines(patch: str) -> list[str]:
    return [line.rstrip() for line in read_patch(patch).added_lines if line.strip()]


def interface(exercise: Exercise, tests_patch: str) -> str:
    """The new names and messages that the commit's tests use, which no solver could guess."""
    tests = "\n".join(added_lines(tests_patch))
    words = set(re.findall(r"[\w$]+", tests))
    names: list[str] = []
    texts: list[str] = []
    for path, source in (exercise.reference or {}).items():
        start = exercise.stub.get(path, "")
        if lines := _new_signatures(path, start, source, words):
            # The file is a hint of the place, so it is named only where the tests depend on it.
            imported = path not in exercise.stub or PurePosixPath(path).stem in words
            names.append((f"In {path}:\n\n" if imported else "") + fenced(lines))
        new = (each for each in strings(path, source) if _is_new_text(each, start, tests))
        texts += (_EXPRESSION.sub("{…}", each) for each in new)
    parts = ["The tests use these new or changed names:", *names] if names else []
    if texts:
        parts += ["The tests expect these texts:", fenced(dict.fromkeys(texts))]
    return "\n\n".join(parts)


def deletions(paths: Sequence[str]) -> str:
    title = "These files go, once what is still needed of them has moved. Delete or empty them:"
    return f"{title}\n\n{fenced(paths)}" if paths else ""


def new_tests(names: Sequence[str]) -> str:
    """Their names often state what a message leaves open."""
    return f"The new tests include these:\n\n{fenced(names[:_MOST_TEST_NAMES])}" if names else ""


def symptoms(
    failures: Sequence[Case], source_paths: Iterable[str], tests: Iterable[str], bugs: int = 1
) -> str:
    """What the tests say of a planted fault, without what they say of where it is."""
    files = "|".join(sorted({re.escape(PurePosixPath(path).name) for path in source_paths}))
    # A test file may have the name of the source file that it tests.
    in_tests = "|".join(re.escape(f"{path}:") for path in tests) or "$"
    place = re.compile(rf"^(?!{in_tests}).*(?<![\w.-])({files})\b")
    there, it = ("is one bug", "it") if bugs == 1 else (f"are {bugs} bugs", "them")
    count = "One test fails" if len(failures) == 1 else f"{len(failures)} tests fail"
    parts = [
        f"There {there} in the project's source code. Find {it} and fix {it}.",
        f"{count} because of {it}{':' if len(failures) <= _SHOWN_FAILURES else ', such as these:'}",
    ]
    for case in _most_telling_first(failures)[:_SHOWN_FAILURES]:
        message = truncate_middle(_without_places(case.message, place), _MESSAGE_CHARACTERS)
        parts.append(fenced([case.name[:300], *message.splitlines()]))
    return without_surrogates("\n\n".join(parts) + "\n")


def _most_telling_first(failures: Sequence[Case]) -> list[Case]:
    """A parent test fails with no message, and a test's second set of parameters adds little."""
    seen = Counter[str]()
    ranks = {}
    for case in failures:
        seen[test := case.name.partition("[")[0]] += 1
        ranks[case.name] = (not case.message, seen[test])
    return sorted(failures, key=lambda case: ranks[case.name])


def _new_lines(
    before: Mapping[str, bytes], after: Mapping[str, bytes], paths: re.Pattern[str]
) -> list[str]:
    old, new = ({p: files[p] for p in filter(paths.fullmatch, files)} for files in (before, after))
    return added_lines(write_patch(old, new))


def _new_signatures(path: str, start: str, source: str, words: set[str]) -> list[str]:
    known = {(each.owners[-1:], each.signature) for each in definitions(path, start)}
    lines: list[str] = []
    shown: tuple[str, ...] = ()
    for each in definitions(path, source):
        if (
            each.name in words
            and not each.is_import
            and (each.owners[-1:], each.signature) not in known
        ):
            nested = (*each.owners, each.signature)
            lines += [
                "    " * depth + signature
                for depth, signature in enumerate(nested)
                if nested[: depth + 1] != shown[: depth + 1]
            ]
            shown = nested
    return lines


def _is_new_text(literal: str, start: str, tests: str) -> bool:
    """Prose, or a name such as an option's, some of which the tests hold word for word."""
    content = re.sub(r"^\w*#*", "", literal).strip("#\"'`")
    if content in start:
        return False
    for piece in PLACEHOLDER.split(content):
        words = piece.split()
        runs = (" ".join(words[n : n + 3]) for n in range(max(1, len(words) - 2)))
        if any(len(run) >= _SHORTEST_TEXT and run in tests for run in runs):
            return True
    return False


def _without_places(message: str, place: re.Pattern[str]) -> str:
    """Drops a stack's frames in the source and in libraries, with the code that they quote."""
    kept, quoting = [], False
    for line in message.splitlines():
        if line.startswith(("goroutine ", "stack backtrace:")):
            break
        if place.search(line) or _FRAME.fullmatch(line):
            quoting = True
        elif not (quoting and line[:1].isspace()):
            quoting = False
            kept.append(line)
    return "\n".join(kept).strip()


def fenced(lines: Iterable[str]) -> str:
    return "\n".join(fences.fenced(list(lines)))
