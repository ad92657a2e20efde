// A reporter for a project's own vitest, which runs the tests in other processes or threads.
const report = require('./results.cjs')();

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

module.exports = class {
  onInit(vitest) {
    this.vitest = vitest;
    vitest.config.bail = 0;
  }

  // Version 3 calls both this and its older name.
  onTestRunEnd() {
    const files = this.ended ? [] : this.vitest.state.getFiles();
    this.ended = true;
    for (const file of files.sort((a, b) => a.filepath.localeCompare(b.filepath))) {
      if (complaint(file)) report.cannotLoad(file.filepath, complaint(file));
      walk(file.filepath, [], file);
    }
    report.end();
    // No other reporter is there to say why the run failed.
    for (const error of files.length ? this.vitest.state.getUnhandledErrors() : []) {
      console.error(error.stack ?? error.message);
    }
  }

  onFinished() {
    this.onTestRunEnd();
  }
};
