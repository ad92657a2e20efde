"""Whether a failure can have come from the machine, and not from the solution."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import PurePosixPath

from evaluator.exercise import Exercise, present
from evaluator.grading.jobs import Job, RawResult
from evaluator.grading.judging import is_clean
from evaluator.verdict import Status

# Code that reads a clock, or waits for anything that runs beside it, has one of these in a name
# or an import. A framework's own deadline has one in its message. Most other code has some too,
# which costs only a second run.
_WORDS = b"""
    time clock chrono deadline elapsed duration instant date now( performance perf_counter
    monotonic sleep delay alarm interval tick expire slow seconds millis wait thread process
    concurren parallel async future signal socket select poll spawn fork popen exec( exec. system(
    rusage /proc
""".split()
_LOOKALIKES = (b"runtime", b"times ", b"update", b"validate", b"candidate", b"process ended")
_TMP = re.compile(
    rb"""/tmp\b(?!/evaluator-)|["']tmp["']|[Pp]ermission ?[Dd]enied|AccessDenied|P_tmpdir"""
    rb"|tmpnam|createTemp|io\.tmpdir"
)
_WORD = re.compile(rb"[A-Za-z0-9]+")
_FRAMEWORK_BYTES = 200_000


def may_depend_on_time(job: Job, result: RawResult) -> bool:
    """False only where the same files would have failed on any machine, however idle."""
    if result.stopped:
        return result.stopped is Status.TIMEOUT
    return _has_a_word(_texts(job, result))


def may_need_tmp(job: Job, result: RawResult) -> bool:
    """Whether it failed, and names `/tmp` or was refused something."""
    failed = not is_clean(result, job.exercise.left_out or ())
    return failed and any(map(_TMP.search, _texts(job, result)))


def _texts(job: Job, result: RawResult) -> Iterator[bytes]:
    exercise = job.exercise
    said = (result.output, *(case.message for case in result.cases), *exercise.options.values())
    texts = (text.encode(errors="replace") for text in chain(said, present(job.files).values()))
    return chain(texts, exercise.tests.values(), _helpers(exercise))


def _helpers(exercise: Exercise) -> Iterator[bytes]:
    """The support files that a test names, but for whole frameworks, whose deadlines speak up."""
    words = {word for test in exercise.tests.values() for word in _WORD.findall(test)}
    for path in exercise.support:
        name = _WORD.findall(PurePosixPath(path).stem.encode(errors="replace"))
        if words.issuperset(name) and len(content := exercise.support[path]) < _FRAMEWORK_BYTES:
            yield content


def _has_a_word(texts: Iterable[bytes]) -> bool:
    for text in map(bytes.lower, texts):
        for lookalike in _LOOKALIKES:
            text = text.replace(lookalike, b" ")
        if any(word in text for word in _WORDS):
            return True
    return False
