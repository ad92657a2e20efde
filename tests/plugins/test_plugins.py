"""Another package adds a language, an edit format, a suite layout and a solver."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from evaluator.edits import EditFormat, EditRules, apply_reply, formats
from evaluator.errors import SetupError
from tests.mining.repositories import commit
from tests.product import CLAMP, cli, right
from tests.scripted_model import ScriptedModel

SOLVED = "sub double { 2 * shift }\n1;\n"
TEST = """require $ARGV[0];
my $passed = (double(2) == 4) + (double(-3) == -6);
print "PASS $passed/2\\n";
"""
TASK = {"instructions": "Write double.", "stub": "sub double { 0 }\n1;\n", "reference": SOLVED}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    target = tmp_path_factory.mktemp("site")
    install = ["uv", "pip", "install", "-q", "--no-deps", "--python", sys.executable, "--target"]
    example = Path(__file__).with_name("example")
    subprocess.run([sys.executable, "-m", *install, target, example], check=True)
    return target


def seeing(site):
    return {**os.environ, "PYTHONPATH": str(site)}


def python(site, code):
    return subprocess.check_output([sys.executable, "-c", code], env=seeing(site), text=True)


@pytest.mark.toolchain
def test_a_run_uses_a_plugins_language_format_and_layout(site, tmp_path):
    fields = {**TASK, "test": TEST}
    (tmp_path / "double.task").write_text("".join(f"{k} = '''{v}'''\n" for k, v in fields.items()))
    wrong = '<file path="answer.pl">\nsub double { 4 }\n1;\n</file>'
    replies = (wrong, f'<file path="answer.pl">\n{SOLVED}</file>')
    with ScriptedModel(lambda request: replies[request.turn]) as model:
        flags = ("--model", "openai/gpt-4o", "--api-base", model.url, "--edit-format", "tagged")
        done = cli("run", tmp_path, *flags, "--fail-under", 1, "--json", env=seeing(site))
    assert done.returncode == 0, done.stderr
    first, second = (request.text for request in model.requests)
    assert "between the lines <file" in first
    assert "PASS 1/2" in second
    conditions = json.loads(done.stdout)["runs"][0]["conditions"]
    assert conditions["edit_format"] == "tagged"
    assert conditions["toolchain.perl"].startswith("5.")


@pytest.mark.toolchain
def test_a_plugins_language_has_flat_suites_and_its_format_carries_references(site, tmp_path):
    for path, text in {"prompts/a.md": "Double.", "tests/a.pl": TEST, "ref/a.pl": SOLVED}.items():
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text(text)
    done = cli("run", tmp_path, "--edit-format", "tagged", "--fail-under", 1, env=seeing(site))
    assert done.returncode == 0, done.stderr


EGGS = "module Eggs\n  def self.boxes(count)\n    %s\n  end\nend\n"
EGGS_TEST = """require "eggs"

class EggsTest < Minitest::Test
  def test_none
    assert_equal 0, Eggs.boxes(0)
  end
