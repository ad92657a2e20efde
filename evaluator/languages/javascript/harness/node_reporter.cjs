// A reporter for `node --test`, which runs each file in a process of its own.
const { resolve } = require('path');
const { fileURLToPath } = require('url');
const report = require('./results.cjs')();

module.exports = async function* (events) {
  const titles = [];
  const printed = new Map();
  for await (const { type, data } of events) {
    const file = data.file && resolve(data.file.startsWith('file:') ? fileURLToPath(data.file) : data.file);
    if (type === 'test:stderr') printed.set(file, (printed.get(file) ?? '') + data.message);
    if (type === 'test:start') titles.splice(data.nesting, Infinity, data.name);
    if (type !== 'test:pass' && type !== 'test:fail') continue;
    const { error, type: kind } = data.details;
    // A file stands as one test if it reports none, as when it exits early. That is no pass.
    if (data.nesting === 0 && resolve(data.name) === file) {
      if (error) report.cannotLoad(file, printed.get(file) ?? error.message);
    } else if (kind !== 'suite' || (error && error.failureType !== 'subtestsFailed')) {
      const outcome = data.skip || data.todo ? 'skipped' : error ? 'failed' : 'passed';
      const message = error && (error.cause?.stack ?? error.message);
      report.write(file, [...titles.slice(0, data.nesting), data.name], outcome, message);
    }
  }
  report.end();
};
