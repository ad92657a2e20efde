import gzip
import json
import re
import shutil
from base64 import b64decode

import pytest

from evaluator.cli.comparisons import print_comparisons
from tests.analysis.made_runs import MadeRuns, trials
from tests.product import CLAMP, cli, finished, own_suite, right, spec, wrong
from tests.scripted_model import ScriptedModel

pytestmark = pytest.mark.toolchain


def unpacked(report):
    """The page, and all the transcripts that are packed in it."""
    page = report.read_text(encoding="utf-8")
    packs = re.findall(r'id="transcripts-\d+">([^<]*)<', page)
    return page + "".join(gzip.decompress(b64decode(each)).decode() for each in packs)


def test_compare_says_what_is_noise_and_what_differs(capsys):
    made = MadeRuns()
    a = made.add("\x1b[2J[bold]a", trials("s" * 12 + "u" * 3 + "s" * 25 + "e"))
    b = made.add("b", trials("u" * 12 + "s" * 29), conditions={"temperature": "1"})
    [found] = made.compared(a, b)["comparisons"]
    wanted = {"a": a.id, "b": b.id, "pairs": 40, "only_a": 12, "only_b": 3, "difference": 0.225}
    assert found.items() >= (wanted | {"unpaired": 1, "partial": True}).items()
    assert round(found["p_value"], 3) == 0.035
    assert found["conditions"] == {"temperature": {"a": None, "b": "1"}}
    print_comparisons([a, b], made.compared(a, b))
    said = capsys.readouterr().out
    assert "A is better" in said and "B won 3: python/e012" in said
    assert "\x1b" not in said and r"\x1b[2J[bold]a" in said
    print_comparisons([a, a], made.compared(a, a))
    assert "within noise" in capsys.readouterr().out


def test_real_runs_are_compared_reported_and_exported(address, client, tmp_path):
    # The retry's reply quotes its prompt, as models and agents do.
    def script(request):
        quote = " ".join(re.findall(r"test_\w+", request.last))
        return f"About {quote}.\n\n{right()}" if request.turn else wrong()

    with ScriptedModel(script) as model:
        run = finished(client, spec(model))
    noop = finished(client, spec("noop"))
    first = client.get_trial(run.id, CLAMP).attempts[0].transcript.verdict
    secret = re.findall(r"test_\w+", first.cases[0].name)[-1]
    assert secret in model.requests[1].last

    def command(*arguments):
        done = cli(*arguments, run.id, noop.id, "--server", address, cwd=tmp_path)
        assert done.returncode == 0, done.stderr
        return done.stdout

    [found] = json.loads(command("compare", "--json"))["comparisons"]
    assert (found["only_a"], found["difference"], found["p_value"]) == (1, 1, 1)

    command("report", "--output", "all.html")
    command("report", "--output", "new/public.html", "--hide-tests")
    assert secret in unpacked(tmp_path / "all.html")
    public = unpacked(tmp_path / "new/public.html")
    assert secret not in public and "clamp_test" not in public and "def clamp" in public
    assert secret not in command("export", "--format", "jsonl", "--hide-tests")

    command("export", "--format", "files")
    reply = tmp_path / "export/openai_gpt-4o/python/clamp/attempt-2/reply.md"
    assert reply.read_text().endswith(right()) and (reply.parent / "code/clamp.py").is_file()
    again = cli("export", run.id, "--format", "files", "--server", address, cwd=tmp_path)
    assert again.returncode == 2 and "exists already" in again.stderr


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["compare", "abc"], "two runs"),
        (["export", "abc", "--format", "xls"], "aider-yaml"),
        (["report", "abc", "--output", "."], "folder"),
        (["report", "abc", "--output", f"{__file__}/new/report.html"], "is no folder"),
    ],
)
def test_wrong_input_gets_one_line(arguments, named):
    done = cli(*arguments)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1) and named in done.stderr


def test_show_has_the_reference_for_as_long_as_the_suite_is_there(client, address, tmp_path):
    own_suite(tmp_path / "suite")
    run = finished(client, spec("noop", suite=tmp_path / "suite"))
    shown = cli("show", run.id, "--exercise", CLAMP, "--server", address).stdout
    assert "+        raise ValueError" in shown.partition("The suite's reference")[2]
    own_suite(tmp_path / "gone")
    run = finished(client, spec("noop", suite=tmp_path / "gone"))
    shutil.rmtree(tmp_path / "gone")
    assert not client.get_trial(run.id, CLAMP, with_reference=True).HasField("reference_diff")
    assert list(client.export_runs([run.id], "html"))
