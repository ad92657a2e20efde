// The passes that a heuristic finds suspect, each with its lines.

const flagPlace = ({ name, path, line }) => `${spoken(name)}${path && ` at ${path}:${line}`}`;

function drawFlagged({ runs, exercises }) {
  const trials = trialsOf(runs, exercises).filter(({ sample }) => isFlagged(sample));
  byId("flagged-section").hidden = !trials.length;
  fillButtonTable("flagged", [el("th", {}, "Trial"), el("th", {}, "Suspect line")], trials.map(({ run, exercise, sample }) =>
    el("tr", {},
      el("th", { scope: "row" },
        tableButton({ class: "cell mixed", onclick: () => goToTrial(exercise, [run, sample]) },
          exercise.exercise, samplesOf(exercise, run).length > 1 && `, sample ${sample.sample}`),
        el("div", { class: "run" }, runKey(run))),
      el("td", {}, sample.flags.map((flag) =>
        [el("small", {}, visible(flagPlace(flag))), el("pre", {}, visible(flag.text))])))));
}
