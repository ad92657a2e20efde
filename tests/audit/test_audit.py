"""Audits with real test runs, through the command and the API."""

import json
import subprocess
from dataclasses import replace

import pytest
from evaluator_client import v1

from evaluator.audit import Auditor
from evaluator.errors import InputError
from evaluator.grading import Grader
from evaluator.suites import load_suite, select
from evaluator.verdict import Status, Verdict
from tests.product import CLAMP, cli, finished, own_suite, spec, starter
from tests.scripted_model import BAD_KEY, ScriptedModel
from tests.service.servers import configured, refusal, shell_suite

pytestmark = pytest.mark.toolchain

STUB = """\
def double(n):
    return n


def total(numbers):
    found = 0
    for each in numbers:
        found += each
    return found


def name(text):
    return text
"""
SOLVED = """\
def double(n: int) -> int:
    # Twice.
    return n * 2


def total(numbers):
    return sum(numbers)


def name(text):
    return text.strip()
"""
TESTS = """\
from clamp import *
def test_double(): assert double(3) == 6
def test_total(): assert total([1, 2]) == 3
"""
NAME_TEST = "from clamp import name\ndef test_name(): assert name(' a ') == 'a'\n"
INSTRUCTIONS = "Make `double` double, and have `name` drop the spaces around a text."


@pytest.fixture
def suite(tmp_path):
    folder = own_suite(tmp_path / "suite")
    for path, text in (
        ("clamp.py", STUB),
        (".meta/example.py", SOLVED),
        ("clamp_test.py", TESTS),
        (".docs/instructions.md", INSTRUCTIONS),
    ):
        (folder / path).write_text(text)
    return tmp_path / "suite"


def audit(client, suite, **fields):
    request = v1.AuditExercisesRequest(selection={"suite": str(suite)}, **fields)
    return [event.audit for event in client.audit_exercises(request) if event.HasField("audit")]


def kinds(found):
    return [each.kind for each in found.findings]


def asking(model):
    return {"model": "openai/gpt-4o", "api_base": model.url}


def test_an_untested_part_is_found_stored_and_made_a_tag(suite, client, address, tmp_path):
    [before] = load_suite(str(suite)).exercises
    done = cli("audit", suite, "--json", "--server", address)
    [[finding]] = [each["findings"] for each in json.loads(done.stdout)["exercises"]]
    assert (done.returncode, finding["kind"]) == (0, "untested_change")
    (tmp_path / "clamp.py").write_text(SOLVED)
    subprocess.run(["git", "apply"], input=finding["patch"].encode(), cwd=tmp_path, check=True)
    assert (tmp_path / "clamp.py").read_text() == SOLVED.replace(".strip()", "")
    [after] = load_suite(str(suite)).exercises
    assert (after.digest, after.all_tags[-1]) == (before.digest, "untested_change")
    assert "untested_change" in finished(client, spec(suite=suite)).breakdown.tags
    with pytest.raises(InputError, match="leave no exercise"):
        select(load_suite(str(suite)), without_tags=["untested_change"])

    next(suite.rglob("clamp_test.py")).write_text(TESTS + NAME_TEST)
    assert load_suite(str(suite)).exercises[0].audit is None
    assert "No gap was found in 1" in cli("audit", suite, "--server", address).stdout
    done = cli("run", suite, "--tag", "no_findings", "--without-tag", "flaky", "--server", address)
    assert "without findings" in done.stdout


def test_a_fault_that_the_tests_miss_in_a_new_line_is_found(suite, client):
    next(suite.rglob("clamp_test.py")).write_text(TESTS.replace("(3) == 6", "(2) == 4") + NAME_TEST)
    [found] = audit(client, suite)
    assert kinds(found) == ["surviving_fault"]
    assert "+    return n + 2" in found.findings[0].patch
    assert audit(client, suite, variants=1)[0].variants == 1


async def test_a_reference_that_fails_now_and_then_is_flaky(monkeypatch):
    grader, real, fresh = Grader(), Grader.grade, iter([True, True, False])

    async def grade(self, exercise, files, options, *rest, **named):
        if options.use_cache or next(fresh):
            return await real(self, exercise, files, replace(options, use_cache=True), *rest)
        return Verdict(Status.TIMEOUT)

    monkeypatch.setattr(Grader, "grade", grade)
    found = await Auditor(grader).audit(starter())
    await grader.close()
    assert (found.audit.tags, found.audit.variants) == (("flaky",), 0)


def test_an_exercise_that_cannot_be_audited_is_named_and_the_others_go_on(client, tmp_path):
    shell_suite(tmp_path, count=3)
    (tmp_path / "ref/task2.sh").unlink()
    (tmp_path / "ref/task3.sh").write_text("echo 4\n")
    found = {each.exercise: (kinds(each), each.error) for each in audit(client, tmp_path)}
    assert found == {
        "sh/task1": ([], ""),
        "sh/task2": ([], "It has no reference."),
        "sh/task3": (["invalid"], ""),
    }