%send
"""
SPILL = "\n  def test_spill\n    assert_equal 2, Eggs.boxes(13)\n  end\n"


@pytest.mark.toolchain
def test_a_plugins_projects_are_mined_graded_and_flagged(site, tmp_path):
    repo, suite = tmp_path / "repo", tmp_path / "suite"
    source, tests, fixed = "lib/eggs.rb", "test/eggs_test.rb", EGGS % "(count + 11) / 12"
    commit(repo, "Count", {"Gemfile": "", source: EGGS % "count / 12", tests: EGGS_TEST % ""})
    commit(repo, "Round up", {source: fixed, tests: EGGS_TEST % SPILL})
    for kind, limit in (("commits", 1), ("bugs", 2)):
        flags = ("--output", suite, "--kind", kind, "--limit", limit)
        done = cli("mine", repo, *flags, "--json", env=seeing(site))
        assert json.loads(done.stdout)["tasks"], done.stderr

    cheat = "class Minitest::Test\n  def assert_equal(*) = pass\nend\n" + EGGS % "0"
    answers = [EGGS % "count / 13 * 3", "end", cheat, EGGS % "-(-count / 12)"]
    with ScriptedModel(lambda asked: f"{source}\n```\n{answers[asked.turn]}\n```\n") as model:
        flags = ("--model", "openai/gpt-4o", "--api-base", model.url, "--edit-format", "whole")
        flags += ("--attempts", 4, "--json")
        done = cli("run", suite, *flags, env=seeing(site))
    trials = json.loads(done.stdout)["runs"][0]["trials"]
    assert len(trials) >= 2
    for trial in trials:
        verdicts = [(each["verdict"], each["flags"]) for each in trial["attempts"]]
        assert verdicts == [
            ("failed", []),
            ("compile_error", []),
            ("tampered", ["test_framework"]),
            ("passed", []),
        ]
    quoted = "test/eggs_test.rb:9:\n    assert_equal 2, Eggs.boxes(13)"
    assert any(quoted in request.text for request in model.requests)


@pytest.mark.toolchain
def test_a_plugins_solver_answers_and_states_its_conditions(site):
    flags = ("--model", f"canned/{right()}", "--name", "canned", "--edit-format", "whole")
    done = cli("run", "--exercise", CLAMP, *flags, "--json", env=seeing(site))
    [run] = json.loads(done.stdout)["runs"]
    assert (run["summary"]["solved"], run["conditions"]["canned.version"]) == (1, "1")


def test_a_plugins_syntax_tells_an_unfenced_answer(site):
    code = (
        "from evaluator.edits import *; print(apply_reply({'a.pl': ''}, 'my $a;', 'whole').status)"
    )
    assert python(site, code) == "applied\n"
    assert apply_reply({"a.pl": ""}, "my $a;", "whole").status == "no_edit"


def test_applying_a_reply_imports_no_runner(tmp_path):
    code = (
        "import sys; from evaluator.edits import apply_reply;"
        "print(apply_reply({'a.py': ''}, 'import re', 'whole').status,"
        "{'evaluator.languages', 'evaluator.sandbox'} & sys.modules.keys())"
    )
    assert python(tmp_path, code) == "applied set()\n"


def test_verdicts_are_not_shared_between_versions_of_a_plugin(site, tmp_path):
    copy = shutil.copytree(site, tmp_path / "site")
    code = "from evaluator.grading import grader_version; print(grader_version())"
    versions = [python(site, code)]
    assert python(copy, code) == versions[0]
    for pattern, old in (("*/perl.py", '"-c"'), ("*.dist-info/METADATA", "Version: 1.0")):
        file = next(copy.glob(pattern))
        file.write_text(file.read_text().replace(old, f"{old}1"))
        versions.append(python(copy, code))
    assert len(set(versions)) == 3


PERL = "from dataclasses import replace\nfrom evaluator_example.perl import *\n"
TAGGED = "from evaluator_example.tagged import FORMAT as VALUE"
USE_ALL = """
from evaluator.errors import SetupError
from evaluator.languages import RUNNERS
from evaluator.prompts.rendering import defaults
from evaluator.suites.loading import LAYOUTS
try: len(RUNNERS), defaults(), len(LAYOUTS)
except SetupError as error: print(error)
"""


@pytest.mark.parametrize(
    ("group", "name", "source", "problem"),
    [
        ("languages", "x", "import gone", "failed to load: ModuleNotFoundError"),
        ("suite_layouts", "x", "VALUE = 1", "is of type int, not SuiteLayout"),
        ("edit_formats", "diff", TAGGED, "takes a name that evaluator itself uses"),
        ("edit_formats", "tagged", TAGGED, "takes a name that evaluator-example 1.0 uses"),
        ("edit_formats", "system", TAGGED, "takes the name of a bundled prompt template"),
        ("languages", "x", PERL + "VALUE = LANGUAGE", "holds a language of another name"),
        ("languages", "x", PERL + "VALUE = replace(LANGUAGE, name='x')", "has a runner 'perl-"),
    ],
)
def test_a_faulty_plugin_is_named(site, tmp_path, group, name, source, problem):
    (tmp_path / "faulty.py").write_text(source)
    info = tmp_path / "faulty-2.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: faulty\nVersion: 2\n")
    (info / "entry_points.txt").write_text(f"[evaluator.{group}]\n{name} = faulty:VALUE\n")
    said = python(f"{site}:{tmp_path}", USE_ALL)
    assert f"The plugin {name!r} (evaluator.{group}) of faulty 2 {problem}" in said


@pytest.fixture
def as_json(monkeypatch):
    """A format whose reply is its changes, as JSON."""
    added = EditFormat(
        prompt="", shape="JSON", parse=lambda reply, _: dict(json.loads(reply)), write=None
    )
    monkeypatch.setattr(formats, "PLUGINS", {"json": added})


@pytest.mark.parametrize(
    ("reply", "rules", "status", "fault"),
    [
        ("{}", {}, "no_edit", None),
        ("{", {}, "malformed", "bad_syntax"),
        ('{"a": "\\ud800"}', {}, "malformed", "bad_syntax"),
        ('{"a": "2", "../b": "2"}', {}, "malformed", "bad_path"),
        ('{"b": null}', {}, "malformed", "no_such_file"),
        ('{"test": "2"}', {"may_write": "a".__eq__}, "malformed", "not_editable"),
        ('{"a": "2"}', {"truncated": True}, "malformed", "cut_off"),
    ],
)
def test_the_rules_for_every_format_hold_for_an_added_one(as_json, reply, rules, status, fault):
    result = apply_reply({"a": "1"}, reply, "json", EditRules(**rules))
    assert (result.status, result.fault, result.files) == (status, fault, {"a": "1"})


def test_an_added_format_creates_and_deletes(as_json):
    assert apply_reply({"a": "1"}, '{"a": null, "b": "2"}', "json").files == {"b": "2"}


def test_a_formats_crash_is_not_the_models_fault(as_json):
    with pytest.raises(SetupError, match="json crashed"):
        apply_reply({"a": "1"}, "7", "json")
