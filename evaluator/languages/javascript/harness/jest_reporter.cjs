// Takes the place of jest's reporters. In an exercise, circus.cjs has written each test's result.
module.exports = class {
  #report;
  #isExercise;

  constructor() {
    const run = require('./circus.cjs').handOver();
    this.#report = require('./results.cjs')(run);
    this.#isExercise = Boolean(run);
  }

  onTestResult(_test, { testFilePath, testExecError, testResults, failureMessage }) {
    const ran = this.#isExercise && testResults.length > 0;
    if (testExecError && !ran) this.#report.cannotLoad(testFilePath, failureMessage ?? testExecError.message);
    for (const { ancestorTitles, title, status, failureMessages } of ran ? [] : testResults) {
      const outcome = status === 'passed' || status === 'failed' ? status : 'skipped';
      this.#report.write(testFilePath, [...ancestorTitles, title], outcome, failureMessages.join('\n'));
    }
  }

  onRunComplete() {
    this.#report.end();
  }
};
