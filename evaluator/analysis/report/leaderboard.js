// The tables that have a row for each run: the leaderboard with its caveats, and the retries.

// Small print that breaks only after a comma, a dot or "at".
const note = (text, kind) => el("small", { class: kind },
  text.split(/(?<=,| ·| at) /).map((phrase, index) => [index > 0 && " ", el("span", {}, phrase)]));

function runCell({ run, summary }) {
  const badges = [isLabelled(run) && run.source, summary.partial && "partial"].filter(present);
  const { edit_format: format, editor_edit_format: editors } = run.conditions;
  const facts = [editors ? `${format} + ${editors}` : format, run.settings, run.label, run.create_time.slice(0, 10), run.title.includes(run.id) && run.id];
  const name = el("div", {}, run.model, badges.map((badge) => el("span", { class: "badge" }, badge)),
    note(facts.filter(present).join(" · ")));
  return el("th", { scope: "row", title: `Run ${run.id}` }, el("div", { class: "run" }, mark(run), name));
}

function rateWords(rate, withCounts = false) {
  if (rate?.value == null) return NOTHING;
  const figure = withCounts ? `${rate.count}/${rate.total}` : percent(rate.value);
  // An exercise that was never checked may have any number of tests, so nothing bounds the rate.
  const unbounded = rate.at_least === 0 && rate.at_most === 1;
  const open = rate.at_least != null && (unbounded ? "graded only" : `may end at ${span(rate.at_least, rate.at_most)}`);
  const notes = [(withCounts ? `${percent(rate.value)} · ` : "") + span(rate.low, rate.high), open];
  return [figure, notes.filter(present).map((each) => note(each))];
}

function rangeBar({ run, summary }) {
  const rate = finalRate(summary);
  if (rate.value == null) return "";
  const at = (kind, left, more = "") => el("i", { class: kind, style: `left:${left * 100}%;${more}` });
  return el("div", { class: "range", style: `--colour:${colourOf(run)}`, "aria-hidden": "true" },
    at("span", rate.low, `width:${(rate.high - rate.low) * 100}%`),
    at("first", summary.solved_by_attempt[0].value), at("dot", rate.value));
}

function solvedWords({ summary }) {
  const flagged = summary.solved_flagged > 0 && el("small", { class: "warning" }, `⚑ ${summary.solved_flagged} flagged`);
  const recalled = summary.solved_recalled > 0 && el("small", {}, `${summary.solved_recalled} possibly recalled`);
  return [rateWords(finalRate(summary)), flagged, recalled];
}

function standingWords({ standing, exercises }) {
  if (!standing) return null;
  const { difference, significant, p_value: p, adjusted_p_value: adjusted, comparisons, pairs } = standing;
  const points = `${difference < 0 ? "−" : "+"}${Math.abs(difference * 100).toFixed(1)} points`;
  return [
    significant ? points : "within noise",
    note(significant ? odds(p) : `${points}, ${odds(p)}`),
    comparisons > 1 && odds(adjusted) !== odds(p) && note(`adjusted, ${odds(adjusted)}`),
    note(`against ${letterOf(runById(standing.against))}, on ${pairs} of ${exercises}`),
  ];
}

function passAtKWords({ summary, exercises }) {
  return known(summary.pass_at_k.at(-1), (each) => [
    percent(each.value),
    note(`k = ${each.k} · ${span(each.low, each.high)}`),
    each.exercises < exercises && el("small", { class: "warning" }, `on only ${each.exercises} of ${exercises} exercises`),
  ]);
}

function costWords({ summary }) {
  return known(summary.usage.cost, (cost) => (summary.unpriced_replies
    ? [`over ${money(cost)}`, el("small", { class: "warning" }, `${summary.unpriced_replies} unpriced`)]
    : [money(cost), known(perTrial(summary, "cost"), (each) => el("small", {}, `${money(each)} a trial`))]));
}

const rateColumn = (pick, withCounts) => ({ summary }) =>
  pick(summary).total ? rateWords(pick(summary), withCounts) : null;

