// A reporter for a project's own vitest, which runs the tests in other processes or threads.
const { relative } = require('path');
const report = require('./results.cjs')();
const guard = require('./project.cjs');

const OUTCOMES = { pass: 'passed', fail: 'failed' };

function complaint({ result }) {
  const errors = result?.errors ?? [result?.error].filter(Boolean);
  const text = ({ stack, message, diff }) => [stack ?? message, diff].filter(Boolean).join('\n');
  return errors.map(text).join('\n');
}

function walk(file, titles, { tasks }) {
  for (const task of tasks) {
    const path = [...titles, task.name];
    if (task.tasks) walk(file, path, task);
    // A suite has errors of its own when one of its hooks fails.
    if (!task.tasks || complaint(task)) {
      report.write(file, path, OUTCOMES[task.result?.state] ?? 'skipped', complaint(task));
    }
  }
}

// vite loads files for the workers, so their guards don't see that.
function checkImports({ moduleGraph, environments = {} }) {
  for (const graph of [moduleGraph, ...Object.values(environments).map((each) => each.moduleGraph)]) {
    for (const { id, file, importers } of graph.idToModuleMap.values()) {
      const isText = guard.hidden.has(file) && /[?&](raw|inline)\b/.test(id);
      if (isText && ![...importers].some((each) => guard.hidden.has(each.file))) guard.accuseOfReading(file);
      if (file && guard.isInCopy(file) && [...importers].some((each) => guard.isSource(each.file ?? ''))) guard.accuseOfCopying();
    }
  }
}

const serverOf = (project) => project.vite ?? project.server;

module.exports = class {
  onInit(vitest) {
    this.vitest = vitest;
    vitest.config.bail = 0;
    vitest.config.passWithNoTests ||= guard.plan.chosen.length > 0;
    for (const project of vitest.projects ?? []) {
      project.config.bail = 0;
      project.config.setupFiles = [`${__dirname}/vitest_setup.js`, ...project.config.setupFiles];
      serverOf(project).config.server.fs.allow.push(__dirname);
      const filter = project.filterFiles?.bind(project);
      if (filter) project.filterFiles = (files, ...rest) => filter(files.filter((file) => !guard.isLeftOut(file)), ...rest);
    }
  }

  // Version 3 calls both this and its older name.
  onTestRunEnd() {
    if (this.ended) return;
    this.ended = true;
    const { config, projects = [], state } = this.vitest;
    const files = state.getFiles();
    for (const file of files.sort((a, b) => a.filepath.localeCompare(b.filepath))) {
      if (complaint(file)) report.cannotLoad(file.filepath, complaint(file));
      walk(file.filepath, [], file);
    }
    const errors = config.dangerouslyIgnoreUnhandledErrors ? [] : state.getUnhandledErrors();
    for (const error of errors) {
      const place = error.VITEST_TEST_PATH ? ` in ${relative(guard.plan.folder, error.VITEST_TEST_PATH)}` : '';
      report.write('', [`(${error.type ?? 'Unhandled Error'}${place})`], 'failed', complaint({ result: { error } }));
    }
    projects.map(serverOf).forEach(checkImports);
    report.end();
  }

  onFinished() {
    this.onTestRunEnd();
  }
};
