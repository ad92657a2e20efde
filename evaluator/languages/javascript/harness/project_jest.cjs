// A reporter for a project's own jest.
const report = require('./project_report.cjs')();

module.exports = class {
  onTestResult(_test, { testFilePath, testExecError, testResults, failureMessage }) {
    if (testExecError) report.cannotLoad(testFilePath, failureMessage ?? testExecError.message);
    for (const { ancestorTitles, title, status, failureMessages } of testResults) {
      const outcome = status === 'passed' || status === 'failed' ? status : 'skipped';
      report.write(testFilePath, [...ancestorTitles, title], outcome, failureMessages.join('\n'));
    }
  }

  onRunComplete() {
    report.end();
  }
};
