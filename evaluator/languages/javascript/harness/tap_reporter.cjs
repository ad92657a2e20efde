// Runs a project's own tap, and reads the TAP that it prints. This process has the key, and runs
// none of the project's code.
const { spawnSync } = require('child_process');
const { createRequire } = require('module');
const { resolve } = require('path');
const guard = require('./project.cjs');
const report = require('./results.cjs')();

const LAST_WORDS = 3000;

// A tree of points. A subtest's own come before the point that sums them up.
function points(parser) {
  const found = [];
  let inner;
  parser.on('child', (child) => (inner = points(child)));
  parser.on('assert', (point) => {
    found.push({ ...point, inner });
    inner = undefined;
  });
  return found;
}

function complaint({ name, diag }) {
  const { diff, source, stack, exitCode, signal } = diag ?? {};
  return [name, diff, source, stack, exitCode && `It exited with ${exitCode}.`, signal].filter(Boolean).join('\n');
}

// An assertion's name may hold a value, so a case is a test with all of its own assertions.
function walk(file, titles, test) {
  if (test.skip || test.todo) return report.write(file, titles, 'skipped');
  const subtests = (test.inner ?? []).filter((point) => point.inner || point.skip || point.todo);
  const assertions = (test.inner ?? []).filter((point) => !subtests.includes(point));
  const isFailure = (point) => !point.ok && !point.skip && !point.todo;
  const failures = assertions.filter(isFailure);
  for (const subtest of subtests) walk(file, [...titles, subtest.name], subtest);
  if (failures.length === 0 && !test.ok && !subtests.some(isFailure)) failures.push(test);
  if (failures.length > 0) report.write(file, titles, 'failed', failures.map(complaint).join('\n\n'));
  else if (assertions.length > 0 || (titles.length > 0 && subtests.length === 0)) report.write(file, titles, 'passed');
}

module.exports = function runTap(program, args) {
  const options = { stdio: ['inherit', 'pipe', 'pipe'], encoding: 'utf8', maxBuffer: Infinity };
  const env = { ...process.env, EVALUATOR_TAP: program };
  const { stdout, stderr, status } = spawnSync(process.execPath, [...process.execArgv, program, ...args], { ...options, env });
  const library = createRequire(program)('tap-parser');
  const parser = new (library.Parser ?? library)();
  const files = points(parser);
  parser.end(stdout);
  for (const test of files) {
    const file = resolve(test.name);
    if (guard.isLeftOut(file)) continue;
    if (!test.ok && !test.inner?.length) report.cannotLoad(file, stderr.slice(-LAST_WORDS) || complaint(test));
    else walk(file, [], test);
  }
  if (/^1\.\.\d+/m.test(stdout)) report.end();
  require('fs').writeSync(2, `${stdout.slice(-LAST_WORDS)}${stderr.slice(-LAST_WORDS)}`);
  process.reallyExit(status ?? 1);
};
