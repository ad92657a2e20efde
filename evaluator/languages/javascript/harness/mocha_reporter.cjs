// A reporter for a project's own mocha. It is also required first, to get the key in time.
const { inspect } = require('util');
const report = require('./results.cjs')();

let made = false;

function complaint(error) {
  const values = ['expected', 'actual'].filter((name) => error?.showDiff && name in error);
  return [error?.stack ?? error, ...values.map((name) => `${name}: ${inspect(error[name])}`)].join('\n');
}

module.exports = function Reporter(runner) {
  // The tests share this process, so a solution could hand us a runner of its own.
  if (made) report.write('', [], 'tampered', 'It called the test reporter.');
  made = true;
  const write = (test, ...result) => report.write(test.file ?? test.parent?.file, [test.fullTitle()], ...result);
  runner.on('pass', (test) => write(test, 'passed'));
  runner.on('pending', (test) => write(test, 'skipped'));
  runner.on('fail', (test, error) => write(test, 'failed', complaint(error)));
};