@pytest.mark.parametrize(
    ("tags", "said"),
    [(["flaky"], "Run `evaluator audit`"), (["nothing-like-it"], "has no tag 'nothing-like-it'")],
)
def test_a_tag_that_no_exercise_could_have_is_refused(tags, said):
    for option in ("tags", "without_tags"):
        with pytest.raises(InputError, match=said):
            select(load_suite("starter"), **{option: tags})


def test_a_damaged_audit_is_named(suite):
    (path := suite / f"audit/findings/{CLAMP}.json").parent.mkdir(parents=True)
    path.write_text("{")
    with pytest.raises(InputError, match=r"clamp\.json is damaged"):
        load_suite(str(suite))


def test_a_review_must_quote_the_tests_and_outlasts_a_plain_audit(suite, address, client):
    def answer(request):
        line = "assert total([1, 2]) == 3" if request.turn else "assert invented()"
        item = {"test_line": line, "demand": "A sum", "sentence": "Keep `total`."}
        return f"Here:\n```json\n{json.dumps({'unstated': [item]})}\n```"

    with ScriptedModel(answer) as model:
        flags = ("--review-with", "openai/gpt-4o", "--api-base", model.url, "--server", address)
        done = cli("audit", suite, *flags)
    assert "unstated_behaviour (model-labelled, by openai/gpt-4o): A sum" in done.stdout
    assert "Proposed: Keep `total`." in done.stdout
    assert len(model.requests) == 2 and "n * 2" not in model.requests[0].text
    assert kinds(audit(client, suite)[0]) == ["untested_change", "unstated_behaviour"]


def test_a_model_that_fails_stops_the_audit_or_its_exercise(suite, client, tmp_path):
    with ScriptedModel(lambda _: "No idea.") as model:
        assert "can't be used" in audit(client, suite, review_with=asking(model))[0].error
        model.script = lambda _: BAD_KEY
        assert "refused the key" in str(
            refusal(lambda: audit(client, suite, review_with=asking(model)))
        )
        with configured(tmp_path) as guarded:
            denied = refusal(lambda: audit(guarded, "starter", strengthen_with=asking(model)))
        assert "allow_api_base" in str(denied)


def strengthening(test, fair=True, basis="drop the spaces around a text", mended=None):
    wrong = "clamp.py\n<<<<<<< SEARCH\n    return text.strip()\n=======\n    return text.lstrip()\n"

    def answer(request):
        if "<proposed_test>" in request.text:
            assert "strip()" not in request.text
            return json.dumps({"fair": fair, "basis": basis})
        if "<existing_test_files>" in request.text:
            told = mended and "was not kept. The solved code does not pass it." in request.text
            return f'<file path="name_test.py">\n{mended if told else test}</file>'
        return f"<solution>\n{wrong}>>>>>>> REPLACE\n</solution>"

    return ScriptedModel(answer)


def test_a_model_is_told_why_its_test_was_refused_and_may_mend_it(suite, client):
    with strengthening(NAME_TEST.replace("== 'a'", "== 'b'"), mended=NAME_TEST) as scripted:
        [found] = audit(client, suite, strengthen_with=asking(scripted))
    assert dict(found.tests) == {"name_test.py": NAME_TEST}


def test_a_models_test_is_kept_marked_and_removed_again(suite, address, client):
    [before] = load_suite(str(suite)).exercises
    with strengthening(NAME_TEST) as model:
        flags = ("--strengthen-with", "openai/gpt-4o", "--api-base", model.url)
        done = cli("audit", suite, *flags, "--server", address)
    assert "Added a model-written test: name_test.py" in done.stdout, done.stderr
    [after] = load_suite(str(suite)).exercises
    assert after.all_tags[-2:] == ("model_written_tests", "no_findings")
    assert finished(client, spec(suite=suite)).summary.checks.total == 3
    cli("audit", suite, "--remove-tests", "--tag", "model_written_tests", "--server", address)
    [again] = load_suite(str(suite)).exercises
    assert (again.digest, again.all_tags[-1]) == (before.digest, "untested_change")


@pytest.mark.parametrize(
    "model",
    [
        {"test": NAME_TEST.replace("== 'a'", "== 'b'")},
        {"test": NAME_TEST.replace("' a '", "'a'")},
        {"test": NAME_TEST, "fair": False},
        {"test": NAME_TEST, "basis": "words that nobody wrote"},
    ],
    ids=["the reference fails it", "it catches nothing", "unfair", "with no basis"],
)
def test_any_other_test_is_dropped(suite, client, model):
    with strengthening(**model) as scripted:
        [found] = audit(client, suite, strengthen_with=asking(scripted))
    assert (dict(found.tests), kinds(found)) == ({}, ["untested_change", "surviving_fault"])
    assert found.findings[1].labelled_by == "openai/gpt-4o"
