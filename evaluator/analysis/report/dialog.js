// The dialog that holds one trial, or the trials of two runs side by side.

const dialog = byId("trial");
let wantedTrial = null, pressedOutside = false;

function chooser(id, label, pairs, chosen, onchange) {
  const select = el("select", { id, "aria-label": label, onchange: () => onchange(select.value) }, options(pairs));
  select.value = chosen;
  return select;
}

function paneView({ run, samples, index, sampleName, missingSample }, transcripts, reference) {
  const choices = samples.map((each) => [each.sample, `Sample ${each.sample}, ${outcomeWords(each)}`]);
  const outcome = samples.length > 1
    ? chooser(sampleName, "Sample", choices, samples[index].sample, (sample) => go({ [sampleName]: sample }))
    : el("span", { class: `cell ${look(samples)[0]}` }, outcomeWords(samples[0]));
  return el("article", { id: `pane-${sampleName}`, tabindex: -1 },
    el("div", { class: "heading" }, el("div", { class: "run" }, runKey(run)), outcome),
    missingSample && el("p", { class: "warning" }, `This run has no sample ${missingSample} here. This is sample ${samples[index].sample}.`),
    trialView(transcripts[run.index][index], reference));
}

// On a phone the panes are one below the other.
function paneLink({ run, sampleName }) {
  const show = () => {
    byId(`pane-${sampleName}`).focus({ preventScroll: true });
    byId(`pane-${sampleName}`).scrollIntoView();
  };
  return el("button", { class: "plain phone", "aria-label": `Go to the answer of ${fullTitle(run)}`, onclick: show }, mark(run));
}

function dialogHeader({ exercise, panes }) {
  const [first, second] = panes;
  const others = RUNS.filter((run) => run !== first.run && samplesOf(exercise, run).length);
  const choices = [["", second ? "One run only" : "Beside…"], ...others.map(runOption)];
  return el("header", {}, el("h2", { id: "trial-title" }, exercise.exercise),
    el("div", { class: "controls" },
      second && panes.map(paneLink),
      others.length > 0 && chooser("beside", "Show another run beside it", choices, second?.run.id ?? "",
        (beside) => go({ beside, beside_sample: "" })),
      el("button", { class: "plain", "aria-label": "Close", autofocus: "autofocus", onclick: () => goToTrial() }, "✕")));
}

// A trial that a link opened has no button to give the focus back to.
function closeTrial(trial) {
  if (!dialog.open) return;
  dialog.close();
  if (document.activeElement !== document.body && !dialog.contains(document.activeElement)) return;
  const button = byId(cellId(trial.exercise, trial.panes[0].run)) ?? byId("search");
  button.focus({ preventScroll: true });
  if (button.closest("table")) uncover(byId("grid"), button);
  else button.scrollIntoView({ block: "nearest" });
}

async function drawTrial({ trial, missing }) {
  const before = wantedTrial;
  wantedTrial = trial;
  if (!trial) return closeTrial(before);
  const { task, trials: transcripts } = JSON.parse(await unpack(`transcripts-${trial.exercise.index}`));
  if (wantedTrial !== trial) return;
  dialog.classList.toggle("wide", trial.panes.length > 1);
  keepingFocus(() => dialog.replaceChildren(dialogHeader(trial),
    el("p", { class: "phone muted name" }, trial.exercise.exercise),
    el("p", { class: "warning name", hidden: !missing.length && "hidden" }, missingWords(missing)),
    el("div", { class: "task" }, task && taskView(task)),
    el("div", { class: "panes" }, trial.panes.map((pane) => paneView(pane, transcripts, task?.reference)))));
  if (!dialog.open) dialog.showModal();
  dialog.style.scrollPaddingTop = `${dialog.firstChild.offsetHeight + 8}px`;
  dialog.querySelector("p.phone").hidden = byId("trial-title").scrollWidth <= byId("trial-title").clientWidth;
  dialog.scrollTop = 0;
}

function isOutside({ target, clientX: x, clientY: y }) {
  const box = dialog.getBoundingClientRect();
  return target === dialog && (x < box.left || x > box.right || y < box.top || y > box.bottom);
}

// A selection that is dragged out of the dialog also ends in a click there.
dialog.onpointerdown = (event) => { pressedOutside = isOutside(event); };
dialog.onclick = (event) => { if (pressedOutside && isOutside(event)) goToTrial(); };
// The browser takes what is under the sticky header to be in view.
dialog.addEventListener("focusin", ({ target }) => {
  if (!target.closest("header") && target.matches(":focus-visible")) target.scrollIntoView({ block: "nearest" });
});
dialog.oncancel = () => goToTrial();
