// Two runs: the exercises on which one did better, each opening both answers side by side.

function differenceRow({ exercise, gap }, a, b) {
  const telling = (run, better) => [run, samplesOf(exercise, run).find((each) => isGraded(each) && isSolved(each) === better)];
  const open = () => goToTrial(exercise, telling(a, gap > 0), telling(b, gap < 0));
  return el("tr", {}, el("th", { scope: "row" }, exerciseName(exercise)),
    [a, b].map((run) => el("td", {}, resultButton(samplesOf(exercise, run), open))));
}

function comparisonWords(pairs, a, b) {
  if (a === b) return "Choose two different runs.";
  if (!pairs.length) return "No exercise here was graded in both runs.";
  const better = (sign) => pairs.filter(({ gap }) => Math.sign(gap) === sign).length;
  return `Of ${counted(pairs.length, "exercise")} graded in both, ${letterOf(a)} did better on ${better(1)} and `
    + `${letterOf(b)} on ${better(-1)}.${better(0) < pairs.length ? " Choose a result to read both answers." : ""}`;
}

function drawComparison({ runs, exercises, a, b }) {
  const offered = distinct([...runs, a, b]).filter(present);
  byId("compare-section").hidden = offered.length < 2;
  if (offered.length < 2) return;
  const pairs = exercises.flatMap((exercise) => {
    const shares = [a, b].map((run) => shareSolved(samplesOf(exercise, run)));
    return shares.every(present) ? [{ exercise, gap: shares[0] - shares[1] }] : [];
  });
  const differences = pairs.filter(({ gap }) => gap).sort((x, y) => y.gap - x.gap);
  offer("a", offered.map(runOption), a.id);
  offer("b", offered.map(runOption), b.id);
  byId("compared").textContent = comparisonWords(pairs, a, b);
  byId("differences").hidden = !differences.length;
  fillButtonTable("differences", [el("th", {}, "Exercise"), runHeadings([a, b])], differences.map((each) => differenceRow(each, a, b)));
}
