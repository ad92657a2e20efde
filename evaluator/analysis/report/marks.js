// How a run is shown everywhere: by a letter, a colour, a shape and its title.

const PALETTE = ["#3563e9", "#d9661f", "#12916b", "#b148c9", "#d23b5c", "#128aa6", "#8f7a12", "#6d5bd0", "#5f8f1e", "#77808f"];
const SHAPES = ["circle", "square", "diamond", "hexagon"];

// Letters, since numbers would be read as ranks.
const letters = (n) => (n >= 26 ? letters(Math.floor(n / 26) - 1) : "") + String.fromCharCode(65 + (n % 26));
const letterOf = (run) => letters(run.place);
const colourOf = (run) => PALETTE[run.place % PALETTE.length];
const shapeOf = (run) => SHAPES[Math.floor(run.place / PALETTE.length) % SHAPES.length];

const mark = (run) => el("span", { class: `mark ${shapeOf(run)}`, style: `--colour:${colourOf(run)}` }, letterOf(run));
const isLabelled = (run) => run.source !== "model" && !run.model.includes(`(${run.source})`);
const fullTitle = (run) => (isLabelled(run) && !run.title.includes(`(${run.source})`) ? `${run.title} (${run.source})` : run.title);
const runKey = (run) => [mark(run), fullTitle(run)];
const exerciseName = ({ exercise, suite }) => [exercise, NAMESAKES.get(exercise).length > 1 && el("small", {}, suite)];
const runOption = (run) => [run.id, `${letterOf(run)}. ${fullTitle(run)}`];
