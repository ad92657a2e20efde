"""`run --config`, with models whose servers are real processes."""

import json
import re
import shlex
import signal
import sys
from pathlib import Path

import psutil
import pytest
from evaluator_client import v1

from evaluator.cli.tournament.weights import are_the_same, served_weights, started_files
from tests.product import CLAMP, cli, cli_runs, eventually, free_address, right, started, wrong
from tests.scripted_model import ScriptedModel

pytestmark = pytest.mark.toolchain

ROOT = Path(__file__).parents[2]


class Lineup:
    def __init__(self, folder):
        self.folder, self.address = folder, free_address()
        self.file = folder / "models.toml"
        (folder / "right").write_text(right())
        (folder / "wrong").write_text(wrong())
        (folder / "events").touch()
        self.file.write_text(
            f'exercises = ["{CLAMP}"]\nedit_format = "whole"\ntemperature = 0.5\n'
            f'api_base = "http://{self.address}/v1"\n'
        )

    def command(self, manner):
        words = [
            sys.executable,
            "-m",
            "tests.cli.model_process",
            self.address.split(":")[1],
            manner,
        ]
        return f"PYTHONPATH={shlex.quote(str(ROOT))} {shlex.join(words)}"

    def add(self, name, **keys):
        keys = {"name": name, "model": "openai/local", "start": self.command(name)} | keys
        lines = [f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None]
        self.file.write_text("\n".join([self.file.read_text(), "[[models]]", *lines, ""]))

    def events(self, kind):
        lines = [line.split() for line in (self.folder / "events").read_text().splitlines()]
        return [(manner, int(pid)) for manner, event, pid in lines if event == kind]

    def started(self):
        return [manner for manner, _ in self.events("start")]

    def left_over(self):
        return [pid for _, pid in self.events("start") if psutil.pid_exists(pid)]


@pytest.fixture
def lineup(tmp_path):
    return Lineup(tmp_path)


def test_each_model_is_started_measured_and_stopped_once(lineup, address):
    lineup.add("knows")
    lineup.add("broken", start="echo no such file: broken.gguf; exit 7")
    lineup.add("learns", temperature=0.9, stop="touch stopped")
    command = ("run", "--config", lineup.file, "--samples", 2, "--server", address)
    done = cli(*command)
    assert done.returncode == 1, done.stderr
    assert re.search(r"broken did not start.*code 7.*no such file: broken.gguf", done.stderr)
    assert re.search(r"clamp +10/10 +[\d.]+ s +\d/10 → 10/10 +[\d.]+ s", done.stdout)
    assert re.search(r"knows +2/2 +10/10 +2/2 +10/10 +42.5 +40 ", done.stdout)
    assert re.search(r"learns\* +0/2 +\d/10 +2/2 +10/10 +42.5 +80 ", done.stdout)
    assert "learns overrides temperature=0.9" in done.stdout
    assert (lineup.folder / "stopped").exists()
    assert (lineup.left_over(), lineup.events("overlap")) == ([], [])

    lineup.add("newcomer")
    knows, learns, _ = cli_runs(*command, code=1)
    assert lineup.started() == ["knows", "learns", "newcomer"]
    assert knows["id"] in done.stdout and learns["id"] in done.stdout
    assert (knows["model"], knows["conditions"]["temperature"]) == ("knows", "0.5")
    assert (learns["overrides"], learns["conditions"]["temperature"]) == (
        ["temperature=0.9"],
        "0.9",
    )
    assert learns["conditions"]["server.model_path"] == "learns.gguf"
    assert learns["conditions"]["server.n_ctx"] == "4096"


def test_an_entry_is_evaluated_anew_when_what_it_measures_changes(lineup, address):
    lineup.add("knows", temperature=0.9)
    lineup.add("other")
    command = ("run", "--config", lineup.file, "--model", "knows", "--server", address)
    cli_runs(*command)
    [flagged] = cli_runs(*command, "--temperature", 0.1)
    assert (flagged["conditions"]["temperature"], flagged["overrides"]) == ("0.1", [])
    lineup.file.write_text(lineup.file.read_text().replace(" knows", " requantised"))
    cli_runs(*command)
    cli_runs(*command, "--again")
    assert lineup.started() == ["knows", "knows", "requantised", "requantised"]


def test_a_port_that_answers_before_the_start_is_not_measured(lineup, address):
    with ScriptedModel(lambda request: right()) as stranger:
        lineup.add("knows", api_base=stranger.url)
        lineup.add("slow", start="sleep 600", start_timeout=0.3)
        done = cli("run", "--config", lineup.file, "--server", address, "--json")
    taken, slow = json.loads(done.stdout)["failures"]
    assert "already answers" in taken["error"] and "start_timeout" in slow["error"]
    assert (done.returncode, stranger.requests, lineup.started()) == (1, [], [])


