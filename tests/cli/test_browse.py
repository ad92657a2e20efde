"""What `list`, `show` and `compare` print, in a pipe and in a terminal of 80 columns."""

import pytest

from evaluator.cli.comparisons import print_comparisons
from evaluator.cli.scores import print_runs
from evaluator.cli.terminal import out
from tests.analysis.made_runs import MadeRuns, trials
from tests.product import cli, finished, spec
from tests.scripted_model import Completion, ScriptedModel


@pytest.fixture
def screen(monkeypatch, capsys):
    monkeypatch.setattr(out, "_force_terminal", True)
    monkeypatch.setattr(out, "_color_system", None)
    monkeypatch.setattr(out, "_width", 80)
    monkeypatch.setattr(out, "_height", 24)
    return lambda: capsys.readouterr().out


def test_a_terminal_breaks_prose_between_words(screen):
    made = MadeRuns()
    runs = [made.add("a", trials("s" * 20)), made.add("b", trials("u" * 20))]
    print_comparisons(runs, made.compared(*runs))
    said = screen()
    assert max(map(len, said.splitlines())) <= 80
    assert said.count("python/e0") == 20


def test_a_narrow_list_keeps_what_tells_runs_apart(screen):
    made = MadeRuns()
    names = {"polyglot": "openai/coder-32b", "maintenance": "openai/coder-32b via ./my-agent.sh -v"}
    print_runs([made.add(m, trials("su"), conditions={"suite": s}) for s, m in names.items()])
    said = screen()
    assert all(name in said for name in (*names, "first try", "solved"))


def test_in_a_pipe_a_run_is_one_line_with_every_column(capsys):
    name = "a very long name " * 12
    print_runs([MadeRuns().add(name, trials("su"))])
    header, _, row = capsys.readouterr().out.splitlines()
    assert name.strip() in row and "succeeded" in row and "cost" in header


@pytest.mark.toolchain
def test_filters_of_show_choose_trials_and_leave_the_score_whole(address, client):
    with ScriptedModel(lambda _: Completion("It goes on", finish_reason="length")) as model:
        run = finished(client, spec(model))

    def show(*filters):
        return cli("show", run.id, "--server", address, *filters)

    none = show("--outcome", "solved").stdout
    assert none.startswith("No trial matches.") and "raise --max-tokens" in none
    assert "python/clamp" in show("--outcome", "unsolved", "--language", "python").stdout
    assert "has no sample 1. It has 1 sample, numbered from 0." in show("--sample", 1).stderr
    assert "Did you mean python/clamp?" in show("--exercise", "clmp").stderr
