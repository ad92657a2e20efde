// Listens to a project's own ava, which prints TAP. It runs the tests in other threads or processes,
// and sends what they print to standard error.
const { LEFT_OUT } = require('./project.cjs');
const report = require('./results.cjs')();

const RESULT = /^(not )?ok \d+ - (.*?)( # (?:SKIP|TODO))?$/;
const { write } = process.stdout;
let printed = '';

process.stdout.write = (text, ...rest) => {
  printed += text;
  return write.call(process.stdout, '', ...rest);
};

process.on('exit', () => {
  // TAP doesn't tell a test that throws from a file that does, but then the file's process fails.
  printed = printed.split('\n').filter((line) => !line.includes(LEFT_OUT)).join('\n');
  const noneLoads = !/^ok /m.test(printed) && /^not ok .* exited with a non-zero exit code/m.test(printed);
  if (noneLoads) report.cannotLoad('', printed);
  for (const block of noneLoads ? [] : printed.split(/\n(?=(?:not )?ok \d+ )/)) {
    const [line, ...details] = block.split('\n');
    const [found, failed, title, skipped] = RESULT.exec(line) ?? [];
    const message = details.filter((each) => each.startsWith(' ')).join('\n');
    if (found) report.write('', [title], skipped ? 'skipped' : failed ? 'failed' : 'passed', message);
  }
  if (/^1\.\.\d+$/m.test(printed)) report.end();
});
