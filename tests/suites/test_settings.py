from dataclasses import fields

import pytest

from evaluator.errors import InputError
from evaluator.limits import Limits
from evaluator.suites import load_suite
from tests.suites.trees import write, write_exercise

FLAT = {f"prompts/{name}.md": "Do." for name in "ab"} | {"tests/a.rs": "", "tests/b.rs": ""}
PERL = '[test]\nlanguage = "Perl"\ncommand = "prove"\nreport = "*.xml"\n'


def load(folder, toml, files=FLAT):
    return load_suite(str(write(folder, {**files, "suite.toml": toml}))).exercises


def test_a_task_overrides_the_defaults_and_its_id_overrides_its_name(tmp_path):
    a, b = load(
        tmp_path,
        """
        edit_format = "diff"
        edition = "2024"
        repo_tasks = true
        tier = "basic"
        tags = ["io"]
        limits = { seconds = 5, memory_mb = 256 }
        [tasks."rust/b"]
        tier = "advanced"
        [tasks.b]
        tier = "medium"
        tags = []
        repo_task = false
        limits.seconds = 0.5
        """,
    )
    assert (a.tier, a.tags, a.repo_task) == ("basic", ("io",), True)
    assert (b.tier, b.tags, b.repo_task) == ("advanced", (), False)
    assert [a.limits, b.limits] == [{"seconds": s, "memory_mb": 256} for s in (5, 0.5)]
    assert (b.edit_format, b.options["edition"]) == ("diff", "2024")


def test_every_limit_can_be_set(tmp_path):
    limits = {field.name: 7 for field in fields(Limits)}
    toml = "".join(f"limits.{name} = 7\n" for name in limits)
    assert load(tmp_path, toml)[0].limits == limits


def test_settings_apply_to_one_exercism_exercise_and_are_no_file_of_it(tmp_path):
    [exercise] = load(write_exercise(tmp_path / "add"), 'tasks.add.tier = "easy"', {})
    assert (exercise.tier, exercise.support) == ("easy", {})


def test_a_command_grades_another_language_in_the_flat_layout(tmp_path):
    files = {"prompts/task1.md": "Do.", "tests/test1.t": "", "tests/task1.txt": ""}
    [exercise] = load(tmp_path, PERL + 'packages = ["perl >=5"]', files | {"ref/task1.pl": "1;"})
    assert (exercise.id, exercise.runner, *exercise.stub) == ("perl/task1", "command", "task1.pl")
    command = {"command": "prove", "report": "*.xml", "packages": "perl>=5"}
    assert exercise.options == {"script": "tests/test1.t", **command}


def test_a_command_grades_another_language_in_the_exercism_layout(tmp_path):
    write_exercise(tmp_path / "add")
    lists = {"solution": ["Sum.pm"], "test": ["t/sum.t"], "example": [".meta/Sum.pm"]}
    write_exercise(tmp_path / "sum", {"Sum.pm": "", "t/sum.t": "", ".meta/Sum.pm": "1;"}, lists)
    perl, python = load(tmp_path, PERL, {})
    assert (perl.id, perl.runner, perl.reference) == ("perl/sum", "command", {"Sum.pm": "1;"})
    assert python.runner == "pytest"


@pytest.mark.parametrize("listed", [True, False])
def test_a_projects_reference_maps_by_path(tmp_path, listed):
    stub = {"shop/a/rules.py": "a", "shop/b/rules.py": "b", "shop/rates.json": "{}"}
    changed = {"shop/b/rules.py": "b2", "shop/c/rules.py": "c", "shop/zones[1].json": "[]"}
    examples = {f".meta/reference/{path}": text for path, text in changed.items()}
    lists = {"solution": [*stub], "test": ["shop_test.py"], "example": [*examples] * listed}
    folder = write_exercise(tmp_path / "shop", stub | examples | {"shop_test.py": "f()"}, lists)
    [exercise] = load(folder, "repo_tasks = true", {})
    assert (exercise.id, exercise.stub, exercise.reference) == ("python/shop", stub, stub | changed)
    assert all(map(exercise.may_write, changed))


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('teir = "x"', "unknown key teir. Did you mean tier?"),
        ("repo_task = true", "Did you mean repo_tasks?"),
        ("[tasks.a.limits]\ntime = 1", "unknown key tasks.a.limits.time. The keys there are sec"),
        ('[test]\nlanguage = "c"\ncomand = "x"\nreport = "r"', "Did you mean command?"),
        ('[test]\nlanguage = "c"\ncommand = "x"', "test.report is missing"),
        (PERL.replace("Perl", "a/b"), "test.language should be one word"),
        ('tags = "io"', "tags should be a list"),
        ("tags = [1]", "tags should be text in quotes, not 1"),
        ('limits.seconds = "5"', "limits.seconds should be a number, not '5'"),
        ("limits.seconds = nan", "limits.seconds should be"),
        ("limits.memory_mb = 0", "limits.memory_mb should be greater than 0"),
        ("limits.memory_mb = true", "limits.memory_mb should be a whole number"),
        ("edition = 2021", "edition should be '2015', '2018', '2021' or '2024', not 2021"),
        ('edit_format = "full"', "edit_format should be one of"),
        ('[[tasks]]\nname = "a"', "tasks should be a table"),
        ('tasks."rust/c".tier = "x"', "there is no task 'rust/c'. Did you mean"),
        ("tier = basic", "not valid TOML: Invalid value (at line 1"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(tmp_path, toml, message):
    with pytest.raises(InputError, match=r"^[^\n]*suite\.toml[^\n]*$") as caught:
        load(tmp_path, toml)
    assert message in str(caught.value)


def test_a_task_changes_single_keys_of_the_suites_test_command(tmp_path):
    files = {f"prompts/{name}.md": "Do." for name in "ab"} | {"tests/a.t": "", "tests/b.t": ""}
    more = 'setup = "cpanm ."\nbuild = "perl -c"\n[tasks.b.test]\ncommand = "prove -v"\nbuild = ""'
    a, b = load(tmp_path, PERL + more, files)
    shared = {"report": "*.xml", "setup": "cpanm ."}
    assert a.options == {**shared, "script": "tests/a.t", "command": "prove", "build": "perl -c"}
    assert b.options == {**shared, "script": "tests/b.t", "command": "prove -v"}


def test_one_task_may_have_a_test_command_while_the_others_have_none(tmp_path):
    a, b = load(tmp_path, '[tasks.b.test]\ncommand = "make"\nreport = "r.xml"')
    assert (a.runner, b.runner, b.options["command"]) == ("rust-appended", "command", "make")
    with pytest.raises(InputError, match="the `test` of 'b' needs a `command` and a `report`"):
        load(tmp_path, '[tasks.b.test]\ncommand = "make"')
