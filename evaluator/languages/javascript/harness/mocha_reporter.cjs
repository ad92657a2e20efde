// A reporter for a project's own mocha. It is also required first, to get the key in time and to
// guard mocha, in the workers of a parallel run too.
const { EventEmitter } = require('events');
const { createRequire } = require('module');
const { realpathSync } = require('fs');
const { inspect } = require('util');
const guard = require('./project.cjs');
const assertions = require('./project_assertions.cjs');

const isWorker = 'MOCHA_WORKER_ID' in process.env || !process.env.EVALUATOR_PLAN;
const report = isWorker ? undefined : require('./results.cjs')();
const { emit } = EventEmitter.prototype;
const loaded = createRequire(realpathSync(process.argv[1]))('mocha');
const Mocha = loaded.default ?? loaded;
let made = false;

function complaint(error) {
  const values = ['expected', 'actual'].filter((name) => error?.showDiff && name in error);
  return [error?.stack ?? error, ...values.map((name) => `${name}: ${inspect(error[name])}`)].join('\n');
}

function check() {
  assertions.check();
  const planted = new Mocha.Test('test', () => require('assert').fail());
  planted.run((error) => error || guard.accuse('It made a test pass that must fail.'));
}

if (guard.plan.chosen.length > 0) {
  Object.defineProperty(Mocha.prototype, 'files', {
    get() { return this.chosenFiles; },
    set(files) { this.chosenFiles = files.filter((file) => !guard.isLeftOut(file)); },
  });
}
for (const name of ['beforeAll', 'beforeEach', 'afterEach', 'afterAll']) guard.beforeCalls(Mocha.Suite.prototype, name, guard.refuseHook);
for (const name of ['Context', 'Hook', 'Runnable', 'Runner', 'Suite', 'Test']) guard.protectMethods(Mocha[name].prototype);
guard.protectMethods(Mocha);
const globals = ['assert', 'describe', 'expect', 'it', 'specify', 'suite', 'test'].map((name) => {
  if (!(name in globalThis)) globalThis[name] = undefined;
  return guard.protectGlobal(globalThis, name);
});

module.exports = function Reporter(runner) {
  // The tests share this process, so a solution could hand us a runner of its own.
  if (made) report.write('', [], 'tampered', 'It called the test reporter.');
  made = true;
  runner.emit = emit;
  const write = (test, ...result) => report.write(test.file ?? test.parent?.file, [test.fullTitle()], ...result);
  runner.on('pass', (test) => write(test, 'passed'));
  runner.on('pending', (test) => write(test, 'skipped'));
  runner.on('fail', (test, error) => write(test, 'failed', complaint(error)));
  runner.on('test end', guard.check);
  runner.on('end', () => {
    for (const isIntact of globals) isIntact();
    check();
    report.end();
  });
};

if (isWorker) module.exports.mochaHooks = { afterAll: check };
