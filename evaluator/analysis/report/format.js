// Figures and names as words.

const NOTHING = "–";
const NONE_GRADED = "No trial was graded.";
const distinct = (values) => [...new Set(values)];
const sum = (values) => values.reduce((a, b) => a + b, 0);
const percent = (value) => (value == null ? NOTHING : `${(value * 100).toFixed(1)}%`);
const span = (low, high) => `${Math.round(low * 100)}–${Math.round(high * 100)}`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const spoken = (name) => name.replaceAll("_", " ").replace(".", ": ");
const money = (cost) => `$${cost >= 1 || !cost ? cost.toFixed(2) : cost.toPrecision(2)}`;
const duration = (s) => (s < 120 ? `${s.toFixed(1)} s` : `${(s / 60).toFixed(1)} min`);
const odds = (p) => (p < 0.001 ? "p < 0.001" : `p = ${Number(p.toPrecision(2))}`);
const finalRate = (summary) => summary.solved_by_attempt.at(-1);

function perTrial(summary, figure) {
  const total = summary.usage[figure];
  // A sum that misses some replies would make a model look cheap.
  if (total == null || (figure === "cost" && summary.unpriced_replies)) return null;
  const graded = summary.solved + summary.unsolved;
  return graded ? total / graded : null;
}

const listed = (counts) =>
  Object.entries(counts)
    .sort((a, b) => b[1] - a[1])
    .map(([name, count]) => `${spoken(name)} ${count}`)
    .join(", ") || NOTHING;

const known = (value, words) => (value == null ? null : words(value));

// Control characters, and the marks that reorder a line, are spelt out.
const UNSAFE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;
const visible = (text) => text.replaceAll("\r\n", "\n")
  .replace(UNSAFE, (sign) => `\\u${sign.charCodeAt(0).toString(16).padStart(4, "0")}`);

const missingWords = (missing) => (missing.length ? `The link names what this report doesn't have: ${missing.join("; ")}.` : "");

function outcomeWords(sample) {
  if (sample.cause) return `unsolved: ${spoken(sample.cause)}`;
  return isFlagged(sample) ? "solved, flagged" : sample.outcome;
}

function grouped(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}
