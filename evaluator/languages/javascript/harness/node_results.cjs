// Listens to node:test, which runs each file in a process of its own.
const { resolve } = require('path');
const { fileURLToPath } = require('url');
const report = require('./results.cjs')();

const titles = [];
const printed = new Map();

exports.EVENTS = ['test:stderr', 'test:start', 'test:pass', 'test:fail'];
exports.end = report.end;

exports.hear = function hear(type, data) {
  const file = data.file && resolve(data.file.startsWith('file:') ? fileURLToPath(data.file) : data.file);
  if (type === 'test:stderr') printed.set(file, (printed.get(file) ?? '') + data.message);
  if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
  if (type !== 'test:pass' && type !== 'test:fail') return;
  const { error, type: kind } = data.details;
  // A file stands as one test if it reports none, as when it exits early. That is no pass.
  if (data.nesting === 0 && resolve(data.name) === file) {
    if (error) report.cannotLoad(file, printed.get(file) ?? error.message);
  } else if (kind !== 'suite' || (error && error.failureType !== 'subtestsFailed')) {
    const outcome = data.skip || data.todo ? 'skipped' : error ? 'failed' : 'passed';
    const message = error && (error.cause?.stack ?? error.message);
    report.write(file, [...titles.slice(0, data.nesting), data.name], outcome, message);
  }
};
