// Stands in for `bun test`: the arguments are the real bun and its own. It has no interface for
// reporters, so this reads its JUnit XML. This process has the key, and runs none of the project's code.
const { spawnSync } = require('child_process');
const { relative, resolve } = require('path');

// The report comes through a pipe of the shell's, so the tests can add to it but not replace it.
const PIPED = `sh -c '(exec "$@" --reporter=junit --reporter-outfile=/proc/$$/fd/3 3>&-); echo "\nexit $?" >&3' sh "$@" 3>&1 >&4 4>&- | cat`;
const TAG = /<(\/?)(testsuite|testcase|failure|error|skipped)\b((?:\s+[\w-]+="[^"]*")*)\s*(\/?)>([^<]*)/g;
const ENTITIES = { amp: '&', apos: "'", gt: '>', lt: '<', quot: '"' };
const decoded = (text) => text.replace(/&(?:#(\d+)|(\w+));/g, (all, code, name) => (code ? String.fromCodePoint(code) : (ENTITIES[name] ?? all)));

function casesIn(xml) {
  const [cases, suites] = [[], []];
  for (const [, closes, tag, attributes, isEmpty, text] of xml.matchAll(TAG)) {
    const value = (name) => decoded(new RegExp(` ${name}="([^"]*)"`).exec(attributes)?.[1] ?? '');
    if (tag === 'testsuite' && !isEmpty) closes ? suites.pop() : suites.push(value('name'));
    if (closes || tag === 'testsuite') continue;
    if (tag === 'testcase') cases.push({ file: resolve(value('file')), titles: [...suites.slice(1), value('name')], outcome: 'passed' });
    else Object.assign(cases.at(-1), { outcome: tag === 'skipped' ? 'skipped' : 'failed', message: decoded(text) || value('message') });
  }
  return cases;
}

function listen(bun, args) {
  const guard = require('./project.cjs');
  const report = require('./results.cjs')();
  const leftOut = [...guard.hidden].filter(guard.isLeftOut).map((file) => relative('.', file).replace(/[[\]{}*?!\\]/g, '\\$&'));
  const choice = leftOut.length > 0 ? ['--pass-with-no-tests', ...leftOut.map((file) => `--path-ignore-patterns=${file}`)] : [];
  const words = [bun, ...args, `--preload=${__dirname}/bun_guard.cjs`, ...choice];
  const options = { stdio: ['inherit', 'pipe', 'inherit', 'ignore', 1], encoding: 'utf8', maxBuffer: Infinity };
  const { stdout: xml } = spawnSync('sh', ['-c', PIPED, 'sh', ...words], options);
  const [, status] = /\nexit (\d+)\n$/.exec(xml) ?? [];
  const isWhole = /^<\?xml[^]*<\/testsuites>\s*exit \d+\n$/.test(xml) && xml.split('<testsuites').length === 2;
  if (!isWhole && xml.trim() !== `exit ${status}` && status) report.write('', [], 'tampered', 'It wrote to the test report.');
  const cases = isWhole ? casesIn(xml) : [];
  for (const { file, titles, outcome, message } of cases) {
    const isAlone = () => cases.filter((each) => each.file === file).length === 1;
    if (titles[0] === '(unhandled error)' && isAlone()) report.cannotLoad(file, message);
    else report.write(file, titles, outcome, message);
  }
  if (isWhole || (status === '0' && choice.length > 0)) report.end();
  return Number(status ?? 1);
}

const [bun, ...args] = process.argv.slice(2);
process.exitCode = process.env.EVALUATOR_PLAN ? listen(bun, args) : (spawnSync(bun, args, { stdio: 'inherit' }).status ?? 1);
