import bz2
import gzip
import json
import lzma
import random
import textwrap
import tracemalloc
from dataclasses import replace

import pytest

from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.overlap import find_overlap
from evaluator.suites import load_suite
from tests.suites.trees import write

PROMPT = """Write a function that works out what a parcel costs to ship. The first kilogram
costs four euros, and each further one that is begun adds ninety cents. Islands pay "double",
unless the order is worth more than two hundred euros. Цена округляется до цента вверх.
"""
CODE = """def shipping(grams, island, order_value):
    # Every kilogram that is begun counts as a whole one.
    kilograms = max(1, math.ceil(grams / 1000))
    cents = FIRST_KILOGRAM + (kilograms - 1) * FURTHER_KILOGRAM
    if island and order_value <= FREE_ISLAND_ORDER:
        cents = cents * ISLAND_FACTOR  # The ferry takes its share.
    log.debug("%d grams:\\n%d cents", grams, cents)
    return Price(cents, currency="EUR")
"""
TASK = Exercise("python/ship", "", PROMPT, {"ship.py": ""}, {}, reference={"ship.py": CODE})


def search(folder, files, exercises=(TASK,), **options):
    return find_overlap(exercises, [write(folder, files)], **options)


def found(folder, files, exercises=(TASK,), **options):
    findings = search(folder, files, exercises, **options).findings
    return [(each.part, each.places[0].match, each.places[0].line) for each in findings]


def chat(text):
    return json.dumps({"messages": [{"content": [{"type": "text", "text": text}]}]}) + "\n"


@pytest.mark.parametrize(
    ("copy", "part", "match"),
    [
        (PROMPT, "prompt", "exact"),
        (CODE.replace("\n", "\r\n"), "reference", "exact"),
        (textwrap.fill(PROMPT.upper(), 30), "prompt", "reformatted"),
        (textwrap.indent(PROMPT, "// "), "prompt", "reformatted"),
        (PROMPT.replace(" ", "\u00a0").replace('"', "“"), "prompt", "reformatted"),
        (CODE.replace("    ", "\t").replace(" = ", "="), "reference", "reformatted"),
        (" ".join(CODE.split()), "reference", "reformatted"),
        ("\n".join(line.split("#")[0] for line in CODE.split("\n")), "reference", "reformatted"),
        (CODE.replace("\n", "  # see the tariff\n"), "reference", "reformatted"),
        (PROMPT.replace("ninety", "eighty").replace("parcel", "box"), "prompt", "near"),
        (CODE.replace("Price", "Money"), "reference", "near"),
    ],
)
def test_a_copy_is_found_with_its_line_in_json_and_in_text(tmp_path, copy, part, match):
    lines = chat("Hello.") + "\n" + chat(f"Solve this:\n{copy}\nThanks.")
    assert found(tmp_path / "a", {"train.jsonl": lines}) == [(part, match, 3)]
    assert found(tmp_path / "b", {"x/notes": f"Hello.\n\n{copy}"}) == [(part, match, 3)]


