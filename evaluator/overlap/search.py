"""Runs the matcher over a corpus, and keeps a bounded account of what it finds."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from itertools import groupby
from pathlib import Path

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.overlap import corpus
from evaluator.overlap.findings import CopiedPart, Overlap, Part, Place
from evaluator.overlap.matching import Matcher
from evaluator.overlap.needles import needles_of

_MOST_SHOWN = 5


def find_overlap(
    exercises: Sequence[Exercise], paths: Sequence[Path], threshold: float = 0.5
) -> Overlap:
    """`threshold` is the share of a text's own phrases that makes a near copy."""
    if not 0 < threshold <= 1:
        raise InputError(f"The threshold must be above 0 and at most 1, not {threshold}.")
    needles, too_short = needles_of(exercises)
    matcher = Matcher(needles, threshold)
    findings = {needle.part: CopiedPart(**asdict(needle.part)) for needle in needles}
    searched, skipped, first_skipped = 0, 0, list[str]()
    try:
        # A mistyped last path must not wait for the others to be searched.
        for path in paths:
            path.stat()
        for file in (file for path in dict.fromkeys(paths) for file in corpus.files(path)):
            try:
                searched += _search_file(file, matcher, findings)
            except corpus.NotTextError:
                skipped += 1
                first_skipped = [*first_skipped, str(file)][:_MOST_SHOWN]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.", "corpus") from error
    if not searched:
        cause = f"{first_skipped[0]} is not text" if skipped else f"{paths[0]} is empty"
        raise InputError(f"{cause}. Give JSON Lines or text: plain, gzip, bzip2 or xz.", "corpus")
    found = tuple(finding for finding in findings.values() if finding.records)
    return Overlap(found, tuple(too_short), searched, skipped, tuple(first_skipped))


def _search_file(file: Path, matcher: Matcher, findings: dict[Part, CopiedPart]) -> bool:
    """False for an empty file: a failed export must not pass for a clean corpus."""
    has_text = False
    for _, record in groupby(corpus.passages(file, matcher.reach), lambda each: each.record):
        has_text = True
        for part, place in _closest(record, matcher).items():
            so_far = findings[part]
            places = sorted((*so_far.places, place), key=lambda each: each.distance)[:_MOST_SHOWN]
            findings[part] = replace(so_far, records=so_far.records + 1, places=tuple(places))
    return has_text


def _closest(record: Iterable[corpus.Passage], matcher: Matcher) -> dict[Part, Place]:
    closest: dict[Part, Place] = {}
    for passage in record:
        for part, place in matcher.matches(passage):
            if part not in closest or place.distance < closest[part].distance:
                closest[part] = place
    return closest
