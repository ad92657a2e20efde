// The address after "#" is the page's only state. Controls change it, and the page is drawn from it.

const address = () => new URLSearchParams(location.hash.slice(1));

// An empty value removes its name.
function go(changes, { replace = false } = {}) {
  const next = address();
  for (const [name, value] of Object.entries(changes)) {
    if (present(value)) next.set(name, value);
    else next.delete(name);
  }
  if (`${next}` !== `${address()}`) history[replace ? "replaceState" : "pushState"](null, "", `#${next}`);
  draw();
}

// What the address asks for. Whatever this report doesn't have falls back to its default.
function currentView() {
  const given = Object.fromEntries(address());
  const suite = SUITES.includes(given.suite) ? given.suite : "";
  const suiteRuns = RUNS.filter((run) => !suite || run.conditions.suite === suite);
  const scope = scopesOf(suiteRuns).find(({ key }) => key === given.scope) ?? SCOPES[0];
  const entries = scope.entries.filter(({ run }) => suiteRuns.includes(run));
  const runs = entries.map(({ run }) => run), among = (id) => runs.find((run) => run.id === id);
  const a = among(given.a) ?? runs[0];
  return {
    suite, suiteRuns, scope, entries, runs, a,
    b: among(given.b) ?? runs.find((run) => run !== a),
    exercises: scope.exercises.filter((exercise) => runs.some((run) => samplesOf(exercise, run).length)),
    causes: CAUSE_GROUPS.has(given.causes) ? given.causes : "run",
    search: given.search ?? "",
    only: FILTERS.has(given.only) ? given.only : "",
    gridRuns: distinct((given.runs ?? "").split(",")).map(among).filter(present),
    sort: given.sort ?? "exercise",
    trial: trialAt(given),
  };
}

function trialAt(given) {
  const exercise = EXERCISES.find((each) => each.exercise === given.exercise);
  const pane = (runName, sampleName) => {
    const run = runById(given[runName]), samples = exercise && run ? samplesOf(exercise, run) : [];
    const index = Math.max(0, samples.findIndex(({ sample }) => `${sample}` === given[sampleName]));
    return samples.length ? { run, samples, index, sampleName } : null;
  };
  const first = pane("run", "sample");
  return first && { exercise, panes: [first, pane("beside", "beside_sample")].filter(present) };
}

// With no exercise, it closes the trial.
function goToTrial(exercise, [run, sample] = [], [beside, besideSample] = []) {
  go({ exercise: exercise?.exercise, run: run?.id, sample: sample?.sample, beside: beside?.id, beside_sample: besideSample?.sample });
}