// [heading, content, class]. A column is left out when its content is null for every entry.
const LEADERBOARD = [
  ["Rank", ({ rank }) => rank, "rank"],
  ["Solved", solvedWords, "lead"],
  ["First try", ({ summary }) => rateWords(summary.solved_by_attempt[0]), "lead"],
  ["", rangeBar, "bar-column"],
  ["Against the best", standingWords],
  ["Total cost", costWords],
  ["Time a trial", ({ summary }) => known(perTrial(summary, "seconds"), duration)],
  ["pass@k", passAtKWords],
  ["Checks", rateColumn((summary) => summary.checks, true)],
  ["Well-formed", rateColumn((summary) => summary.well_formed)],
  ["Regressions", ({ summary: s }) => s.tests_fixed + s.tests_broken
    ? [s.regressions, note(`${s.tests_fixed} fixed, ${s.tests_broken} broken`)] : null],
  ["Steps a trial", ({ summary }) => known(perTrial(summary, "steps"), (steps) => steps.toFixed(1))],
];

const RETRIES = [
  ["First-try checks", rateColumn((summary) => summary.first_checks, true)],
  ["Rescued by a retry", rateColumn((summary) => summary.rescued, true)],
  ["Rescued after", ({ summary }) => listed(summary.rescued_causes), "words"],
  ["Strictly well-formed", rateColumn((summary) => summary.strict_well_formed)],
  ["Repairs", ({ summary }) => listed(summary.repairs), "words"],
];

function drawEntries(id, allColumns, entries) {
  const columns = allColumns.filter(([, content]) => entries.some((entry) => content(entry) != null));
  const groups = [...grouped(entries, (entry) => entry.group).values()];
  const rows = groups.map((group) => [
    groups.length > 1 && el("tr", { class: "group" }, el("th", { colspan: columns.length + 1 },
      el("div", {}, `${group[0].run.conditions.suite} · ${counted(group[0].exercises, "exercise")}`))),
    group.map((entry) =>
      el("tr", {}, runCell(entry), columns.map(([, content, kind]) =>
        el("td", { class: kind }, content(entry) ?? NOTHING)))),
  ]);
  const headings = columns.map(([heading, , kind]) => el("th", { class: kind === "words" && kind }, heading));
  fillTable(id, [el("th", {}, "Run"), headings], rows);
}

const OF_THE_MODEL = /^(editor_)?(model|api_base|param\.\w+_cost_per_token)$/;
const conditionNames = (runs) => distinct(runs.flatMap((run) => Object.keys(run.conditions))).sort();
const differs = (runs, name) => distinct(runs.map((run) => run.conditions[name])).length > 1;

function drawCaveats(entries) {
  const runs = entries.map(({ run }) => run);
  const caveats = distinct(runs.map((run) => run.conditions.suite)).map((suite) => {
    const peers = runs.filter((run) => run.conditions.suite === suite);
    const names = conditionNames(peers).filter((name) => !OF_THE_MODEL.test(name) && differs(peers, name));
    return names.length > 0 && `Conditions that differ between the runs of ${suite}: ${names.join(", ")}.`;
  });
  if (distinct(entries.map((entry) => entry.group)).length > 1) {
    caveats.unshift("These runs did not all have the same exercises. A rank holds only within its group.");
  }
  if (entries.some(({ standing }) => standing?.comparisons > 1)) {
    caveats.push("Each p is the one that `evaluator compare` gives for that pair on these exercises. Among many comparisons some look "
      + "real by chance, so “within noise” goes by p adjusted for all those of the suite here (Benjamini-Hochberg).");
  }
  for (const { run, summary } of entries) {
    caveats.push(
      summary.partial && `${run.title} has ${counted(summary.errors + summary.unfinished, "ungraded trial")}, and is ranked as if none of them were solved.`,
      summary.unpriced_replies > 0 && summary.usage.cost != null && `${run.title} has replies of unknown price, so it cost more than is shown, and is not in the chart of costs.`,
      run.conditions.sandbox?.startsWith("none") && `${run.title} was graded without a sandbox.`,
    );
  }
  byId("caveats").replaceChildren(...caveats.filter(present).map((caveat) => el("li", {}, caveat)));
}
