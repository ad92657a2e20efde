// Guards jest-circus. As an exercise's `testRunner`, it also hides the tests and signs each result.
const fs = require('fs');
const { SourceMap, createRequire } = require('module');
const path = require('path');
const { isProxy } = require('util').types;
const describe = require('./failures.cjs');
const guardExpect = require('./guard_expect.cjs');

let run;
let isHandedOver = false;
const hidden = new Map();

const requireFrom = (user, name) => createRequire(require.resolve(user, { paths: [run.plan.modules] }))(name);

// Transforms the hidden files, keeps the results in memory for jest, and empties the files.
async function hide(config) {
  const transformer = await requireFrom('jest-runner', '@jest/transform').createScriptTransformer(config);
  for (const file of run.plan.hidden.map((name) => path.resolve(name))) {
    const source = fs.readFileSync(file, 'utf8');
    try {
      const { code, sourceMapPath: map } = transformer.transform(file, { collectCoverage: false }, source);
      hidden.set(file, {
        code: code.replace(/\n\/\/# sourceMappingURL=.*/, ''),
        map: map && new SourceMap(JSON.parse(fs.readFileSync(map, 'utf8'))),
      });
      if (map) for (const cached of [map, map.replace(/\.map$/, '')]) fs.rmSync(cached, { force: true });
    } catch (error) {
      hidden.set(file, { error });
    }
    // jest reads a file's choice of environment only when its turn comes.
    fs.writeFileSync(file, /^\s*\/\*((?!\*\/)[^])*@jest-environment[^]*?\*\//.exec(source)?.[0] ?? '');
  }
  const shared = Object.getPrototypeOf(transformer);
  const { transform } = shared;
  shared.transform = function (file, ...rest) {
    if (!hidden.has(file)) return transform.call(this, file, ...rest);
    const { code, error } = hidden.get(file);
    if (error) throw error;
    return { code, originalCode: '', sourceMapPath: null };
  };
}

function lineOf(file, line, column) {
  const found = hidden.get(file)?.map?.findEntry(line - 1, column - 1);
  return found?.originalLine === undefined ? line : found.originalLine + 1;
}

function eventHandler({ guard, record }, file, { global, context }) {
  // Only the tests of the test file are in here, as they were when it declared them.
  const tests = new Map();
  const globals = [];
  let check;
  return (event, state) => {
    const test = tests.get(event.test);
    if (test || event.name === 'add_test') for (const isIntact of globals) isIntact();
    if (event.name === 'setup') {
      for (const [name, value] of Object.entries(event.runtimeGlobals ?? {})) {
        globals.push(guard.protectGlobal(global, name, isProxy(context)));
        if (name !== 'expect') guard.protectMethods(value);
      }
      const expect = event.runtimeGlobals?.expect;
      check = expect ? guardExpect(guard, global, expect) : () => {};
    } else if (event.name === 'add_test' && guard.byTheTests()) {
      const { children } = state.currentDescribeBlock;
      const added = children[children.length - 1];
      if (added?.asyncError !== event.asyncError) return;
      // jest-circus itself replaces the function of a concurrent test.
      for (const name of event.concurrent ? ['failing'] : ['fn', 'failing']) {
        if (guard.plan.isProject) guard.protect(added, name);
        else Object.defineProperty(added, name, { value: event[name], writable: false, configurable: false });
      }
      let name = added.name;
      for (let block = added.parent; block.parent; block = block.parent) name = `${block.name} ${name}`;
      tests.set(added, { name: `${file}: ${name}`, succeeded: false });
    } else if (event.name === 'add_hook' && guard.plan.isProject) {
      guard.refuseHook();
    } else if (event.name === 'run_start') {
      check();
    } else if (event.name === 'run_finish' && guard.plan.isProject) {
      for (const [{ errors }, { name, failed }] of tests) {
        if (failed && errors.length === 0) guard.accuse('It made a test pass that did not reach its end.', name);
      }
    } else if (!test) {
      return;
    } else if (event.name === 'test_start') {
      record(test.name, 'started');
    } else if (event.name === 'test_skip' || event.name === 'test_todo') {
      record(test.name, 'skipped');
    } else if (event.name === 'test_fn_success') {
      Object.assign(test, { succeeded: true, failed: false });
    } else if (event.name === 'test_fn_failure') {
      test.failed = true;
    } else if (event.name === 'test_done') {
      check();
      guard.check();
      const errors = Array.from(event.test.errors, (each) => (Array.isArray(each) ? each : [each]));
      const messages = errors.map(([error, place]) => describe(error, place ?? event.test.asyncError, lineOf));
      const passed = test.succeeded && errors.length === 0;
      const retries = global[Symbol.for('RETRY_TIMES')] ?? 0;
      if (passed || event.test.invocations > retries) record(test.name, passed ? 'passed' : 'failed', messages.join('\n'));
    }
  };
}

function listen(run, environment, file) {
  const [ours, theirs] = [eventHandler(run, file, environment), environment.handleTestEvent?.bind(environment)];
  environment.handleTestEvent = (event, state) => {
    ours(event, state);
    return theirs?.(event, state);
  };
}

module.exports = async function runTestFile(globalConfig, config, environment, runtime, testPath, ...rest) {
  if (hidden.size === 0) await hide(config);
  const file = path.relative(run.plan.folder, testPath);
  listen(run, environment, file);
  const circus = requireFrom('jest-config', 'jest-circus/runner');
  try {
    return await (circus.default ?? circus)(globalConfig, config, environment, runtime, testPath, ...rest);
  } catch (error) {
    run.record(file, 'unloadable', describe(error, undefined, lineOf));
    throw error;
  }
};

module.exports.begin = (given) => void (run ??= given);
// To the reporter, which jest makes before it loads any test.
module.exports.handOver = () => (isHandedOver ? undefined : ((isHandedOver = true), run));

// A project keeps its own jest-circus and its files, and the reporter signs the results.
module.exports.guarded = (guard, circus) =>
  async function runTestFile(globalConfig, config, environment, runtime, testPath, ...rest) {
    const end = guard.scope();
    listen({ guard, record() {} }, environment, path.relative(guard.plan.folder, testPath));
    try {
      return await circus(globalConfig, config, environment, runtime, testPath, ...rest);
    } finally {
      end();
    }
  };
