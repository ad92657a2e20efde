// A table of buttons is one tab stop, and the arrow keys move within it.

const MOVES = {
  ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0],
  PageUp: [-10, 0], PageDown: [10, 0], Home: [0, -Infinity], End: [0, Infinity],
};

function setTabStop(table, button) {
  table.querySelector('[tabindex="0"]')?.setAttribute("tabindex", -1);
  button?.setAttribute("tabindex", 0);
}

// The furthest button within reach or, past empty cells, the nearest beyond it.
function neighbour(table, cell, [down, right]) {
  const line = down ? [...table.rows].map((row) => row.cells[cell.cellIndex]) : [...cell.parentElement.cells];
  const at = line.indexOf(cell), steps = down || right;
  const ahead = (steps > 0 ? line.slice(at + 1) : line.slice(0, at).reverse()).map((each) => each?.querySelector("button"));
  // Some headings have only text below them.
  const belowHeading = down > 0 && table.tHead.contains(cell) ? table.tBodies[0].querySelector("button") : null;
  return ahead.slice(0, Math.abs(steps)).findLast(present) ?? ahead.find(present) ?? belowHeading;
}

// The browser takes a cell under the sticky heading or first column to be in view.
function uncover(table, button) {
  const corner = table.rows[0].cells[0].getBoundingClientRect(), cell = button.closest("th, td");
  const top = table.tHead.contains(cell) ? 0 : corner.height + 4, left = cell.cellIndex ? corner.width + 4 : 0;
  table.parentElement.style.scrollPadding = `${top}px 4px 4px ${left}px`;
  button.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function fillButtonTable(id, headings, rows) {
  const table = byId(id);
  fillTable(id, headings, rows);
  setTabStop(table, table.querySelector("button"));
  table.onkeydown = (event) => {
    if (!Object.hasOwn(MOVES, event.key) || event.altKey || event.metaKey) return;
    event.preventDefault();
    neighbour(table, event.target.closest("th, td"), MOVES[event.key])?.focus({ preventScroll: true });
  };
}

const tableButton = (attributes, ...children) => el("button", {
  ...attributes,
  tabindex: -1,
  onfocus: ({ target }) => {
    setTabStop(target.closest("table"), target);
    if (target.matches(":focus-visible")) uncover(target.closest("table"), target);
  },
}, children);
