"""Times the page of a report of 10 runs of 225 trials, in the browser.

    python benchmarks/report_page.py

It counts the CPU time of the page's main thread, on which a busy machine has little effect.
"""

import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import BrowserContext

from evaluator.analysis.report import render

sys.path.append(str(Path(__file__).parent.parent))
from tests.analysis.browser import chromium
from tests.analysis.made_runs import season

_TOOLS = """
window.$ = (selector) => document.querySelector(selector);
window.painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
window.until = (selector) => new Promise((done) => {
  const look = () => ($(selector) ? done() : setTimeout(look, 50));
  look();
});
window.change = (selector, value, event) => {
  $(selector).value = value;
  $(selector).dispatchEvent(new Event(event));
};
"""
_STEPS = {
    "open: tables and grid": 'await until("#grid button.cell")',
    "open: the charts after that": 'await until("body[data-charts=drawn]")',
    "scroll to the grid": '$("#grid").scrollIntoView()',
    "filter by name": 'change("#search", "go/", "input")',
    "clear the filter": 'change("#search", "", "input")',
    "sort": '$("#grid th:nth-child(3) button").click()',
    "open a trial": '$("#grid button.cell").click(); await until("dialog[open]")',
    "close it": '$("dialog [aria-label=Close]").click()',
    "choose a language, with all charts": (
        'change("#scope", "language:go", "change"); await until("body[data-charts=drawn]")'
    ),
}


def _steps(context: BrowserContext, file: Path) -> Iterator[tuple[str, float]]:
    context.add_init_script(_TOOLS)
    page = context.new_page()
    session = context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    page.goto(file.as_uri(), wait_until="commit")
    before = 0
    for name, step in _STEPS.items():
        page.evaluate(f"async () => {{ {step}; await painted(); }}")
        metrics = {m["name"]: m["value"] for m in session.send("Performance.getMetrics")["metrics"]}
        yield name, (metrics["TaskDuration"] - before) * 1000
        before = metrics["TaskDuration"]
    yield (
        "first paint (wall time)",
        page.evaluate("performance.getEntriesByType('paint')[0].startTime"),
    )


def main() -> None:
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        file = Path(folder, "report.html")
        file.write_text(render(season(10, 225, words=500).documents(), "Speed", False), "utf-8")
        print(f"size: {file.stat().st_size / 1e6:.1f} MB")
        for _ in range(3):
            with browser.new_context(offline=True) as context:
                for name, took in _steps(context, file):
                    times[name].append(took)
    for name, each in times.items():
        print(f"{name}: {statistics.median(each):.0f} ms")


if __name__ == "__main__":
    main()
