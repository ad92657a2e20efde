// The tables that have a column for each run: rates by scope, and conditions.

const runHeadings = (runs) => runs.map((run) => el("th", {}, runKey(run)));

function drawBreakdown(runs) {
  const rows = scopesOf(runs).slice(1).map((scope) => el("tr", {}, el("th", { scope: "row" }, scope.title),
    runs.map((run) => {
      const summary = scope.entries.find((entry) => entry.run === run)?.summary, rate = summary && finalRate(summary);
      if (rate?.value == null) return el("td", { class: "muted" }, NOTHING);
      const title = `${rate.count} of ${rate.total}; first try ${percent(summary.solved_by_attempt[0].value)}`;
      return el("td", {}, el("div", { class: "heat", style: `--heat:${rate.value * 45}%`, title },
        `${Math.round(rate.value * 100)}%`, el("small", {}, span(rate.low, rate.high))));
    })));
  fillTable("breakdown", [el("th"), runHeadings(runs)], rows);
}

function drawConditions(runs) {
  const names = conditionNames(runs).sort((a, b) => differs(runs, b) - differs(runs, a));
  const row = (name, value, kind) => el("tr", { class: kind }, el("th", { scope: "row" }, name),
    runs.map((run) => el("td", {}, value(run) ?? NOTHING)));
  fillTable("conditions", [el("th"), runHeadings(runs)], [
    row("run", (run) => run.id),
    names.map((name) => row(name, (run) => run.conditions[name], differs(runs, name) && "differs")),
  ]);
}
