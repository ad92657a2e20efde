// Signs a project's results, as reports.py describes. The first caller gets the key.
const { createHmac } = require('crypto');
const fs = require('fs');
const { relative } = require('path');
const { stripVTControlCharacters } = require('util');

const { writeSync } = fs;
const { stringify } = JSON;
const NOT_THE_PROJECT = /\n\s+at .*(node_modules|node:|\(<anonymous>\)).*/g;

module.exports = function openReport() {
  const { EVALUATOR_REPORT: path, EVALUATOR_PROJECT: project } = process.env;
  const key = fs.readFileSync(`${path}.key`);
  fs.unlinkSync(`${path}.key`);
  const report = fs.openSync(path, 'a');
  const unloadable = new Map();
  let number = 0;

  function write(file, titles, outcome, message = '') {
    const name = [file && relative(project, file), titles.join(' ')].filter(Boolean).join(': ');
    const text = stripVTControlCharacters(String(message)).replace(NOT_THE_PROJECT, '');
    const signed = `${number++} ${stringify([name, outcome, text.slice(0, 20000)])}`;
    writeSync(report, `${createHmac('sha256', key).update(signed).digest('hex')} ${signed}\n`);
  }

  return {
    write,
    cannotLoad: (file, message) => unloadable.set(file, message),
    // A real project may have a file that never loads. If none does, the solution is to blame.
    end() {
      const outcome = number ? 'failed' : 'unloadable';
      for (const [file, message] of unloadable) write(file, [], outcome, message);
      unloadable.clear();
    },
  };
};
