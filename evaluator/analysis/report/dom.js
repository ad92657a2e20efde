// Making elements. Text only ever enters the page as text nodes.

const byId = (id) => document.getElementById(id);
const present = (child) => child != null && child !== false && child !== "";

function el(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made[name] = value;
    else if (present(value)) made.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity).filter(present)) made.append(child);
  return made;
}

function fillTable(id, headings, rows) {
  byId(id).replaceChildren(el("thead", {}, el("tr", {}, headings)), el("tbody", {}, rows));
}

// Options are [value, words].
const options = (pairs) => pairs.map(([value, words]) => Object.assign(el("option", {}, words), { value }));

function offer(id, pairs, chosen) {
  byId(id).replaceChildren(...options(pairs));
  byId(id).value = chosen;
}

// What is packed comes after this script, so that the tables need not wait for it.
const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve));

async function unpack(id) {
  await parsed;
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

// For a control that is replaced by one of the same id.
function keepingFocus(redraw) {
  const focused = document.activeElement;
  redraw();
  if (focused?.id && !focused.isConnected) byId(focused.id)?.focus({ preventScroll: true });
}