@pytest.mark.parametrize(
    "content",
    [
        *(pack(chat(PROMPT).encode()) for pack in (gzip.compress, bz2.compress, lzma.compress)),
        *(chat(PROMPT).encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32")),
        chat(json.dumps({"arguments": PROMPT})),
        chat(PROMPT)[:-5] + "\\x broken \\",
        b"\xff broken " + PROMPT.encode(),
    ],
    ids=range(9),
)
def test_packing_encoding_and_damage_hide_no_copy(tmp_path, content):
    [finding] = search(tmp_path, {"shard": content}).findings
    assert (finding.part, finding.places[0].share) == ("prompt", 1)


@pytest.mark.parametrize("short_by", [*range(230, 300, 9), 1, 400])
def test_a_copy_across_the_end_of_a_piece_is_found_once(tmp_path, short_by):
    filler = "a\n" * ((2**18 - short_by) // 2)
    files = {"a.jsonl": json.dumps(" " * (2**18 - short_by) + PROMPT), "b.txt": filler + PROMPT}
    [finding] = search(tmp_path, files).findings
    places = [(place.match, place.line) for place in finding.places]
    assert (finding.records, places) == (2, [("exact", 1), ("exact", len(filler) // 2 + 1)])


@pytest.mark.parametrize("name", ["one.jsonl", "one.txt"])
def test_one_huge_line_is_never_held_whole(tmp_path, name):
    size = 16_000_000
    write(tmp_path, {name: ("x" * 199 + " ") * (size // 200) + " ".join(PROMPT.split())})
    tracemalloc.start()
    try:
        assert find_overlap([TASK], [tmp_path]).findings
        assert tracemalloc.get_traced_memory()[1] < size / 2
    finally:
        tracemalloc.stop()


def test_many_copies_are_counted_and_the_closest_are_kept(tmp_path):
    lines = chat(PROMPT.upper()) * 20 + chat(PROMPT)
    [finding] = search(tmp_path, {"a.jsonl": lines}).findings
    assert (finding.records, [place.line for place in finding.places]) == (21, [21, 1, 2, 3, 4])


def test_the_threshold_decides_what_is_near(tmp_path):
    files = {"a.txt": PROMPT[:110]}
    assert found(tmp_path, files) == []
    assert found(tmp_path, files, threshold=0.3) == [("prompt", "near", 1)]


def test_the_same_words_shuffled_or_scattered_are_no_copy(tmp_path):
    words = PROMPT.split()
    scattered = ("and so on " * 50).join(" ".join(words[n : n + 6]) + " " for n in range(40))
    random.Random(0).shuffle(words)
    assert found(tmp_path, {"a.txt": " ".join(words), "b.txt": scattered}) == []


def test_a_preamble_that_tasks_share_flags_only_the_copied_one(tmp_path):
    endings = {"add": "Add two numbers.", "sort": "Sort a list.", "long": CODE}
    tasks = [
        replace(TASK, id=f"python/{name}", instructions=PROMPT + ending, reference=None)
        for name, ending in endings.items()
    ]
    findings = search(tmp_path, {"a.txt": PROMPT + "Sort a list."}, tasks).findings
    assert [each.exercise for each in findings] == ["python/sort"]


def test_the_stub_of_a_project_is_no_copy_of_its_reference(tmp_path):
    task = replace(TASK, stub={"ship.py": CODE.replace("max(1, ", "(")})
    assert found(tmp_path, {"before.py": task.stub["ship.py"]}, [task]) == []
    assert found(tmp_path, {"after.py": CODE}, [task]) == [("reference", "exact", 1)]


def test_each_starter_prompt_flags_only_its_own_task(tmp_path):
    exercises = load_suite("starter").exercises
    lines = "".join(chat(each.instructions) for each in exercises)
    findings = search(tmp_path, {"a.jsonl": lines}, exercises).findings
    assert [each.exercise for each in findings] == [each.id for each in exercises]
    for finding in findings:
        names = {exercises[place.line - 1].name for place in finding.places}
        assert names == {finding.exercise.partition("/")[2]}


def test_what_was_not_searched_is_said(tmp_path):
    task = replace(TASK, instructions="Add two numbers.")
    result = search(tmp_path, {"a.txt": "Add two numbers.", "b.parquet": b"PAR1"}, [task])
    assert (result.findings, [each.part for each in result.too_short]) == ((), ["prompt"])
    assert (result.files_searched, result.first_skipped) == (1, (str(tmp_path / "b.parquet"),))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "is empty"),
        ({"a.jsonl": ""}, "is empty"),
        ({"a.parquet": b"PAR1"}, "a.parquet is not text"),
        ({"a.gz": gzip.compress(PROMPT.encode())[:-20]}, "Cannot read .*a.gz"),
    ],
)
def test_a_corpus_that_cannot_be_read_is_never_called_clean(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        search(tmp_path, files)
