from dataclasses import replace

import pytest

from evaluator.analysis.report import render
from tests.analysis.browser import DRAWN, chromium, opened
from tests.analysis.made_runs import (
    SECRET,
    MadeRuns,
    attempt,
    informed_retry,
    season,
    trial,
    trials,
)

pytestmark = pytest.mark.browser

TRICK = '</script><script>alert(1)</script><img src=x onerror=alert(2)><a href="//x">{{ 7*7 }}</a>'
PHONE, DESKTOP = {"width": 390, "height": 760}, {"width": 1280, "height": 760}
IS_UNCOVERED = """(node) => {
  const box = node.getBoundingClientRect();
  return [[box.left + 4, box.top + 4], [box.right - 4, box.bottom - 4]]
    .every((point) => node.contains(document.elementFromPoint(...point)));
}"""


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


def written(folder, made, title="Results", hide_tests=False):
    file = folder / "report.html"
    file.write_text(render(made.documents(hide_tests), title, hide_tests), encoding="utf-8")
    return file


def varied():
    """run0 to run10 share 30 exercises. The others each have some of their own."""
    made = season(11, 30)
    tries = ("s", "s", "u", "s", "s"), ("s", "u", "s", "s", "u"), ("u", "e", "e", "e", "e")
    samples = [
        (replace(record, exercise=f"python/sampled-{index}", sample=sample), told)
        for index, letters in enumerate(tries)
        for sample, (record, told) in enumerate(trials(letters))
    ]
    made.add("sampled", samples, samples=5)
    unchecked = trial("go/unchecked", error="down", tests_total=None)
    made.add("tools", [trial("go/tools", *informed_retry()), unchecked])
    return made


@pytest.fixture(scope="module")
def report(browser, tmp_path_factory):
    with opened(browser, written(tmp_path_factory.mktemp("report"), varied())) as page:
        yield page


@pytest.fixture
def page(report):
    report.set_viewport_size(DESKTOP)
    report.evaluate("location.hash = ''")
    report.wait_for_selector(DRAWN)
    return report


def shown(page):
    return page.locator("#grid tbody th").all_text_contents()


def row_of(page, name):
    return page.locator("#leaderboard tr", has_text=name).text_content()


def solved(run):
    return {each["exercise"] for each in run["trials"] if each["outcome"] == "solved"}


def test_it_ranks_charts_filters_and_sorts(page):
    best = max(varied().documents()[:11], key=lambda run: run["summary"]["solved"])
    rate = best["summary"]["solved_by_attempt"][-1]
    assert page.locator("#leaderboard .lead").first.text_content() == (
        f"{rate['value']:.1%}{rate['low'] * 100:.0f}–{rate['high'] * 100:.0f}"
    )
    for chart in ("by-cost", "by-time", "history"):
        assert page.locator(f"#{chart} .point").count() == 13
    assert page.locator("#history .js-line[d*=L]").count() == 3
    looks = page.locator("#by-cost .point").evaluate_all(
        "(points) => points.map((point) => point.style.fill + point.getAttribute('d'))"
    )
    assert len(set(looks)) == 13

    page.fill("#search", "GO/TASK-00")
    assert shown(page) == ["go/task-001", "go/task-007"]
    page.fill("#search", "")
    page.click(f"#sort-{best['id']}")
    unsolved = [each["exercise"] for each in best["trials"] if each["cause"]]
    assert unsolved and shown(page)[: len(unsolved)] == unsolved
    for grouping, bars in (("model", 5), ("format", 1), ("language", 6)):
        page.select_option("#causes-by", grouping)
        assert page.locator("#causes .bar").count() == bars
    page.click("#theme")
    assert page.get_attribute("html", "data-theme") == "dark"


