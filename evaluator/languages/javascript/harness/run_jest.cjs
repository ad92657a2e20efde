// Runs inside the sandbox: run_jest.cjs PLAN
const fs = require('fs');
const path = require('path');
require('./blocking_output.cjs');

// V8 would optimize parts of jest and Babel that are about to finish. Hot loops still get there.
const later = parseInt(process.versions.node) > 20 ? 'invocation-count-for-turbofan=30000' : 'interrupt-budget=1000000';
require('v8').setFlagsFromString(`--${later}`);

const run = require('./signing.cjs').openPlan(process.argv.pop());
const { modules, tests, recording } = run.plan;
fs.symlinkSync(modules, '../node_modules');
process.env.NODE_ENV ??= 'test';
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

require('./circus.cjs').begin({ ...run, guard: require('./guard.cjs')(run) });
const argv = {
  _: tests,
  $0: 'jest',
  runTestsByPath: true,
  runInBand: true,
  ci: true,
  watchman: false,
  testRunner: path.join(__dirname, 'circus.cjs'),
  reporters: [path.join(__dirname, 'jest_reporter.cjs')],
};
require(path.join(modules, '@jest/core'))
  .runCLI(argv, [process.cwd()])
  .then(({ results }) => {
    if (recording && !results.success) console.error(results.testResults[0]?.failureMessage);
    process.exit(results.success ? 0 : 1);
  });
