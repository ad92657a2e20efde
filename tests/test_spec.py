"""Each option is declared once, and the rest follows from that."""

import math
from dataclasses import fields

import pytest
from evaluator_client import v1

from evaluator.cli.spec_flags import FLAGS, with_flags
from evaluator.errors import InputError
from evaluator.prompts.rendering import defaults
from evaluator.runs.conditions import planned_conditions
from evaluator.solvers.baselines import NoopSolver
from evaluator.spec import Imported, Regrade, Replies, RunSpec
from evaluator.spec.codec import build_spec, spec_from_plain, spec_to_plain
from evaluator.spec.declaration import Condition
from evaluator.spec.options import GROUPS, OPTIONS, check, conditions, merge
from tests.product import starter

SAMPLES = {str: "http://x", int: 7, float: 0.5, bool: True}


def planned(**choices):
    return planned_conditions(build_spec(choices), "starter", [starter()], NoopSolver())


def test_every_field_is_a_condition_or_marked_as_none():
    owners = {*GROUPS.values(), Replies, Imported, Regrade, RunSpec}
    declared = {(option.owner, option.name) for option in OPTIONS.values()}
    parts = {(RunSpec, name) for name in (*GROUPS, "source")} | {(Regrade, "agent")}
    assert {(owner, each.name) for owner in owners for each in fields(owner)} - parts == declared


def test_the_options_are_the_fields_of_the_proto():
    def paths(kind):
        for each in kind.fields:
            if each.name in GROUPS and each.message_type:
                yield from ((each.name, *inner) for inner in paths(each.message_type))
            else:
                yield (each.name.removesuffix("_json"),)

    ours = {option.path for option in OPTIONS.values()}
    assert ours - {("grading", "fetch")} == set(paths(v1.RunSpec.DESCRIPTOR))


def test_every_option_that_a_user_sets_has_a_flag():
    assert OPTIONS.keys() - FLAGS.keys() == {
        "suite",
        "fetch",
        "imported",
        "regrade",
        "stated",
        "auto_test_timeout",
    }


@pytest.mark.parametrize("key", OPTIONS)
def test_an_option_changes_the_conditions_unless_it_is_marked_as_none(key):
    option = OPTIONS[key]
    needed = {"agent": {"agent": "true"}, "editor": {"model": "a", "editor_model": "b"}}
    base = needed.get(option.path[0], {})
    plain = (value for kind, value in SAMPLES.items() if option.type in (kind, kind | None))
    others = {
        "protocol": "aider",
        "feedback": "count",
        "languages": ["go"],
        "exercises": ["go/clamp"],
        "tags": ["a"],
        "without_tags": ["a"],
    }
    value = others.get(key) or next(plain, {"a": "b"})
    changed = build_spec({**base, key: not option.default if value is True else value})
    assert spec_from_plain(spec_to_plain(changed)) == changed != build_spec(base)
    recorded = option.condition in (Condition.IF_SET, Condition.IF_TRUE, Condition.ALWAYS)
    assert (conditions(changed) != conditions(build_spec(base))) == recorded


def test_a_range_error_names_the_field_which_the_command_line_makes_a_flag():
    with pytest.raises(InputError) as caught:
        check(build_spec({"agent": "true", "agent_timeout": 0}))
    assert caught.value.field == "agent.seconds"
    assert with_flags(f"{caught.value} `a.b`") == (
        "--agent-timeout should be a number above 0, not 0.0. `a.b`"
    )


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("max_tokens", 0),
        ("request_timeout", math.inf),
        ("temperature", math.nan),
        ("agent_steps", 0),
        ("agent_cost", math.nan),
    ],
)
def test_a_value_out_of_range_is_refused(key, value):
    with pytest.raises(InputError, match=OPTIONS[key].field):
        check(build_spec({"agent": "true", key: value}))


def test_a_key_and_an_entrys_headers_stay_with_their_address():
    top = {"params": {"extra_headers": {"a": "b"}, "top_k": 1}}
    entry = merge(top, {"model": "m", "api_base": "http://a", "api_key_env": "K"})
    assert entry["params"] == top["params"]
    assert merge(entry, {"api_base": "http://a/"})["api_key_env"] == "K"
    moved = merge(entry, {"api_base": "http://b"})
    assert moved == {"model": "m", "api_base": "http://b", "params": {"top_k": 1}}
    assert merge(entry, {"api_base": "http://b", "api_key_env": "L"})["api_key_env"] == "L"


@pytest.mark.parametrize(
    ("choices", "api_base", "key"),
    [
        ({"api_base": "http://a"}, "http://a", "K"),
        ({"api_base": "http://a", "editor_api_base": "http://a/"}, "http://a/", "K"),
        ({"api_base": "http://a", "editor_api_base": "http://b"}, "http://b", None),
        ({"api_base": "http://a", "editor_api_base": ""}, None, None),
        ({"editor_api_base": "http://b", "editor_api_key_env": "L"}, "http://b", "L"),
        ({}, None, "K"),
        ({"editor_model": "gemini/e"}, None, None),
    ],
)
def test_the_editor_has_the_first_models_key_only_at_its_address(choices, api_base, key):
    params = {"extra_headers": {"a": "b"}, "top_k": 1}
    first = {"model": "openai/m", "api_key_env": "K", "temperature": 1, "params": params}
    editor = build_spec({**first, "editor_model": "openai/e", **choices}).editor_model
    assert (editor.api_base, editor.api_key_env, editor.temperature) == (api_base, key, None)
    assert editor.params == ({"extra_headers": {"a": "b"}} if key == "K" else {})


def test_an_editors_own_key_stays_with_its_address():
    entry = {"model": "openai/m", "editor_model": "gemini/e", "editor_api_key_env": "L"}
    for change in ({"api_base": "http://b"}, {"editor_api_base": "http://b"}):
        assert "editor_api_key_env" not in merge(entry, change)
    assert "editor_api_key_env" not in merge(entry, {"editor_model": "openai/e"})
    assert "editor_api_key_env" in merge(entry, {"editor_model": "gemini/other"})


@pytest.mark.parametrize(
    ("choices", "named"),
    [
        ({"model": "m", "editor_max_tokens": 5}, "editor.model"),
        ({"editor_model": "e"}, "model.model"),
        ({"model": "m", "editor_model": "e", "replies": "r.jsonl"}, "spec.replies"),
    ],
)
def test_half_of_an_architect_and_editor_is_refused(choices, named):
    with pytest.raises(InputError, match=named):
        build_spec(choices)


@pytest.mark.parametrize(
    ("choices", "used"),
    [
        ({}, {"system", "task", "retry", "feedback", "diff"}),
        ({"attempts": 1, "edit_format": "whole"}, {"system", "task", "whole"}),
        ({"agent": "true"}, {"agent", "feedback"}),
    ],
)
def test_only_the_templates_that_a_run_uses_change_its_conditions(choices, used):
    def counts(name):
        return planned(**choices, prompts={name: "Other."}) != planned(**choices)

    assert {name.removesuffix(".j2") for name in defaults() if counts(name)} == used
