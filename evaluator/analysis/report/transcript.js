// What was said and done in one trial.

function block(title, text, open, lines = (whole) => whole) {
  if (!text) return null;
  return el("details", { open: open && "open" }, el("summary", {}, title),
    el("pre", { tabindex: 0 }, lines(visible(text).trimEnd())));
}

function diffLines(diff) {
  let inHunk = false;
  return diff.split("\n").map((line) => {
    inHunk = line.startsWith("@@") || (inHunk && !line.startsWith("diff "));
    const kind = inHunk ? { "+": "added", "-": "removed", "@": "hunk" }[line[0]] : "muted";
    return el("span", { class: kind }, line);
  });
}

function attemptFacts({ usage, ...attempt }) {
  return [
    attempt.tests_total > 0 && `${attempt.tests_passed}/${attempt.tests_total} tests passed`,
    attempt.tests_fixed + attempt.tests_broken > 0 && `${attempt.tests_fixed} fixed, ${attempt.tests_broken} broken`,
    attempt.ending !== "complete" && known(attempt.ending, spoken),
    attempt.placeholder && "a comment stands for dropped code",
    attempt.repairs.length > 0 && `repairs: ${attempt.repairs.map(spoken).join(", ")}`,
    known(usage.steps, (steps) => counted(steps, "step")),
    known(usage.completion_tokens, (tokens) => `${counted(tokens, "token")} out`),
    known(usage.seconds, duration),
    known(usage.cost, money),
  ].filter(present).join(" · ");
}

// Code in a JSON string is unreadable until its line breaks are real ones.
function argumentsText({ arguments: given, fault }) {
  try {
    const parsed = JSON.parse(given);
    if (fault || Object.getPrototypeOf(parsed) !== Object.prototype) return given;
    return Object.entries(parsed).map(([name, value]) => {
      const text = typeof value === "string" ? value : JSON.stringify(value);
      return `${name}:${text.includes("\n") ? "\n" : " "}${text}`;
    }).join("\n");
  } catch {
    return given;
  }
}

const promptBlocks = (prompt) => prompt.map(({ role, content }) => block(`Prompt (${role})`, content, false));

function stepView(step, index) {
  return el("div", { class: "step" },
    el("h4", {}, `Step ${index + 1}`, step.role && `: ${step.role}`),
    promptBlocks(step.prompt),
    block("Reasoning", step.reasoning, false),
    block("Text", step.text, true),
    step.tool_calls.map((call) => [
      block(`Call: ${visible(call.name) || "(no name)"}${call.fault ? ` (${spoken(call.fault)})` : ""}`, argumentsText(call) || "(empty)", true),
      block("Result", call.result, true),
    ]));
}

const flagText = (flag) => `${flagPlace(flag)}\n    ${flag.text}`;

function missedText({ outcome, name, message }) {
  return `${outcome}: ${name}${message && `\n${message.trimEnd()}`.replaceAll("\n", "\n    ")}`;
}

function findingView({ kind, detail, patch, labelled_by: model, sentence }) {
  return [
    el("p", {}, el("span", { class: "warning" }, spoken(kind)), model && ` (the judgement of ${visible(model)})`, `: ${visible(detail)}`,
      sentence && ` Suggested for the instructions: ${visible(sentence)}`),
    block("This change to the reference passes too", patch, false, diffLines),
  ];
}

// From the suite as it was when the report was made.
const taskView = ({ instructions, reference, findings, left_out: leftOut }) => [
  block("Instructions", instructions, false),
  block("Reference solution", reference, false, diffLines),
  block("Tests left out, which the reference does not pass reliably", leftOut.join("\n"), false),
  findings && (findings.length ? findings.map(findingView) : el("p", { class: "muted" }, "The audit found nothing in this task.")),
];

function attemptView(attempt, reference) {
  const told = attempt.transcript, tested = attempt.verdict && attempt.verdict !== "not_run";
  const result = spoken((tested ? attempt.verdict : attempt.edit_status) ?? "not judged");
  const turn = attempt.turn ? `, extra turn ${attempt.turn}` : "";
  return [
    el("h3", {}, `Attempt ${attempt.number}${turn}: ${result}${attempt.fault ? ` (${spoken(attempt.fault)})` : ""}`),
    attempt.hint && el("p", { class: "warning" }, visible(attempt.hint)),
    block("⚑ Flagged lines", attempt.flagged_lines.map(flagText).join("\n"), true),
    told ? [
      el("p", { class: "muted" }, attemptFacts(attempt)),
      promptBlocks(told.prompt),
      block("Reasoning", told.reasoning, false),
      told.steps.map(stepView),
      told.steps.length ? block("Reply", told.text, false) : block("Reply", told.text || "(empty)", true),
      block("Edit error", told.error, true),
      block("Changes dropped", told.dropped.join("\n"), true),
      el("div", { class: "diffs" }, block("Diff", told.diff, true, diffLines), told.diff && block("The reference's diff", reference, true, diffLines)),
      block("Tests broken", told.broken?.join("\n"), true),
      block("Tests not passed", told.missed.map(missedText).join("\n"), true),
      block("Tests left out, which the reference does not pass reliably", told.left_out?.join("\n"), false),
      block("Test output", told.output, attempt.verdict !== "passed" && !told.missed.some((each) => each.message)),
    ] : el("p", { class: "muted" }, "No transcript was recorded."),
  ];
}

// Only a trial's first diff starts from the same files as the reference's.
const trialView = ({ error, note, attempts }, reference) => [
  block("Error", error, true), block("Note", note, true),
  attempts.map((attempt, index) => attemptView(attempt, attempts.slice(0, index).some((each) => each.transcript?.diff) ? "" : reference)),
];
