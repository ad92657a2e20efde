// Node.js loads this first in each process that a project's test command starts. Where the process
// is a test framework's, this adds our reporter to the arguments that the project gave it.
const { ChildProcess, spawnSync } = require('child_process');
const { readFileSync, renameSync } = require('fs');
const Module = require('module');
const { resolve } = require('path');
const { pathToFileURL } = require('url');
const { isMainThread } = require('worker_threads');
const guard = require('./project.cjs');
const { around } = require('./project_files.cjs');

const { plan } = guard;
const own = (name) => `${__dirname}/${name}.cjs`;
const without = (args, flags, withValue = /(?!)/) =>
  args.filter((arg, n) => !flags.test(arg) && !withValue.test(arg) && !withValue.test(args[n - 1] ?? ''));
const covered = (args) => (plan.needsCoverage ? args : without(args, /^--(coverage(\.enabled)?|collectCoverage)(=true)?$/));
const noCoverage = (flag) => (plan.needsCoverage ? [] : [flag]);

const TAP = /\/tap\/(bin\/run\.js|dist\/\w+\/run\.mjs)$/;
const TAP_COMMANDS = /^(build|config|help|list|plugin|replay|report|versions?)$/;

let program = '';
try {
  program = require.resolve(process.argv[1]);
} catch {
  // No program, or one that only a loader finds.
}

function before(args, ours) {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  return [...args.slice(0, end), ...ours, ...args.slice(end)];
}

// What runs the tests before version 27. It has no events, and assigns its globals one by one.
const guardedJasmine = (jasmine) => async (globalConfig, config, environment, ...rest) => {
  const { global } = environment;
  const checks = [guard.scope()];
  Object.assign(global, { describe: undefined, it: undefined, test: undefined });
  checks.unshift(...['describe', 'it', 'test'].map((name) => guard.protectGlobal(global, name)));
  Object.defineProperty(global, 'expect', {
    configurable: true,
    set(expect) {
      Object.defineProperty(global, 'expect', { value: expect, writable: true, configurable: true });
      checks.unshift(guard.protectGlobal(global, 'expect'), require('./guard_expect.cjs')(guard, global, expect));
    },
  });
  const result = await jasmine(globalConfig, config, environment, ...rest);
  for (const check of checks) check();
  return result;
};

function jest(args) {
  Module._load = new Proxy(Module._load, {
    apply(load, self, call) {
      const loaded = Reflect.apply(load, self, call);
      const isCircus = /\/jest-circus\/(build\/)?runner\.js$/.test(call[0]);
      if (isCircus) return require('./circus.cjs').guarded(guard, loaded.default ?? loaded);
      return /\/jest-jasmine2\/build\/index\.js$/.test(call[0]) ? guardedJasmine(loaded.default ?? loaded) : loaded;
    },
  });
  require('./project_assertions.cjs');
  // Every test runs, in this process: a worker for each core would share one limit on memory.
  const joined = args.join('\0').replace(/(^|\0)(--bail|-b)\0\d+(?=\0|$)/, '$1--bail').split('\0').filter(Boolean);
  const kept = without(covered(joined), /^(--watch(All)?|--bail|-b|--runInBand|-i)(=|$)|^(--max-?[wW]orkers|-w)=|^-w\d/, /^(--max-?[wW]orkers|-w)$/);
  const sequencer = plan.chosen.length > 0 ? [`--testSequencer=${own('jest_sequencer')}`] : [];
  return before(kept, ['--runInBand', '--forceExit', '--bail=0', ...noCoverage('--coverage=false'), ...sequencer, `--reporters=${own('jest_reporter')}`]);
}

const mocha = (args) => [
  ...['--require', own('mocha_reporter')],
  ...before(without(args, /^(--watch|-w|--bail|-b)$/), ['--reporter', own('mocha_reporter'), '--no-bail']),
];

function vitest(args) {
  const kept = without(covered(args), /^(--watch|-w|watch|dev)$/);
  // Its settings may turn coverage on too. This flag can't stand beside one such as --coverage.all.
  const uncovered = kept.some((arg) => /^--(no-)?coverage/.test(arg)) ? [] : noCoverage('--no-coverage');
  return before(kept, ['--watch=false', ...uncovered, `--reporter=${own('vitest_reporter')}`]);
}

function ava(args) {
  require('./ava_reporter.cjs');
  // Its workers get this process's options. Before version 4 it has no entry points, and no guard.
  if (program.includes('/entrypoints/') && process.allowedNodeEnvironmentFlags.has('--import')) {
    process.env.EVALUATOR_AVA = resolve(program, '../../lib');
    process.execArgv.push(`--import=${pathToFileURL(`${__dirname}/ava_guard.mjs`)}`);
  }
  return before(without(args, /^(--watch|-w|--fail-fast|--tap|-t|--verbose|-v)$/), ['--tap', '--no-fail-fast']);
}

// Node.js has read its own options by now, so it is started anew.
function nodeTest(more) {
  const options = without(process.execArgv, /^--(watch$|test-reporter)/, /^--test-reporter(-destination)?$/);
  const args = [`--test-reporter=${own('node_reporter')}`, ...options, ...more, ...process.argv.slice(1)];
  process.reallyExit(spawnSync(process.execPath, args, { stdio: 'inherit' }).status ?? 1);
}

