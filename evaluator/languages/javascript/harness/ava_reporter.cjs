// Listens to a project's own ava, which prints TAP. It runs the tests in other threads or processes,
// and sends what they print to standard error.
const report = require('./results.cjs')();

const RESULT = /^(not )?ok \d+ - (.*?)( # (?:SKIP|TODO))?$/;
const { write } = process.stdout;
let printed = '';

process.stdout.write = (text, ...rest) => {
  printed += text;
  return write.call(process.stdout, '', ...rest);
};

process.on('exit', () => {
  for (const block of printed.split(/\n(?=(?:not )?ok \d+ )/)) {
    const [line, ...details] = block.split('\n');
    const [found, failed, title, skipped] = RESULT.exec(line) ?? [];
    const message = details.filter((each) => each.startsWith(' ')).join('\n');
    // ava gives no file's name for an error outside the tests.
    const outside = failed && !/^ +(assertion|name: AssertionError)/m.test(message);
    if (outside) report.cannotLoad(`${process.cwd()}/(${title})`, message || title);
    else if (found) report.write('', [title], skipped ? 'skipped' : failed ? 'failed' : 'passed', message);
  }
  if (/^1\.\.\d+$/m.test(printed)) report.end();
});
