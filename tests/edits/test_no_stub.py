import pytest

from evaluator.edits import EditRules, apply_reply
from tests.edits.replies import fence

PHP = "<?php\nfunction add($a, $b) {\n    return $a + $b;\n}\n"
USAGE = fence("echo add(1, 2);\n", "php")
LISTING = fence(PHP, "php")


def answer(reply, path="task1.php", **rules):
    return apply_reply({path: ""}, reply, "whole", EditRules(may_write=path.__eq__, **rules))


@pytest.mark.parametrize(
    "reply",
    [
        LISTING,
        fence(PHP),
        fence(PHP, "PHP"),
        f"Sure! ```php\n{PHP}```",
        f"```php\n{PHP}\n\n",
        f"{LISTING}\nUsage:\n{USAGE}",
        fence("composer init\n", "bash") + fence('{"a": 1}\n', "json") + LISTING,
        f"input.txt\n{LISTING}",
        f"**array.map**\n{LISTING}",
        f"PHP 8.2:\n{LISTING}",
        f"Save this as `add.php`:\n{LISTING}",
        f"\n{PHP}\n",
        f"{PHP}```\nIt adds.",
        f"<think>\n{USAGE}</think>\n\n{PHP}",
    ],
)
def test_the_answer_is_found_without_its_name(reply):
    result = answer(reply)
    assert result.files == {"task1.php": PHP}, result.error
    assert "missing_name" in result.repairs


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("task1.php", "function add($a, $b) {\n    return $a + $b;\n}\n"),
        ("task1.php", "/**\n * Adds.\n */\nfinal class Adder\n{\n}\n"),
        ("task1.php", "declare(strict_types=1);\n"),
        ("src/lib.rs", "use std::fmt;\n"),
        ("src/lib.rs", "/// ```\n/// add(1)\n/// ```\n#[inline]\npub fn add() {}\n"),
        ("src/lib.rs", "// src/main.rs\npub(crate) const fn add<T>() {}\n"),
        ("task1.py", "#!/usr/bin/env python3\n# other.py\nimport sys\n"),
        ("task1.py", 'def f():\n    """\n    ```python\n    f()\n    ```\n    """\n'),
        ("task1.py", 'def f(s):\n    return s.split("</think>")\n'),
        ("task1.py", "LOW, HIGH = range(2)\n"),
        ("task1.js", "'use strict';\nmodule.exports = 1;\n"),
        ("task1.js", "const add = (a, b) => a + b;\n"),
    ],
)
def test_plain_source_is_the_answer_with_or_without_a_fence(path, source):
    assert answer(source, path).files == {path: source}
    assert answer(fence(source), path).files == {path: source}


@pytest.mark.parametrize("path", ["task1.php", "src/lib.rs", "task1.py", "task1.js"])
@pytest.mark.parametrize(
    "reply",
    [
        "I can't help with that.",
        "use a loop and add the numbers",
        "class names should be nouns.",
        "import the module first, then call it.",
        "let me think about it.",
        "# Approach\n\nAdd the numbers.",
        fence("cargo test\n"),
        fence("ls\n", "sh"),
        fence("package main\n", "go"),
        fence(""),
    ],
)
def test_prose_commands_and_other_languages_are_no_edit(path, reply):
    assert answer(reply, path).status == "no_edit"


@pytest.mark.parametrize("name", ["solution.php", "**Add.php**", "### `src/add.php`", "./add.php"])
def test_a_made_up_name_in_the_same_language_is_a_named_repair(name):
    result = answer(f"{name}\n{LISTING}{USAGE}")
    assert (result.files, result.repairs) == ({"task1.php": PHP}, ("other_name",))


EXTRAS = [
    f"add.php\n{LISTING}example.php\n{USAGE}",
    f"{LISTING}example.php\n{USAGE}",
    f"AddTest.php\n{USAGE}add.php\n{LISTING}",
    "composer.json\n" + fence("{}\n", "json") + f"add.php\n{LISTING}",
]


@pytest.mark.parametrize("reply", [*EXTRAS, f"tests/test1.php\n{LISTING}"])
def test_a_second_file_or_a_test_is_not_editable(reply):
    assert answer(reply).fault == "not_editable"


@pytest.mark.parametrize("reply", EXTRAS)
def test_a_model_that_was_told_no_names_may_add_files_which_are_dropped(reply):
    result = answer(reply, name_untold=True)
    assert result.files == {"task1.php": PHP}
    assert "extra_file" in result.repairs


def test_leaving_out_a_name_that_was_never_told_is_no_slip():
    assert answer(LISTING, name_untold=True, strict=True).files == {"task1.php": PHP}


def test_an_unsafe_name_is_never_taken_for_the_answer():
    assert answer(f"../add.php\n{LISTING}", name_untold=True).fault == "bad_path"


def test_a_file_with_a_stub_must_have_its_own_name():
    rules = EditRules(may_write="task1.php".__eq__)
    result = apply_reply({"task1.php": "<?php\n"}, f"add.php\n{LISTING}", "whole", rules)
    assert result.fault == "not_editable"


@pytest.mark.parametrize(
    ("path", "source"),
    [
        ("a.rb", "# Doubles.\ndef double(n)\n  2 * n\nend\n"),
        ("a.kt", "fun double(n: Int) = 2 * n\n"),
        ("a.lua", "local function double(n)\n  return 2 * n\nend\n"),
    ],
)
def test_an_unfenced_answer_applies_in_a_language_that_is_not_built_in(path, source):
    assert apply_reply({path: ""}, source, "whole").files == {path: source}
    assert apply_reply({path: ""}, "use a loop for this.\n", "whole").status == "no_edit"
