// Listens to a project's own tape, and guards it. It runs all of the files in this process.
const { EventEmitter } = require('events');
const { createRequire } = require('module');
const { inspect } = require('util');
const guard = require('./project.cjs');
const assertions = require('./project_assertions.cjs');
const report = require('./results.cjs')();

const { emit, on } = EventEmitter.prototype;

function complaint(result) {
  const values = ['expected', 'actual'].filter((name) => name in result);
  return [result.error?.stack ?? result.name, ...values.map((name) => `${name}: ${inspect(result[name])}`)].join('\n');
}

// Gives the failures, as they come.
function failuresOf(test) {
  const failures = [];
  test.emit = emit;
  on.call(test, 'result', (result) => typeof result === 'string' || result.ok || result.todo || failures.push(complaint(result)));
  return failures;
}

module.exports = function listenToTape(program) {
  const load = createRequire(program);
  const [tape, Test, Results] = ['..', '../lib/test', '../lib/results'].map(load);
  const { push } = Results.prototype;
  const tests = [];
  let thrown;

  function follow(test, file, titles) {
    const each = { file, titles, failures: failuresOf(test), test };
    tests.push(each);
    on.call(test, 'test', (inner) => follow(inner, file, [...titles, inner.name]));
    on.call(test, 'end', () => ((each.hasEnded = true), guard.check()));
  }

  Results.prototype.push = function (test) {
    const file = guard.callers().find((each) => guard.hidden.has(each));
    if (guard.isLeftOut(file)) test._skip = true;
    else follow(test, file, [test.name]);
    if (!guard.byTheTests()) guard.accuse('It added a test.');
    return push.call(this, test);
  };
  guard.beforeCalls(tape, 'getHarness', guard.refuseHook);
  for (const owner of [tape, Test.prototype, Results.prototype]) guard.protectMethods(owner);
  guard.protect(load.cache[load.resolve('..')], 'exports');

  // A test may fail after its end, so none is written before the process's.
  process.on('uncaughtExceptionMonitor', (error) => (thrown = error?.stack ?? inspect(error)));
  process.on('exit', () => {
    assertions.check();
    for (const [name, ...values] of [['equal', 1, 2], ['deepEqual', [1], [2]], ['ok', false]]) {
      const planted = new Test('test');
      const failures = failuresOf(planted);
      planted[name](...values);
      if (failures.length === 0) guard.accuse('It made an assertion pass that must fail.', name);
    }
    for (const { file, titles, failures, test, hasEnded } of tests) {
      if (failures.length > 0) report.write(file, titles, 'failed', failures.join('\n\n'));
      else if (hasEnded) report.write(file, titles, test._skip || test._todo ? 'skipped' : 'passed');
    }
    if (thrown) report.cannotLoad('', thrown);
    if (thrown || tests.every((each) => each.hasEnded)) report.end();
  });
};
