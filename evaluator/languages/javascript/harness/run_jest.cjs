// Runs inside the sandbox: run_jest.cjs NODE_MODULES REPORT TEST_FILE...
const fs = require('fs');
const path = require('path');
require('./blocking_output.cjs');

// V8 would optimize parts of jest and Babel that are about to finish. Hot loops still get there.
const later = parseInt(process.versions.node) > 20 ? 'invocation-count-for-turbofan=30000' : 'interrupt-budget=1000000';
require('v8').setFlagsFromString(`--${later}`);

const [modules, report, ...tests] = process.argv.slice(2);
fs.symlinkSync(modules, '../node_modules');
process.env.NODE_ENV ??= 'test';
const recording = report === '/dev/null';
require('./module_cache.cjs')(modules, path.join(__dirname, 'modules.bin'), recording);

// jest's time-out for an asynchronous test is wall time, which a busy machine uses up. It is put
// off while the test is still computing; the sandbox's own limit, which allows for load, ends that.
const BUSY_MICROSECONDS = 100_000;
globalThis.setTimeout = new Proxy(setTimeout, {
  apply(start, _this, [callback, ...rest]) {
    if (!String(callback).includes('_makeTimeoutMessage')) return start(callback, ...rest);
    let since = process.cpuUsage();
    const timer = start(() => {
      const used = process.cpuUsage(since);
      since = process.cpuUsage();
      if (used.user + used.system < BUSY_MICROSECONDS) callback();
      else timer.refresh();
    }, ...rest);
    return timer;
  },
});

const argv = {
  _: tests,
  $0: 'jest',
  runTestsByPath: true,
  runInBand: true,
  ci: true,
  watchman: false,
  reporters: [[path.join(__dirname, 'reporter.cjs'), { report }]],
};
require(path.join(modules, '@jest/core'))
  .runCLI(argv, [process.cwd()])
  .then(({ results }) => process.exit(results.success ? 0 : 1));
