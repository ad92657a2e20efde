// Names and signs what a framework's reporter is told.
const { relative } = require('path');
const { stripVTControlCharacters } = require('util');
const { openPlan } = require('./signing.cjs');

const NOT_THE_PROJECT = /\n\s+at .*(node_modules|node:|\(<anonymous>\)).*/g;

module.exports = function results({ plan, record } = openPlan(process.env.EVALUATOR_PLAN)) {
  const unloadable = new Map();
  let isEmpty = true;
  delete process.env.EVALUATOR_PLAN;

  function write(file, titles, outcome, message = '') {
    const name = [file && relative(plan.folder, file), titles.join(' ')].filter(Boolean).join(': ');
    isEmpty = false;
    record(name, outcome, stripVTControlCharacters(String(message)).replace(NOT_THE_PROJECT, ''));
  }

  return {
    write,
    cannotLoad: (file, message) => unloadable.set(file, message),
    // A real project may have a file that never loads. If none does, the solution is to blame.
    end() {
      const outcome = isEmpty ? 'unloadable' : 'failed';
      for (const [file, message] of unloadable) write(file, [], outcome, message);
      unloadable.clear();
      record('', 'ended');
    },
  };
};
