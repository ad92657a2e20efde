// Draws the page from its address, and connects the controls to the address.

function drawHeader({ suite, suiteRuns, scope, entries, runs, exercises }) {
  const days = distinct(runs.map((run) => run.create_time.slice(0, 10))).sort();
  offer("suite", [["", "All suites"], ...SUITES.map((name) => [name, name])], suite);
  offer("scope", scopesOf(suiteRuns).map(({ key, title }) => [key, title]), scope.key);
  byId("suite").hidden = SUITES.length < 2;
  byId("facts").textContent = [
    distinct(runs.map((run) => run.conditions.suite)).join(", "),
    scope !== SCOPES[0] && scope.title,
    counted(runs.length, "run"),
    counted(exercises.length, "exercise"),
    counted(sum(entries.map(({ summary }) => summary.trials)), "trial"),
    distinct([days[0], days.at(-1)]).join(" to "),
  ].filter(present).join(" · ");
}

// Each part, and the names in the address that it depends on.
const IN_SCOPE = ["suite", "scope"];
const PARTS = [
  [drawHeader, IN_SCOPE],
  [drawAnswer, IN_SCOPE],
  [({ entries }) => drawEntries("leaderboard", LEADERBOARD, entries), IN_SCOPE],
  [({ entries }) => drawCaveats(entries), IN_SCOPE],
  [drawFlagged, IN_SCOPE],
  [({ entries }) => drawCharts(entries), IN_SCOPE],
  [drawCauses, [...IN_SCOPE, "causes"]],
  [({ entries }) => drawEntries("retries", RETRIES, entries), IN_SCOPE],
  [({ suiteRuns }) => drawBreakdown(suiteRuns), ["suite"]],
  [drawFolders, IN_SCOPE],
  [drawComparison, [...IN_SCOPE, "a", "b"]],
  [drawGrid, [...IN_SCOPE, "search", "only", "runs", "sort"]],
  [({ suiteRuns }) => drawConditions(suiteRuns), ["suite"]],
  [drawTrial, ["exercise", "run", "sample", "beside", "beside_sample"]],
];
let drawn = null;

function draw() {
  const view = currentView(), before = drawn;
  drawn = address();
  byId("notice").textContent = missingWords(view.missing);
  for (const [drawPart, names] of PARTS) {
    if (!before || names.some((name) => before.get(name) !== drawn.get(name))) keepingFocus(() => drawPart(view));
  }
}

// A link that filters a part of the page opens at that part.
function scrollToLinkedPart() {
  const sections = { "grid-section": ["search", "only", "runs", "sort"], "compare-section": ["a", "b"] };
  const linked = Object.keys(sections).find((id) => sections[id].some((name) => address().has(name)));
  if (linked && !currentView().missing.length) byId(linked).scrollIntoView();
}

function setTheme(chosen) {
  document.documentElement.dataset.theme = chosen ?? (prefersDark.matches ? "dark" : "light");
  drawCharts(currentView().entries);
}

// A browser may deny a local file its storage.
function chosenTheme(theme) {
  try {
    if (theme) localStorage.setItem("evaluator-theme", theme);
    return localStorage.getItem("evaluator-theme");
  } catch {
    return theme;
  }
}

// Choosing a cause of one language searches for that language, which another scope would not find.
function changeScope(name) {
  const search = address().get("search"), isLanguage = EXERCISES.some(({ language }) => search === `${language}/`);
  go({ [name]: byId(name).value, search: !isLanguage && search });
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
let width = innerWidth;

for (const name of IN_SCOPE) byId(name).onchange = () => changeScope(name);
for (const name of ["only", "runs"]) byId(name).onchange = () => go({ [name]: byId(name).value });
byId("a").onchange = byId("b").onchange = () => go({ a: byId("a").value, b: byId("b").value });
byId("causes-by").onchange = () => go({ causes: byId("causes-by").value });
// Back undoes a search as a whole, not letter by letter.
byId("search").oninput = ({ target }) => go({ search: target.value }, { replace: address().has("search") && target.value !== "" });
byId("theme").onclick = () => setTheme(chosenTheme(document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
prefersDark.onchange = () => setTheme(chosenTheme());
addEventListener("resize", () => { if (width !== (width = innerWidth)) drawCharts(currentView().entries); });
addEventListener("popstate", draw);
setTheme(chosenTheme());
draw();
scrollToLinkedPart();
