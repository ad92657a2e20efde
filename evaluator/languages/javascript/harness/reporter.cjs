// A jest reporter: one JSON line for each test.
const { appendFileSync } = require('fs');
const { relative } = require('path');

const OUTCOMES = { passed: 'passed', failed: 'failed' };

module.exports = class {
  constructor(_config, { report }) {
    this.write = (name, outcome, message) => {
      const own = message.replace(/\n\s+at .*(node_modules|node:|<anonymous>|run_jest).*/g, '');
      appendFileSync(report, JSON.stringify([name, outcome, own.slice(0, 20000)]) + '\n');
    };
  }

  onTestResult(_test, result) {
    const file = relative('.', result.testFilePath);
    if (result.testExecError && result.testResults.length === 0) {
      this.write(file, 'unloadable', result.failureMessage ?? '');
    }
    for (const { fullName, status, failureMessages } of result.testResults) {
      this.write(`${file}: ${fullName}`, OUTCOMES[status] ?? 'skipped', failureMessages.join('\n'));
    }
  }
};
