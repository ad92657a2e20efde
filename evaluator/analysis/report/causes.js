// Why trials went unsolved: a bar for each group, whose parts lead to the trials in the grid.

const CAUSE_COLOURS = {
  failed_tests: "#5b7fe0", compile_error: "#e8923c", no_edit: "#a06cd5", truncated: "#2fae9b",
  timeout: "#d9b630", malformed: "#d9534f", unknown: "#9aa3b2",
};
const SPARE_COLOURS = ["#d9534f", "#ef9a9a", "#a33a5b", "#7bb661", "#58b7dd", "#b08968", "#e377c2", "#55617a"];
const OTHER_CAUSES = CAUSES.filter((cause) => !(cause in CAUSE_COLOURS));
const causeColour = (cause) => CAUSE_COLOURS[cause] ?? SPARE_COLOURS[OTHER_CAUSES.indexOf(cause) % SPARE_COLOURS.length];

const CAUSE_GROUPS = new Map([
  ["run", { words: "By run", key: ({ run }) => run.id }],
  ["model", { words: "By model", key: ({ run }) => run.model }],
  ["language", { words: "By language", key: ({ exercise }) => exercise.language }],
  ["format", { words: "By edit format", key: ({ run }) => run.conditions.edit_format }],
]);

function causeRow(by, name, trials) {
  const runs = distinct(trials.map(({ run }) => run));
  const narrowed = by === "language" ? { runs: "", search: `${name}/` } : { runs: runs.map((run) => run.id).join(), search: "" };
  const causes = [...grouped(trials.filter(({ sample }) => sample.cause), ({ sample }) => sample.cause)]
    .sort((a, b) => b[1].length - a[1].length)
    .map(([cause, { length }]) => ({
      words: `${spoken(cause)} ${length}`,
      share: length / trials.length,
      colour: `background:${causeColour(cause)}`,
      onclick: () => showInGrid({ only: `cause:${cause}`, ...narrowed }),
    }));
  const unsolved = trials.filter(({ sample }) => sample.cause).length;
  return el("li", {},
    el("div", { class: "run" }, by === "run" ? runKey(runs[0]) : name),
    el("div", {},
      el("div", { class: "bar", "aria-hidden": "true" }, causes.map(({ words, share, colour, onclick }) =>
        el("i", { style: `${colour};width:${share * 100}%`, title: words, onclick }))),
      el("div", { class: "causes" }, el("span", {}, `${unsolved} of ${trials.length} unsolved`),
        causes.map(({ words, colour, onclick }) => el("button", { onclick }, el("i", { style: colour }), words)))));
}

function drawCauses({ runs, exercises, causes: by }) {
  const graded = trialsOf(runs, exercises).filter(({ sample }) => isGraded(sample));
  const groups = [...grouped(graded, CAUSE_GROUPS.get(by).key)];
  offer("causes-by", [...CAUSE_GROUPS].map(([value, { words }]) => [value, words]), by);
  byId("causes").replaceChildren(...(groups.length ? groups.map(([name, trials]) => causeRow(by, name, trials)) : [el("li", { class: "muted" }, NONE_GRADED)]));
}