def test_every_view_has_an_address(page):
    page.select_option("#scope", "language:rust")
    page.select_option("#only", "disagree")
    page.locator("#search").press_sequentially("005")
    page.locator("#grid button.unsolved").first.click()
    page.wait_for_selector("dialog[open]")
    text = page.text_content("dialog")

    page.reload()
    page.wait_for_selector("dialog[open]")
    assert page.text_content("dialog") == text and shown(page) == ["rust/task-005"]
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")
    page.go_back()
    assert (page.input_value("#search"), len(shown(page))) == ("", 5)
    page.go_back()
    page.go_back()
    assert (page.input_value("#scope"), page.input_value("#only")) == ("all", "")
    assert len(shown(page)) == 35
    page.go_forward()
    assert (page.input_value("#scope"), len(shown(page))) == ("language:rust", 5)

    page.evaluate("location.hash = 'scope=x&only=constructor&runs=x&exercise=x&run=run0&a=x'")
    page.wait_for_selector("#shown >> text=35 of 35")


def test_a_cause_lists_its_trials_and_opens_the_matching_sample(page):
    page.locator("#causes li", has_text="sampled").get_by_text("failed tests 4").click()
    assert shown(page) == [f"python/sampled-{index}" for index in range(3)]
    assert page.locator("#grid thead th").count() == 3
    page.keyboard.press("Enter")
    page.wait_for_selector("dialog[open]")
    assert page.input_value("#sample") == "2"
    assert page.get_by_text("failed: test_one\n    expected 1, got 2").first.is_visible()
    page.keyboard.press("Escape")
    assert "exercise=" not in page.url


def test_two_runs_are_compared_side_by_side(page):
    runs = varied().documents()
    won, lost = solved(runs[1]) - solved(runs[5]), solved(runs[5]) - solved(runs[1])
    page.select_option("#a", "run1")
    page.select_option("#b", "run5")
    assert page.locator("#differences tbody th").all_text_contents() == sorted(won) + sorted(lost)
    page.locator("#differences button").last.click()
    page.wait_for_selector("dialog[open]")
    left, right = page.locator("dialog article").all()
    assert "unsolved" in left.locator(".cell").text_content()
    assert right.locator(".cell").text_content() == "solved"
    assert left.bounding_box()["y"] == right.bounding_box()["y"]


def test_no_figure_misleads(page):
    assert "on only 2 of 3 exercises" in row_of(page, "sampled")
    assert "$0.02" in row_of(page, "tools") and "$0.15" in row_of(page, "sampled")
    assert "at 0–100" not in row_of(page, "tools") and "graded only" in row_of(page, "tools")
    ranks = page.locator("#leaderboard .rank").all_text_contents()
    assert ranks[0] == "1" and ranks[11:] == ["–", "–"]
    page.select_option("#only", "never")
    assert "python/sampled-2" in shown(page) and "go/unchecked" not in shown(page)
    page.select_option("#scope", "language:rust")
    assert "11 runs · 5 exercises · 55 trials" in page.text_content("#facts")
    assert page.text_content("#leaderboard").count("on 5 of 5") == 10


def test_tool_calls_and_flagged_passes_can_be_read(page):
    assert "1 flagged" in row_of(page, "tools")
    assert f"a.py:1if x == '{SECRET}'" in page.text_content("#flagged")
    page.click("#flagged button")
    page.wait_for_selector("dialog[open]")
    texts = page.locator("dialog .step pre:visible").all_text_contents()
    assert texts[:3] == ["First I edit.", "path: a.py\nnew_str:\none\ntwo", "Edited a.py."]
    assert "Raise `model.max_tokens`." in page.text_content("dialog")


def test_selecting_text_leaves_the_trial_open(page):
    page.locator("#grid button.cell").first.click()
    page.locator("dialog pre:visible").first.hover()
    page.mouse.down()
    page.mouse.move(5, 400)
    page.mouse.up()
    assert page.is_visible("dialog")
    page.mouse.click(5, 400)
    assert not page.is_visible("dialog")


