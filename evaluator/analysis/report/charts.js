// The charts, drawn by plotly.js.

const DAY = 86400e3;

// Plotly reads tags and entities in its labels.
const inert = (text) => text.replace(/[&<>]/g, (sign) => `&#${sign.charCodeAt(0)};`);
const themed = (name) => getComputedStyle(document.documentElement).getPropertyValue(name);
const narrow = () => innerWidth <= 760;

// As a script of its own, with this hint, Chromium compiles it away from the main thread.
async function loadPlotly() {
  const parts = ["//# allFunctionsCalledOnLoad\n", await unpack("plotly")];
  const src = URL.createObjectURL(new Blob(parts, { type: "text/javascript;charset=utf-8" }));
  await new Promise((onload, onerror) => document.head.append(el("script", { src, onload, onerror })));
}

// The key is the page's own: it wraps on a phone, where plotly's would squeeze the chart.
function plot(id, traces, { xaxis, yaxis, key, ...layout }, whyEmpty) {
  const box = byId(id);
  box.nextElementSibling.replaceChildren(...key.map(({ run }) => el("li", {}, runKey(run))));
  if (box.classList.contains("empty")) box.replaceChildren();
  box.classList.toggle("empty", !traces.length);
  if (!traces.length) {
    Plotly.purge(box);
    box.replaceChildren(whyEmpty);
    return;
  }
  const axis = { gridcolor: themed("--line"), zeroline: false, fixedrange: true, automargin: true, ticklabelstandoff: 6 };
  Plotly.react(box, traces, {
    height: 300, width: box.clientWidth, margin: { l: 10, r: 16, t: 12, b: 10 }, showlegend: false, dragmode: false,
    paper_bgcolor: "rgba(0,0,0,0)", plot_bgcolor: "rgba(0,0,0,0)",
    font: { family: getComputedStyle(document.body).fontFamily, size: 12, color: themed("--muted") },
    xaxis: { ...axis, ...xaxis }, yaxis: { ...axis, ...yaxis }, ...layout,
  }, { displayModeBar: false });
}

const SOLVE_AXIS = { range: [-0.06, 1.06], tickformat: ".0%", dtick: 0.25 };

function points(entries, x, xWords) {
  const rates = entries.map(({ summary }) => finalRate(summary)), colour = colourOf(entries[0].run);
  return {
    type: "scatter", mode: "lines+markers+text", cliponaxis: false, hoverinfo: "text",
    x: entries.map(x), y: rates.map((rate) => rate.value),
    text: entries.map(({ run }) => letterOf(run)), textfont: { color: "#fff", size: 11 },
    hovertext: entries.map((entry, i) =>
      `${inert(fullTitle(entry.run))}<br>${percent(rates[i].value)} (${span(rates[i].low, rates[i].high)})<br>${xWords(x(entry))}`),
    marker: {
      size: 21, color: entries.map(({ run }) => colourOf(run)), symbol: entries.map(({ run }) => shapeOf(run)),
      line: { color: themed("--card"), width: 1 },
    },
    line: { color: colour, width: 2 },
    error_y: {
      array: rates.map((rate) => rate.high - rate.value), arrayminus: rates.map((rate) => rate.value - rate.low),
      color: `${colour}88`, thickness: 1.5, width: 4,
    },
  };
}

function drawScatter(id, entries, figure, words, axis, whyEmpty) {
  const x = ({ summary }) => perTrial(summary, figure);
  const shown = entries.filter((entry) => x(entry) != null);
  const least = Math.min(...shown.map(x)), most = Math.max(...shown.map(x));
  const scale = least > 0 && most / least > 50
    ? { type: "log", dtick: 1 }
    : { type: "linear", range: [0, most * 1.1 || 1], nticks: 6 };
  const missing = entries.length - shown.length;
  const title = { text: axis.title + (missing ? ` (unknown for ${counted(missing, "run")})` : "") };
  plot(id, shown.map((entry) => points([entry], x, words)),
    { xaxis: { ...axis, ...scale, title, exponentformat: "none" }, yaxis: SOLVE_AXIS, key: shown }, entries.length ? whyEmpty : NONE_GRADED);
}

function drawHistory(entries) {
  if (!entries.length) return plot("history", [], { key: [] }, NONE_GRADED);
  const times = entries.map(({ run }) => Date.parse(run.create_time));
  const first = Math.min(...times), last = Math.max(...times), pad = Math.max(6e4, (last - first) / 20);
  const key = ({ run }) => JSON.stringify([run.model, run.source, run.conditions.suite, run.conditions.edit_format, run.conditions.editor_edit_format, run.settings]);
  const series = [...grouped(entries, key).values()].map((group) => {
    group.sort((a, b) => Date.parse(a.run.create_time) - Date.parse(b.run.create_time));
    return points(group, ({ run }) => run.create_time.slice(0, 19), (when) => `${when.replace("T", " ")} UTC`);
  });
  const xaxis = {
    type: "date", range: [first - pad, last + pad].map((time) => new Date(time).toISOString()), nticks: narrow() ? 4 : 10,
    title: { text: narrow() ? "" : `${last - first < DAY ? "UTC. " : ""}A line joins the runs of one model, suite, format and settings.` },
  };
  plot("history", series, { xaxis, yaxis: SOLVE_AXIS, key: entries });
}

function chartDrawers(allEntries) {
  const entries = allEntries.filter(({ summary }) => finalRate(summary).value != null);
  return [
    () => drawScatter("by-cost", entries, "cost", money, { title: "Cost a trial", tickprefix: "$" }, "No run has a known cost."),
    () => drawScatter("by-time", entries, "seconds", duration, { title: "Model time a trial", ticksuffix: " s" }, "No run has a known time."),
    () => drawHistory(entries),
  ];
}

const painted = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
const plotlyLoaded = painted().then(loadPlotly);
let drawing = 0;

// One chart a frame, so that the tables answer at once. A newer drawing ends an older one.
async function drawCharts(entries) {
  const mine = ++drawing;
  document.body.dataset.charts = "drawing";
  await plotlyLoaded;
  for (const draw of chartDrawers(entries)) {
    await painted();
    if (mine !== drawing) return;
    draw();
  }
  document.body.dataset.charts = "drawn";
}
