"""Each option is declared once, and the rest follows from that."""

import math
from dataclasses import fields, replace

import pytest
from evaluator_client import v1

from evaluator.cli.spec_flags import FLAGS, with_flags
from evaluator.errors import InputError
from evaluator.runs.conditions import as_recorded, planned_conditions
from evaluator.solvers.baselines import NoopSolver
from evaluator.solvers.prompting import prompts_digest
from evaluator.solvers.templates import digest_base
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
    base = {"agent": "true"} if option.path[0] == "agent" else {}
    plain = (value for kind, value in SAMPLES.items() if option.type in (kind, kind | None))
    others = {
        "protocol": "aider",
        "feedback": "count",
        "languages": ["go"],
        "exercises": ["go/clamp"],
    }
    value = others.get(key) or next(plain, {"a": "b"})
    changed = build_spec({**base, key: not option.default if value is True else value})
    assert spec_from_plain(spec_to_plain(changed)) == changed != build_spec(base)
    recorded = option.condition in (Condition.IF_SET, Condition.ALWAYS)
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

    assert {name.removesuffix(".j2") for name in digest_base() if counts(name)} == used


def test_a_digest_that_covers_an_unused_template_still_resumes():
    spec = build_spec({"prompts": {"whole.j2": "Other."}})
    recorded = planned() | {"prompts": prompts_digest(spec.trial, ["whole.j2"])}
    assert as_recorded(planned(), recorded, spec, [starter()]) == recorded != planned()
    other = replace(spec, trial=replace(spec.trial, system_prefix="New."))
    assert as_recorded(planned(), recorded, other, [starter()]) != recorded