// It finds the files, and has node:test run them.
function borp(args) {
  const { EVENTS, end, hear } = require('./node_results.cjs');
  const nodeTests = require('node:test');
  const { run } = nodeTests;
  nodeTests.run = (options) => {
    const events = run({ ...options, files: options.files.filter((file) => !guard.isLeftOut(resolve(file))) });
    for (const type of EVENTS) events.on(type, (data) => hear(type, data));
    return events.once('end', end);
  };
  Module.syncBuiltinESMExports();
  return without(args, /^(--watch|-w)$/);
}

function inNodeTestChild(file) {
  if (guard.isLeftOut(file)) process.reallyExit(0);
  for (const name of ['before', 'beforeEach', 'afterEach', 'after']) guard.beforeCalls(require('node:test'), name, guard.refuseHook);
  require('./project_assertions.cjs').protect(require('node:test'));
  refuseToLeave(file);
}

// Its results go to the parent by standard output, where it could write others and then leave.
function refuseToLeave(file) {
  const leaves = () => guard.callers().some(guard.isSource) && guard.accuse('It ended the process of the tests.', file);
  for (const name of ['exit', 'reallyExit']) guard.beforeCalls(process, name, leaves);
}

function tap(args) {
  const kept = without(args, /^(--watch|-w|--bail|-b)$|^--reporter=|^-R./, /^(--reporter|-R)$/);
  // By default it wants every line covered, which a part of the tests can't do.
  const uncovered = program.endsWith('.mjs') ? ['--disable-coverage', '--allow-empty-coverage'] : ['--no-coverage', '--no-check-coverage'];
  require('./tap_reporter.cjs')(program, before(kept, ['--reporter=tap', '--no-bail', ...(plan.chosen.length > 0 ? uncovered : [])]));
}

// In the process that starts one for each test file.
function inTap() {
  const importsTap = (file) => {
    const type = () => JSON.parse(readFileSync('package.json', 'utf8')).type;
    return /\bfrom\s*['"]tap['"]/.test(readFileSync(file, 'utf8')) && (/\.m[jt]s$/.test(file) || (type() === 'module' && !/\.c[jt]s$/.test(file)));
  };
  around(ChildProcess.prototype, 'spawn', (spawn, self, [options]) => {
    const at = options.args.findIndex((arg) => guard.hidden.has(resolve(arg)));
    if (at > 0 && importsTap(options.args[at])) options.args.splice(at, 0, `--import=${pathToFileURL(`${__dirname}/tap_guard.mjs`)}`);
    return Reflect.apply(spawn, self, [options]);
  });
}

function inTapChild(file) {
  if (guard.isLeftOut(file)) process.reallyExit(0);
  require('./tap_guard.cjs');
  refuseToLeave(file);
}

const tape = (args) => (require('./tape_reporter.cjs')(program), args);

const bun = (args) => without(covered(args), /^(--watch|--dots|--bail|--reporter(-[\w-]+)?)(=|$)/, /^--reporter(-[\w-]+)?$/);

function framework() {
  if (program === own('bun_test')) return bun;
  if (program.endsWith('/tape/bin/tape')) return tape;
  if (TAP.test(program)) return TAP_COMMANDS.test(process.argv[2]) ? undefined : tap;
  if (process.execArgv.includes('--test')) return nodeTest;
  // With this flag, borp starts itself anew.
  if (program.endsWith('/borp/borp.js')) return process.argv.includes('--expose-gc') && !globalThis.gc ? undefined : borp;
  if (/\/(jest(-cli)?\/bin\/jest|react-scripts\/scripts\/test)\.js$/.test(program)) return jest;
  if (/\/mocha\/bin\/_?mocha(\.c?js)?$/.test(program)) return mocha;
  if (/\/ava\/(entrypoints\/)?cli\.m?js$/.test(program)) return ava;
  return /\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(program) ? vitest : undefined;
}

// The host has left a key for each framework that it expects. Only the exit code of another counts.
function takeReport() {
  return plan.reports.some((path) => {
    try {
      renameSync(path, `${path}.taken`);
    } catch {
      return false;
    }
    return Object.assign(process.env, { EVALUATOR_PLAN: `${path}.taken`, EVALUATOR_TESTING: '1' });
  });
}

if (process.env.EVALUATOR_TESTING) {
  if (process.env.NODE_TEST_CONTEXT && isMainThread && guard.hidden.has(process.argv[1])) inNodeTestChild(process.argv[1]);
  else if (process.env.EVALUATOR_TAP && isMainThread && guard.hidden.has(program)) inTapChild(program);
  else if (process.env.EVALUATOR_TAP === program && program.endsWith('.mjs')) inTap();
  Object.defineProperty(process, Symbol.for('evaluator.vitest'), { value: (...given) => require('./vitest_guard.cjs')(...given) });
} else if (isMainThread) {
  const adapt = framework();
  if (adapt && takeReport()) process.argv.push(...adapt([...(adapt === nodeTest ? [] : process.argv.splice(2)), ...plan.args]));
}
