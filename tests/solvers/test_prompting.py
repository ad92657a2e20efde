from dataclasses import replace

import pytest

from evaluator.attempt import Message
from evaluator.edits import apply_reply
from evaluator.errors import InputError
from evaluator.exercise import Exercise
from evaluator.project_task import ProjectTask
from evaluator.prompts.conversations import (
    agent_prompt,
    check_templates,
    first_prompt,
    prompts_digest,
    templates_used,
)
from evaluator.spec import TrialOptions
from tests.edits.replies import FORMATS

EXERCISE = Exercise(
    "python/a",
    "python",
    " Do {{ it }}.\n",
    stub={"a.py": "pass"},
    tests={"hidden_test.py": b"HIDDEN"},
    reference={"a.py": "HIDDEN"},
)


def text_of(exercise=EXERCISE, **options):
    return "\n".join(m.content for m in first_prompt(exercise, TrialOptions(**options)))


@pytest.mark.parametrize("fence_in_file", ["", "````"])
@pytest.mark.parametrize("edit_format", FORMATS)
def test_each_formats_example_applies_with_no_repair(edit_format, fence_in_file):
    prompt = text_of(replace(EXERCISE, stub={"a.py": fence_in_file}), edit_format=edit_format)
    example = prompt.partition("For example:\n\n")[2].partition("\nRules:")[0]
    before = {"shop/prices.py": "def total(prices):\n    return 0\n", "other.py": ""}
    result = apply_reply(before, example, edit_format)
    assert (result.status, result.repairs) == ("applied", ())
    assert result.files["shop/prices.py"] == "def total(prices):\n    return sum(prices)\n"
    assert edit_format == "whole" or "one place only" in prompt


def test_the_first_prompt_has_the_task_and_the_stub_but_no_tests_or_reference():
    prompt = text_of()
    assert "Do {{ it }}." in prompt
    assert "a.py\n```\npass\n```" in prompt
    assert "HIDDEN" not in prompt
    assert "hidden_test" not in prompt


def test_the_fence_is_longer_than_any_in_the_files():
    assert "a.md\n`````\n````\n`````" in text_of(replace(EXERCISE, stub={"a.md": "````\n"}))


def test_the_prompt_says_which_files_may_be_added():
    assert "Do not add files." in text_of()
    prompt = text_of(replace(EXERCISE, new_files=("*.go", "!*_test.go")))
    assert "match: *.go\nDo not add files whose paths match: *_test.go" in prompt


def test_a_verbatim_prompt_is_the_only_message_unless_the_user_asks_for_more():
    exercise = replace(EXERCISE, verbatim=True, edit_format="whole")
    task = Message("user", exercise.instructions)
    assert first_prompt(exercise, TrialOptions()) == (task,)
    prefixed = first_prompt(exercise, TrialOptions(system_prefix="/no_think"))
    assert prefixed == (Message("system", "/no_think"), task)
    assert "SEARCH" in text_of(exercise, edit_format="diff")


def test_a_users_templates_replace_ours_and_change_the_digest():
    task = "\ufeff{% for path, text in files %}\r\n{{ path|upper }}: {{ text }}\r\n{% endfor %}"
    options = TrialOptions(templates={"system.j2": "", "task.j2": task})
    check_templates(options.templates)
    assert first_prompt(EXERCISE, options) == (Message("user", "A.PY: pass"),)
    variants = options, TrialOptions(), TrialOptions(system_prefix="x")
    assert len({prompts_digest(variant, ["task.j2"]) for variant in variants}) == 3


@pytest.mark.parametrize(
    ("name", "source", "message"),
    [
        ("tsak.j2", "", "unknown prompt template 'tsak.j2'.*task.j2"),
        ("retry.j2", "\n{% if %}", "retry.j2, line 2"),
        ("patch.j2", "{% if verbatim %}{{ tests }}{% endif %}", "no variable 'tests'"),
        ("feedback.j2", "{{ exercise }}", "no variable 'exercise'"),
        ("task.j2", "{{ files.__class__ }}", "use only"),
        ("task.j2", "{{ 9 ** 99 }}", "use only"),
        ("task.j2", "{{ fence|center(999) }}", "use only"),
        ("task.j2", "{% include 'task.j2' %}", "use only"),
        ("task.j2", "{% for a in files %}{% for b in files %}{% endfor %}{% endfor %}", "use only"),
        ("task.j2", "{{ 1 < fence }}", "not supported"),
        pytest.param("task.j2", "{{" + "(" * 5000, "nested too deeply", id="deep"),
        pytest.param("task.j2", "x" * 100_000, "too long", id="long"),
    ],
)
def test_a_bad_template_is_refused_by_name(name, source, message):
    with pytest.raises(InputError, match=message):
        check_templates({name: source})


PROJECT = replace(
    ProjectTask(**vars(EXERCISE)),
    support={"lib/other.py": b"OTHER", "pyproject.toml": b""},
    reference={"a.py": "HIDDEN", "lib/added.py": "HIDDEN"},
    new_files=("*.py", "!*_test.py"),
    older_tests={"older_test.py": b"OLDER"},
)


def test_a_text_format_shows_the_files_to_change_and_lists_a_projects_paths():
    prompt = text_of(PROJECT)
    assert "a.py\nlib/other.py\nolder_test.py\npyproject.toml" in prompt
    assert "a.py\n```\npass\n```" in prompt
    assert "Also create: lib/added.py" in prompt
    assert not any(word in prompt for word in ("HIDDEN", "hidden_test", "OTHER", "OLDER"))


def test_of_a_large_project_the_nearest_paths_are_listed():
    support = {f"far/{n}.py": b"" for n in range(1500)} | {"near/b.py": b""}
    prompt = text_of(replace(PROJECT, stub={"near/a.py": ""}, support=support))
    assert "near/b.py\nand 503 more" in prompt


def test_an_agent_gets_no_hint_of_the_place_in_a_project():
    [message] = agent_prompt(PROJECT, TrialOptions(), (), PROJECT.stub)
    assert "Do {{ it }}." in message.content
    assert ".py" not in message.content


def test_a_project_has_templates_of_its_own():
    once = TrialOptions(attempts=1)
    assert templates_used(once, [PROJECT], False) == {"system.j2", "project-task.j2", "diff.j2"}
    assert templates_used(once, [PROJECT], True) == {"project-agent.j2", "project-search.j2"}