def test_the_grid_is_one_tab_stop_and_its_focus_stays_in_view(page):
    page.set_viewport_size(PHONE)
    page.focus("#runs")
    down = ("Tab", "End", "ArrowLeft", "ArrowLeft", "PageDown", "PageDown", "PageDown")
    for key in (*down, "PageUp", "PageUp", *["ArrowLeft"] * 4):
        page.keyboard.press(key)
        assert page.locator("#grid :focus").evaluate(IS_UNCOVERED), key
    page.keyboard.press("Tab")
    assert page.locator("#grid :focus").count() == 0
    page.locator("#grid").evaluate("(grid) => grid.parentElement.scrollBy(0, 40)")
    page.keyboard.press("Shift+Tab")
    assert page.locator("#grid tbody :focus").evaluate(IS_UNCOVERED)
    page.keyboard.press("Shift+Tab")
    assert page.locator("#runs:focus").count() == 1


def test_a_phone_keeps_names_beside_figures_and_shows_no_empty_column(page):
    page.set_viewport_size(PHONE)
    page.locator("#leaderboard tbody tr:nth-child(2) td").last.scroll_into_view_if_needed()
    assert page.locator("#leaderboard .run").first.evaluate(IS_UNCOVERED)
    page.fill("#search", "go/tools")
    assert page.locator("#grid tbody td").all_text_contents() == ["100%", "✓ 2 ⚑"]


def test_hidden_tests_are_nowhere_in_the_page(browser, tmp_path):
    made = MadeRuns()
    made.add("tools", [trial("go/tools", *informed_retry())])
    with opened(browser, written(tmp_path, made, hide_tests=True)) as page:
        page.click("#flagged button")
        page.wait_for_selector("dialog[open]")
        assert SECRET not in page.content()
        assert "Edited a.py." in page.text_content("dialog")
        assert "test literal" in page.text_content("dialog")


def test_text_stays_text_and_odd_runs_fit_a_phone(browser, tmp_path):
    made = MadeRuns()
    tried = attempt(1, False, text=f"{TRICK}\x1b[31m", output=TRICK, prompt=TRICK)
    hostile = trial(f"a/{TRICK}", tried, tags=(TRICK, "constructor"), tier=TRICK, note=TRICK)
    flagged = trial("a/flagged", *informed_retry(TRICK))
    made.add(
        TRICK, [hostile, flagged], label=TRICK, conditions={TRICK: TRICK, "edit_format": TRICK}
    )
    made.add("dead", trials("eeee"))
    made.add("lucky", trials("seee"))
    made.add("steady", trials("ssuu"), regrade="run0")
    made.add("old", trials("su"), conditions={"suite": "other"}, imported="folder")
    with opened(
        browser, written(tmp_path, made, TRICK), viewport={"width": 360, "height": 700}
    ) as page:
        assert page.title() == page.text_content("h1") == TRICK
        names = page.locator("#leaderboard .run > div").all_text_contents()
        wanted = ("steadyregrade", "luckypartial", "deadpartial", TRICK, "oldimported")
        assert all(map(str.startswith, names, wanted)), names
        assert TRICK in page.text_content("#causes") and TRICK in page.text_content("#flagged")
        assert page.evaluate("document.documentElement.scrollWidth") == 360

        page.locator("#grid button.cell").first.click()
        page.wait_for_selector("dialog[open]")
        texts = page.locator("dialog pre").all_text_contents()
        assert texts.count(TRICK) == 3 and f"{TRICK}\\u001b[31m" in texts
        page.keyboard.press("Escape")
        page.click("#flagged button")
        page.wait_for_selector("dialog[open] .step")
        assert page.locator("img, a, main script, dialog script").count() == 0
        page.keyboard.press("Escape")

        page.select_option("#suite", "other")
        page.locator("#grid button.cell").first.click()
        page.wait_for_selector("dialog[open] >> text=No transcript was recorded.")
