// Runs inside the sandbox: run_asserts.cjs PLAN
// The tests run in a realm of their own and get copies of the solution's results, so neither its
// changes to built-ins nor a `toJSON` or `valueOf` of its own takes part in a comparison.
'use strict';
const { readFileSync } = require('node:fs');
const vm = require('node:vm');

// Is compiled once in each realm, and makes that realm's copy of plain data.
function copier() {
  'use strict';
  const { isArray } = Array;
  const { keys } = Object;
  const isMap = (value) => Object.prototype.toString.call(value) === '[object Map]';
  return function copy(value) {
    if (typeof value === 'function') return undefined;
    if (typeof value !== 'object' || value === null) return value;
    if (isMap(value)) return new Map(copy([...value]));
    const made = isArray(value) ? new Array(Number(value.length)) : {};
    for (const key of keys(value)) if (key !== '__proto__') made[key] = copy(value[key]);
    return made;
  };
}

// Is compiled in the tests' realm.
function runTests(name, call, copy, test) {
  'use strict';
  const failures = [];
  let asserted = 0;
  let last;
  globalThis.console = {
    log() {},
    assert(holds) {
      asserted += 1;
      if (!holds) failures.push(`${new Error().stack.split('\n')[2]}\n${last}`);
    },
  };
  globalThis[name] = (...args) => {
    const result = copy(call(args));
    const shown = JSON.stringify(result, (_, v) => (typeof v === 'bigint' ? `${v}n` : v));
    last = `The last call returned ${shown}`;
    return result;
  };
  test();
  if (failures.length) return `console.assert failed\n${failures[0]}`;
  return asserted ? '' : 'The tests asserted nothing.';
}

function main() {
  const { plan: job, record } = require('./signing.cjs').openPlan(process.argv.pop());
  const exit = process.reallyExit.bind(process);
  const end = (outcome, message) => {
    record('check', outcome, message);
    exit(0);
  };
  const explained = (error) =>
    String(error?.stack ?? error)
      .split('\n')
      .filter((line) => !/run_asserts|node:|evalmachine/.test(line))
      .join('\n');

  const realm = vm.createContext(Object.create(null));
  const inRealm = (code) => vm.runInContext(code, realm);
  if (job.helpers.length) {
    inRealm(`Object.assign(globalThis, (() => {${job.stub}\nreturn {${job.helpers}};})())`);
  }
  const test = vm.compileFunction(job.test, [], { filename: job.testPath, parsingContext: realm });
  const run = inRealm(`(${runTests})`);
  const copyIn = inRealm(`(${copier})()`);
  const copyOut = copier();

  let solution;
  try {
    for (const method of ['log', 'info', 'warn', 'error', 'debug', 'assert']) {
      console[method] = () => {};
    }
    const source = `${readFileSync(job.answer, 'utf8')}\n;return ${job.name};`;
    const load = vm.compileFunction(source, ['require', 'module', 'exports'], {
      filename: job.answer,
    });
    const own = { exports: {} };
    solution = load((name) => require(name), own, own.exports);
  } catch (error) {
    return end('unloadable', explained(error));
  }
  try {
    const failure = run(job.name, (args) => solution(...copyOut(args)), copyIn, test);
    return end(failure === '' ? 'passed' : 'failed', failure);
  } catch (error) {
    return end('failed', explained(error));
  }
}

main();
