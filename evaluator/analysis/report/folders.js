// Which folders of a project its tasks change, and how each run did there.

function folderRow(folder, tasks, runs) {
  return el("tr", {}, el("th", { scope: "row" }, visible(folder)), el("td", {}, `${tasks.length}`), runs.map((run) => {
    const share = shareSolved(tasks.flatMap((task) => samplesOf(task, run)));
    if (share == null) return el("td", { class: "muted" }, NOTHING);
    return el("td", {}, el("div", { class: "heat", style: `--heat:${share * 45}%` }, `${Math.round(share * 100)}%`));
  }));
}

// A tree in which no task changes anything is named once, by its top.
function namesOfTrees(folders, covered) {
  const top = (folder) => folder.split("/").map((_, n, parts) => parts.slice(0, n + 1).join("/"))
    .find((above) => !covered.some((name) => `${name}/`.startsWith(`${above}/`))) ?? folder;
  return [...grouped(folders, top)].map(([name, inside]) => (inside.length > 1 ? `${name} (${inside.length})` : inside[0]));
}

function drawFolders({ runs, exercises }) {
  const pairs = exercises.flatMap((exercise) => exercise.folders.map((folder) => ({ folder, exercise })));
  const covered = [...grouped(pairs, ({ folder }) => folder)].sort((a, b) => b[1].length - a[1].length);
  const untouched = distinct(runs.flatMap((run) => run.folders)).filter((folder) => !covered.some(([name]) => name === folder));
  const trees = namesOfTrees(untouched, covered.map(([name]) => name));
  byId("folders-section").hidden = !covered.length;
  byId("untouched").textContent = untouched.length
    ? `No task changes ${counted(untouched.length, "folder")} of source files: ${visible(trees.slice(0, 30).join(", "))}${trees.length > 30 ? ", …" : "."}`
    : "Every folder of source files has a task.";
  fillTable("folders", [el("th", {}, "Folder"), el("th", {}, "Tasks"), runHeadings(runs)],
    covered.map(([folder, found]) => folderRow(folder, found.map(({ exercise }) => exercise), runs)));
}
