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

// What the address asks for. Whatever this report doesn't have falls back to its default, with a notice.
function currentView() {
  const given = Object.fromEntries(address());
  const suite = SUITES.includes(given.suite) ? given.suite : "";
  const suiteRuns = RUNS.filter((run) => !suite || run.conditions.suite === suite);
  const scope = scopesOf(suiteRuns).find(({ key }) => key === given.scope) ?? SCOPES[0];
  const entries = scope.entries.filter(({ run }) => suiteRuns.includes(run));
  const runs = entries.map(({ run }) => run), a = runById(given.a) ?? runs[0];
  return {
    suite, suiteRuns, scope, entries, runs, a,
    b: runById(given.b) ?? runs.find((run) => run !== a),
    exercises: scope.exercises.filter((exercise) => runs.some((run) => samplesOf(exercise, run).length)),
    causes: CAUSE_GROUPS.has(given.causes) ? given.causes : "run",
    search: given.search ?? "",
    only: FILTERS.has(given.only) ? given.only : "",
    gridRuns: distinct((given.runs ?? "").split(",")).map(runById).filter(present),
    sort: given.sort ?? "exercise",
    trial: trialAt(given),
    missing: missingFrom(given, suite, scope),
  };
}

function missingFrom(given, suite, scope) {
  const ids = [given.a, given.b, given.run, given.beside, ...(given.runs ?? "").split(",")].filter(present);
  const absentTrial = (runName) => given.exercise && runById(given[runName]) && !exerciseAt(given, runName)
    && `${given.exercise} in ${fullTitle(runById(given[runName]))}`;
  return [
    given.suite && !suite && `the suite ${given.suite}`,
    given.scope && given.scope !== scope.key && `${given.scope}${suite && ` in ${suite}`}`,
    given.only && !FILTERS.has(given.only) && `the filter ${given.only}`,
    ...distinct(ids).filter((id) => !runById(id)).map((id) => `the run ${id}`),
    absentTrial("run"), absentTrial("beside"),
  ].filter(present);
}

const exerciseAt = (given, runName) =>
  runById(given[runName]) && NAMESAKES.get(given.exercise)?.find((each) => samplesOf(each, runById(given[runName])).length);

function trialAt(given) {
  const exercise = exerciseAt(given, "run");
  const pane = (runName, sampleName) => {
    const run = runById(given[runName]), samples = exercise && run ? samplesOf(exercise, run) : [];
    const index = samples.findIndex(({ sample }) => `${sample}` === given[sampleName]);
    const missingSample = index < 0 && given[sampleName];
    return samples.length ? { run, samples, index: Math.max(0, index), sampleName, missingSample } : null;
  };
  const first = pane("run", "sample");
  return first && { exercise, panes: [first, pane("beside", "beside_sample")].filter(present) };
}

// With no exercise, it closes the trial.
function goToTrial(exercise, [run, sample] = [], [beside, besideSample] = []) {
  go({ exercise: exercise?.exercise, run: run?.id, sample: sample?.sample, beside: beside?.id, beside_sample: besideSample?.sample });
}
