// What data.py gave the page. An entry is a run with its summary, rank and standing in one scope.

const overview = JSON.parse(byId("overview").textContent);
const EXERCISES = overview.exercises.map((exercise, index) => ({ ...exercise, index }));
const RUNS = overview.scopes[0].entries.map(({ run: index }, place) => ({ ...overview.runs[index], index, place }));
const SUITES = distinct(RUNS.map((run) => run.conditions.suite));
const CAUSES = distinct(overview.scopes[0].entries.flatMap(({ summary }) => Object.keys(summary.causes))).sort();

const NAMESAKES = grouped(EXERCISES, ({ exercise }) => exercise);

const runById = (id) => RUNS.find((run) => run.id === id);

const SCOPES = overview.scopes.map(({ key, rows, entries }) => ({
  key,
  title: key === "all" ? "All exercises" : key.replace(/^[^:]+:?/, (kind) =>
    kind[0].toUpperCase() + kind.slice(1).replaceAll("_", " ").replace(":", ": ")),
  exercises: rows.map((index) => EXERCISES[index]),
  entries: entries.map((entry) => ({ ...entry, run: runById(overview.runs[entry.run].id) })),
}));

const scopesOf = (runs) => SCOPES.filter((scope) => scope.entries.some(({ run }) => runs.includes(run)));
const samplesOf = (exercise, run) => exercise.cells[run.index] ?? [];
const trialsOf = (runs, exercises) =>
  runs.flatMap((run) => exercises.flatMap((exercise) => samplesOf(exercise, run).map((sample) => ({ run, exercise, sample }))));

const isSolved = ({ outcome }) => outcome === "solved";
const isGraded = ({ outcome }) => outcome === "solved" || outcome === "unsolved";
const disagree = (shares) => distinct(shares.filter(present)).length > 1;
const isFlagged = ({ flags }) => flags.length > 0;

function shareSolved(samples) {
  const graded = samples.filter(isGraded);
  return graded.length ? graded.filter(isSolved).length / graded.length : null;
}
