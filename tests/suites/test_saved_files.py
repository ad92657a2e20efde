import os

import pytest

from evaluator.errors import InputError
from evaluator.suites import load_suite
from tests.suites.trees import PYTHON, write, write_exercise


def load(folder):
    return load_suite(str(folder)).exercises


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")],
)
def test_every_unicode_encoding_gives_the_same_exercise(tmp_path, mark, encoding):
    write(write_exercise(tmp_path), {".docs/instructions.md": "Сложите два числа.\n"})
    plain = load(tmp_path)
    for path in filter(os.path.isfile, tmp_path.rglob("*")):
        path.write_bytes((mark + path.read_bytes().decode()).encode(encoding))
    assert load(tmp_path) == plain


def test_stubs_keep_their_line_endings_and_data_keeps_its_bytes(tmp_path):
    data = "x\r\n".encode("utf-16")
    files = {"add.py": "a\r\nb\r\n", ".docs/instructions.md": "a\r\nb\r\n", "input.txt": data}
    [exercise] = load(write_exercise(tmp_path, PYTHON | files))
    assert exercise.stub == {"add.py": "a\r\nb\r\n"}
    assert exercise.instructions == "a\nb\n"
    assert exercise.support == {"input.txt": data}


def test_a_legacy_code_page_is_named_and_not_guessed(tmp_path):
    write(write_exercise(tmp_path), {".docs/instructions.md": "Menu\ncafé\n".encode("cp1252")})
    with pytest.raises(
        InputError, match=r"instructions\.md is not valid UTF-8. Save the file as UTF-8"
    ):
        load(tmp_path)


@pytest.mark.parametrize("name", ["add.py", "add_test.py", ".docs/instructions.md"])
def test_utf_16_without_a_mark_is_refused_by_name(tmp_path, name):
    path = write_exercise(tmp_path) / name
    path.write_bytes(path.read_text().encode("utf-16-le"))
    with pytest.raises(InputError, match=f"{name} .* UTF-16 without a byte order mark"):
        load(tmp_path)


def test_stray_files_and_build_leftovers_change_nothing(tmp_path):
    folder = write_exercise(tmp_path / "exercises/practice/add")
    clean = load(tmp_path)
    leftovers = (
        "add.py~ .add.py.swp #add.py# ._add_test.py .DS_Store target/a build/a .gradle/a .idea/a"
        " __pycache__/a lib/node_modules/a tests/bad/target/CACHEDIR.TAG ../gone/__pycache__/a"
    )
    write(folder, dict.fromkeys(leftovers.split(), "x"))
    (folder / ".#add.py").symlink_to("someone@somewhere.1")
    (folder / "node_modules").symlink_to(tmp_path.parent)
    os.mkfifo(folder / "pipe")
    assert load(tmp_path) == clean


def test_a_package_named_build_is_kept(tmp_path):
    [exercise] = load(write_exercise(tmp_path, PYTHON | {"lib/build/plan.py": "x"}))
    assert set(exercise.support) == {"lib/build/plan.py"}


def test_a_name_may_hold_any_space_but_no_control_character(tmp_path):
    folder = write_exercise(tmp_path / "a\u00a0b", PYTHON | {"c\u202fd.txt": "x"})
    assert set(load(folder)[0].support) == {"c\u202fd.txt"}
    with pytest.raises(InputError, match="unprintable name"):
        load(write(folder, {"e\nf.txt": "x"}))


def test_equal_files_are_held_once(tmp_path):
    for name in ("a", "b"):
        write_exercise(tmp_path / name, PYTHON | {"big.py": "# shared\n" * 100})
    first, second = load(tmp_path)
    assert first.support["big.py"] is second.support["big.py"]


def test_a_link_inside_the_suite_is_followed(tmp_path):
    write(tmp_path, {"common/words.txt": "shared"})
    (write_exercise(tmp_path / "add") / "data").symlink_to("../common")
    assert load(tmp_path)[0].support == {"data/words.txt": b"shared"}


@pytest.mark.parametrize(
    ("link", "target", "cause"),
    [
        ("add/data.py", "../../outside/add.py", "leads out of the suite"),
        ("add/data", "../../outside", "leads out of the suite"),
        ("other", "../outside", "leads out of the suite"),
        ("add/data", ".", "broken or circular"),
        ("add/data", "data", "broken or circular"),
        ("add/data", "gone", "broken or circular"),
    ],
)
def test_a_bad_link_is_refused(tmp_path, link, target, cause):
    write_exercise(tmp_path / "outside")
    write_exercise(tmp_path / "suite/add")
    (tmp_path / "suite" / link).symlink_to(target)
    with pytest.raises(InputError, match=f"suite/{link} .*{cause}"):
        load(tmp_path / "suite")
