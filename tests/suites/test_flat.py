import unicodedata

import pytest

from evaluator.errors import InputError
from evaluator.suites import load_suite, select
from tests.suites.trees import write


def task(name, test=None, suffix=".php"):
    return {
        f"prompts/{name}.md": f"Do {name}.\n",
        f"tests/{test or name}{suffix}": f"test of {name}\n",
        f"ref/{name}{suffix}": f"<?php answer to {name}\n",
    }


def load(folder, files):
    return load_suite(str(write(folder, files))).exercises


def refusal(folder, files):
    with pytest.raises(InputError) as caught:
        load(folder, files)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def test_three_files_are_a_task_with_no_stub(tmp_path):
    [exercise] = load(tmp_path, task("task1", "test1"))
    assert (exercise.id, exercise.runner) == ("php/task1", "php-script")
    assert (exercise.verbatim, exercise.edit_format) == (True, "whole")
    assert exercise.instructions == "Do task1.\n"
    assert exercise.stub == {"task1.php": ""}
    assert exercise.reference == {"task1.php": "<?php answer to task1\n"}
    assert exercise.tests == {"tests/test1.php": b"test of task1\n"}
    assert exercise.options == {"script": "tests/test1.php"}


def test_a_reference_without_its_php_tag_gets_one_as_a_reply_would(tmp_path):
    [exercise] = load(tmp_path, task("task1") | {"ref/task1.php": "function f() {}\n"})
    assert exercise.reference == {"task1.php": "<?php function f() {}\n"}


@pytest.mark.parametrize(
    "names",
    [
        {"task1": "test1", "task2": "test2", "task10": "test10"},
        {"task01": "test1", "task2": "test_002"},
        {"task01": "test01", "task1": "test1"},
        {"task1_2": "test1_2", "task12": "test12"},
        {"01-prices": "01", "02-utf8": "test2"},
        {"task1_prices": "test1", "task2_sha256": "test2"},
        {"lru-cache": "LruCacheTest", "prices": "test_prices", "tree": "tree.test"},
        {"задача 1": "тест 1", "цены и скидки": "Цены и скидки"},
        {"common": "common", "utils": "test_utils"},
    ],
)
def test_files_pair_by_stem_or_number_and_come_in_natural_order(tmp_path, names):
    files = {path: text for pair in names.items() for path, text in task(*pair).items()}
    suite = load_suite(str(write(tmp_path / "my tasks", files)))
    assert [each.name for each in select(suite)] == [*names]
    for each in suite.exercises:
        assert [*each.tests.values()] == [f"test of {each.name}\n".encode()]
        assert [*each.reference.values()] == [f"<?php answer to {each.name}\n"]


def test_a_name_decomposed_by_macos_gives_the_same_id(tmp_path):
    [exercise] = load(tmp_path, task(unicodedata.normalize("NFD", "мой"), "мой"))
    assert exercise.id == "php/мой"


def test_the_reference_names_the_answer(tmp_path):
    files = {"prompts/task1.md": "Do.", "tests/test1.py": "", "ref/solution1.py": "x"}
    assert load(tmp_path, files)[0].stub == {"solution1.py": ""}


def test_a_reference_is_optional(tmp_path):
    [alone] = load(tmp_path, {"prompts/task1.md": "Do.", "tests/test1.rs": ""})
    assert (alone.reference, alone.stub) == (None, {"task1.rs": ""})
    assert [bool(each.reference) for each in load(tmp_path, task("task2"))] == [True, False]


def test_one_prompt_may_have_tests_in_two_languages(tmp_path):
    exercises = load(tmp_path, task("sum") | task("sum", suffix=".js"))
    assert [(each.id, *each.tests, *each.reference) for each in exercises] == [
        ("javascript/sum", "tests/sum.js", "sum.js"),
        ("php/sum", "tests/sum.php", "sum.php"),
    ]


def test_helpers_and_data_go_with_every_task_but_other_tests_do_not(tmp_path):
    shared = ["tests/helpers.php", "tests/check.php", "tests/data1.json", "tests/pages/a.php"]
    files = task("task1", "test1") | task("task2", "test2") | dict.fromkeys(shared, "x")
    files["tests/test2.php"] = "<?php require __DIR__ . '/check.php';"
    assert load(tmp_path, files)[0].tests.keys() == {"tests/test1.php", *shared}


def test_leftovers_change_nothing(tmp_path):
    [clean] = load(tmp_path, task("task1", "test1"))
    leftovers = [
        *("prompts/task1.md~", "prompts/.task1.md.swp", "prompts/README.md", "prompts/._task1.md"),
        *("tests/#test1.php#", "tests/test1.php.bak", "tests/.DS_Store", "ref/.gitkeep"),
    ]
    assert load(tmp_path, dict.fromkeys(leftovers, "x")) == (clean,)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them_give_the_same_task(tmp_path, encoding):
    files = task("задача1", "test1") | {"suite.toml": 'tier = "лёгкий"\n'}
    saved = {path: text.replace("\n", "\r\n").encode(encoding) for path, text in files.items()}
    assert load(tmp_path / "saved", saved) == load(tmp_path / "plain", files)


@pytest.mark.parametrize(
    ("extra", "message"),
    [
        ({"prompts/task10.md": "Do."}, "tests/test10.php is missing"),
        ({"tests/test2.php": ""}, "prompts/task2.md is missing"),
        ({"tests/prices.php": ""}, "prompts/prices.md is missing"),
        ({"ref/task2.php": ""}, "prompts/task2.md is missing"),
        ({"ref/task1.py": ""}, "tests/test1.py is missing"),
        ({"ref/old1.php": ""}, "second reference"),
        ({"prompts/task1.txt": "Do."}, "Cannot tell"),
        ({"tests/check1.php": ""}, "Cannot tell"),
        ({"prompts/task1.md": " \n"}, "task1.md is empty"),
        ({"prompts/task1.md": "Цена".encode("cp1251")}, "is not valid UTF-8"),
        ({"prompts/hard/task2.md": "Do."}, "is in a subfolder"),
        (task("task2", suffix=".pl"), "under [test] in suite.toml"),
    ],
)
def test_a_fault_stops_the_load_and_names_the_file(tmp_path, extra, message):
    assert message in refusal(tmp_path, task("task1", "test1") | extra)


def test_a_folder_without_prompts_is_told_the_layout(tmp_path):
    assert "prompts/, tests/ and ref/" in refusal(tmp_path, {"tests/test1.php": ""})