def test_a_server_that_goes_to_the_background_is_stopped_too(lineup, address):
    lineup.add("knows", start=f"setsid env {lineup.command('knows')} &")
    [run] = cli_runs("run", "--config", lineup.file, "--server", address)
    assert (run["summary"]["solved"], lineup.started(), lineup.left_over()) == (1, ["knows"], [])


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_tournament_leaves_no_process_and_goes_on_where_it_was(lineup, request, how):
    lineup.add("stalls")
    command = ("run", "--config", lineup.file, "--samples", 2)
    with started(*command) as process:
        eventually(lambda: len(lineup.events("call")) == 2)
        [first] = eventually(lambda: [r for r in cli_runs("list") if r["summary"]["solved"]])
        process.send_signal(how)
        said = process.communicate()[1]
    if how is signal.SIGINT:
        assert (process.returncode, lineup.left_over()) == (130, [])
        assert "To go on: evaluator run --config" in said
    eventually(lambda: not lineup.left_over())
    (lineup.folder / "go-on").touch()
    [run] = cli_runs(*command, "--server", request.getfixturevalue("address"))
    assert (run["id"], run["summary"]["solved"], len(lineup.events("call"))) == (first["id"], 2, 3)


@pytest.mark.parametrize(
    ("flags", "keys", "said"),
    [
        (["--model", "know"], {}, "Did you mean knows"),
        (["--detach"], {}, "Leave out --detach"),
        ([], {"model": "nonsense"}, "second: unknown provider"),
    ],
)
def test_a_slip_in_any_entry_is_found_before_the_first_starts(lineup, address, flags, keys, said):
    lineup.add("knows")
    lineup.add("second", **keys)
    done = cli("run", "--config", lineup.file, "--server", address, *flags)
    assert (done.returncode, done.stderr.count("\n"), lineup.started()) == (2, 1, [])
    assert said in done.stderr


def test_an_entry_is_evaluated_anew_when_the_file_that_its_server_loads_is_replaced(
    lineup, address
):
    weights = lineup.folder / "knows.gguf"
    weights.write_text("first")
    lineup.add("knows", start=f"{lineup.command('knows')} events >server.log")
    command = ("run", "--config", lineup.file, "--server", address)
    ids = [cli_runs(*command)[0]["id"] for _ in range(2)]
    weights.write_text("other")
    assert ids[0] == ids[1] != cli_runs(*command)[0]["id"]


@pytest.mark.parametrize(
    ("start", "file", "counts"),
    [
        ("llama-server -m 'my models/a.gguf'", "my models/a.gguf", True),
        ("cd models && serve --model=tuned", "models/tuned", True),
        ("serve -m a-00001-of-00002.gguf", "a-00002-of-00002.gguf", True),
        ("vllm serve $WEIGHTS", "tuned/model.safetensors", True),
        ("sh go.sh", "b.gguf", True),
        ("ollama serve", "ollama/manifests/registry/library/tuned/latest", True),
        ("serve -m a.gguf >model.txt 2>&1", "model.txt", False),
        ("serve --log-file model.txt", "model.txt", False),
        ("cd models && serve -m a.gguf", "models/other.gguf", False),
    ],
)
def test_the_files_that_a_start_command_reads_are_watched(
    tmp_path, monkeypatch, start, file, counts
):
    monkeypatch.setenv("WEIGHTS", "tuned")
    monkeypatch.setenv("OLLAMA_MODELS", str(tmp_path / "ollama"))
    (tmp_path / "go.sh").write_text("# It's quick.\nexec serve \\\n  -m b.gguf\n")
    (tmp_path / "a-00001-of-00002.gguf").touch()
    (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / file).write_text("first")
    before = started_files(start, "ollama_chat/tuned", tmp_path)
    (tmp_path / file).write_text("another")
    assert (started_files(start, "ollama_chat/tuned", tmp_path) != before) == counts


@pytest.mark.parametrize(
    ("model", "path", "page"),
    [
        ("openai/m", "/props", '{"model_path": "%s.gguf"}'),
        ("hosted_vllm/m", "/v1/models", '{"data": [{"id": "m", "root": "%s"}]}'),
        ("ollama_chat/m", "/api/tags", '{"models": [{"name": "m:latest", "digest": "%s"}]}'),
    ],
)
def test_a_server_that_is_always_up_is_asked_what_it_has_loaded(tmp_path, model, path, page):
    with ScriptedModel(str, {path: json.loads(page % "first")}) as server:
        options = v1.ModelOptions(model=model, api_base=server.url)
        then = served_weights(options, tmp_path)
        assert are_the_same(then, served_weights(options, tmp_path), tmp_path)
        server.pages[path] = json.loads(page % "other")
        assert not are_the_same(then, served_weights(options, tmp_path), tmp_path)
