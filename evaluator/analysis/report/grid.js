// Exercises by runs, with filters.

function look(samples) {
  const [{ outcome, attempt, checks }] = samples, graded = samples.filter(isGraded);
  if (!graded.length) return ["error", "!"];
  if (samples.length > 1) {
    const share = shareSolved(samples), open = graded.length < samples.length ? " !" : "";
    const kind = share === 1 ? "solved" : share ? "mixed" : "unsolved";
    return [kind, `${graded.filter(isSolved).length} of ${graded.length}${open}`];
  }
  if (outcome === "solved") return attempt > 1 ? ["rescued", `✓ ${attempt}`] : ["solved", "✓"];
  return ["unsolved", checks ? checks.join("/") : "✕"];
}

function resultButton(samples, onclick, id) {
  const [kind, text] = look(samples), title = distinct(samples.map(outcomeWords)).join(", ");
  const flagged = samples.some(isFlagged);
  return tableButton({ id, class: `cell ${flagged ? "mixed" : kind}`, title, onclick }, text, flagged && " ⚑");
}

// `row` picks exercises. `sample` picks trials, and a cell opens the first of them.
const FILTERS = new Map([
  ["", { words: "All results" }],
  ["disagree", { words: "Runs disagree", row: ({ shares }) => disagree(shares) }],
  ["never", { words: "Never solved", row: ({ share }) => share === 0 }],
  ["always", { words: "Always solved", row: ({ samples }) => samples.every(isSolved) }],
  ["rescued", { words: "Rescued by a retry", sample: ({ attempt }) => attempt > 1 }],
  ["flagged", { words: "Flagged passes", sample: isFlagged }],
  ["ungraded", { words: "Not graded", sample: (sample) => !isGraded(sample) }],
  ...CAUSES.map((name) => [`cause:${name}`, { words: `Cause: ${spoken(name)}`, sample: ({ cause }) => cause === name }]),
]);

function gridRows({ exercises, search, only }, runs) {
  const terms = search.toLowerCase().split(/\s+/), { row: wanted = () => true, sample = () => true } = FILTERS.get(only);
  return exercises
    .filter((exercise) => {
      const words = [exercise.exercise, exercise.tier, ...exercise.tags].join(" ").toLowerCase();
      return terms.every((term) => words.includes(term));
    })
    .map((exercise) => {
      const cells = runs.map((run) => samplesOf(exercise, run)), samples = cells.flat();
      return { exercise, samples, share: shareSolved(samples), shares: cells.map(shareSolved) };
    })
    .filter((row) => row.samples.some(sample) && wanted(row));
}

const cellId = (exercise, run) => `cell-${exercise.index}-${run.index}`;

function gridCell(exercise, run, matches = () => true) {
  const samples = samplesOf(exercise, run), match = samples.find(matches);
  return el("td", { class: samples.length > 0 && !match && "unmatched" },
    samples.length > 0 && resultButton(samples, () => goToTrial(exercise, [run, match ?? samples[0]]), cellId(exercise, run)));
}

function drawGridControls({ runs, gridRuns, search, only }) {
  const chosen = gridRuns.map((run) => run.id).join();
  const several = gridRuns.length > 1 ? [[chosen, `Runs ${gridRuns.map(letterOf).join(", ")}`]] : [];
  offer("runs", [["", "All runs"], ...several, ...distinct([...runs, ...gridRuns]).map(runOption)], chosen);
  offer("only", [...FILTERS].map(([value, { words }]) => [value, words]), only);
  if (byId("search").value !== search) byId("search").value = search;
}

function drawGrid(view) {
  const chosen = view.gridRuns.length ? view.gridRuns : view.runs, rows = gridRows(view, chosen);
  const matches = FILTERS.get(view.only).sample, hasMatch = (exercise, run) => samplesOf(exercise, run).some(matches ?? (() => true));
  // A phone has room for few columns, so they go to the runs that the filter finds.
  const isShown = (exercise, run) => (narrow() ? hasMatch(exercise, run) : samplesOf(exercise, run).length);
  const runs = chosen.filter((run) => rows.some(({ exercise }) => isShown(exercise, run)));
  const whereMatched = (exercise) => matches && runs.length > 1
    && el("small", { class: "phone" }, `in ${runs.filter((run) => hasMatch(exercise, run)).map(letterOf).join(", ")}`);
  const columns = [
    { name: "exercise", heading: "Exercise", key: (row) => row.exercise.index },
    { name: "solved", heading: "Solved", key: (row) => row.share },
    ...runs.map((run) => ({ name: run.id, heading: runKey(run), key: (row) => row.shares[chosen.indexOf(run)] })),
  ];
  const direction = view.sort.startsWith("-") ? -1 : 1;
  const sorted = columns.find(({ name }) => name === view.sort.replace(/^-/, "")) ?? columns[0];
  const key = (row) => (sorted.key(row) == null ? Number.MAX_VALUE : sorted.key(row) * direction);
  rows.sort((a, b) => key(a) - key(b));

  const headings = columns.map((column) => el("th", { "aria-sort": column === sorted && (direction > 0 ? "ascending" : "descending") },
    tableButton({
      id: `sort-${column.name}`,
      onclick: () => go({ sort: (column === sorted && direction > 0 ? "-" : "") + column.name }),
    }, column.heading)));
  fillButtonTable("grid", headings, rows.map(({ exercise, share }) => el("tr", {},
    el("th", { scope: "row" }, exerciseName(exercise), whereMatched(exercise)),
    el("td", { class: "muted" }, share == null ? NOTHING : `${Math.round(share * 100)}%`),
    runs.map((run) => gridCell(exercise, run, matches)))));
  const elsewhere = view.gridRuns.filter((run) => !view.runs.includes(run)).map(letterOf).join(", ");
  byId("shown").textContent = `${rows.length} of ${counted(view.exercises.length, "exercise")}.${elsewhere && ` None of them was in run ${elsewhere}.`}`;
  drawGridControls(view);
  byId("grid").parentElement.scrollTop = 0;
  if (matches && firstMatch()) revealColumn(firstMatch());
}

const firstMatch = () => byId("grid").querySelector("tbody td:not(.unmatched) button");

function revealColumn(button) {
  const box = byId("grid").parentElement;
  box.scrollLeft = 0;
  box.scrollLeft = button.getBoundingClientRect().right + 4 - box.getBoundingClientRect().right;
}

function showInGrid(filters) {
  go(filters);
  byId("grid-section").scrollIntoView();
  firstMatch()?.focus({ preventScroll: true });
}
