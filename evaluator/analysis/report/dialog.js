// The dialog that holds one trial, or the trials of two runs side by side.

const dialog = byId("trial");
let wantedTrial = null, pressedOutside = false;

function chooser(id, label, pairs, chosen, onchange) {
  const select = el("select", { id, "aria-label": label, onchange: () => onchange(select.value) }, options(pairs));
  select.value = chosen;
  return select;
}

function paneView({ run, samples, index, sampleName }, transcripts) {
  const choices = samples.map((each) => [each.sample, `Sample ${each.sample}, ${outcomeWords(each)}`]);
  const outcome = samples.length > 1
    ? chooser(sampleName, "Sample", choices, samples[index].sample, (sample) => go({ [sampleName]: sample }))
    : el("span", { class: `cell ${look(samples)[0]}` }, outcomeWords(samples[0]));
  return el("article", {},
    el("div", { class: "heading" }, el("div", { class: "run" }, runKey(run)), outcome),
    trialView(transcripts[run.index][index]));
}

function dialogHeader({ exercise, panes: [first, second] }) {
  const others = RUNS.filter((run) => run !== first.run && samplesOf(exercise, run).length);
  const choices = [["", second ? "One run only" : "Beside…"], ...others.map(runOption)];
  return el("header", {}, el("h2", { id: "trial-title" }, exercise.exercise),
    el("div", { class: "controls" },
      others.length > 0 && chooser("beside", "Show another run beside it", choices, second?.run.id ?? "",
        (beside) => go({ beside, beside_sample: "" })),
      el("button", { class: "plain", "aria-label": "Close", autofocus: "autofocus", onclick: () => goToTrial() }, "✕")));
}

async function drawTrial({ trial }) {
  wantedTrial = trial;
  if (!trial) return dialog.close();
  const transcripts = JSON.parse(await unpack(`transcripts-${trial.exercise.index}`));
  if (wantedTrial !== trial) return;
  dialog.classList.toggle("wide", trial.panes.length > 1);
  keepingFocus(() => dialog.replaceChildren(dialogHeader(trial),
    el("div", { class: "panes" }, trial.panes.map((pane) => paneView(pane, transcripts)))));
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function isOutside({ target, clientX: x, clientY: y }) {
  const box = dialog.getBoundingClientRect();
  return target === dialog && (x < box.left || x > box.right || y < box.top || y > box.bottom);
}

// A selection that is dragged out of the dialog also ends in a click there.
dialog.onpointerdown = (event) => { pressedOutside = isOutside(event); };
dialog.onclick = (event) => { if (pressedOutside && isOutside(event)) goToTrial(); };
dialog.oncancel = () => goToTrial();
