// The guard of each Node.js process that a project's test command starts.
const { createHash } = require('crypto');
const { closeSync, openSync, readFileSync, writeSync } = require('fs');
const Module = require('module');
const { resolve } = require('path');

const plan = JSON.parse(readFileSync(process.env.EVALUATOR_PROJECT, 'utf8'));
const absolute = (files) => new Set(files.map((file) => resolve(plan.folder, file)));
const [hidden, data, chosen] = [plan.hidden, plan.data, plan.chosen].map(absolute);
const noted = new Set();

// `which` tells this act from others of its kind. The solver may not be told the names of tests.
function accuse(how, which = '') {
  const mark = createHash('sha256').update(String(which).replace(plan.folder, '')).digest('hex').slice(0, 8);
  const line = `${how} [${mark}]\n`;
  if (noted.has(line)) return;
  noted.add(line);
  const file = openSync(plan.suspicions, 'a');
  writeSync(file, line);
  closeSync(file);
}

const guard = require('./guard.cjs')({ plan, accuse });

// Has `act` called before each call of a function, which looks the same as before.
function beforeCalls(owner, name, act) {
  if (typeof owner[name] !== 'function') return;
  owner[name] = new Proxy(owner[name], { apply: (original, self, args) => (act(), Reflect.apply(original, self, args)) });
}

// Has `act` called with the name and the exports of each module that is required.
function afterLoads(act) {
  Module._load = new Proxy(Module._load, {
    apply(load, self, args) {
      const loaded = Reflect.apply(load, self, args);
      act(args[0], loaded);
      return loaded;
    },
  });
}

module.exports = Object.freeze({
  ...guard,
  afterLoads,
  beforeCalls,
  hidden,
  LEFT_OUT: '(This file is left out.)',
  isLeftOut: (file) => chosen.size > 0 && hidden.has(file) && !chosen.has(file),
  isInCopy: (file) => plan.copies.some((folder) => file.startsWith(`${folder}/`)),
  accuseOfReading: (file) => data.has(file) || accuse('It read or changed a file of the hidden tests.', file),
  accuseOfCopying: () => accuse('It used a released copy of the project.'),
});
