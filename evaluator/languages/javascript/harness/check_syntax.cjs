// Runs inside the sandbox: accepts a file that parses as CommonJS or as an ES module.
const { spawnSync } = require('child_process');
const input = require('fs').readFileSync(process.argv[1]);
const check = (type) => spawnSync(process.execPath, ['--check', `--input-type=${type}`], { input });

const first = check('commonjs');
if (first.status !== 0) {
  const second = check('module');
  const shown = /^\s*(import|export)\b/m.test(input) ? second : first;
  if (second.status !== 0) {
    console.error(String(shown.stderr).replace('[stdin]', process.argv[1]).split('\n    at ')[0]);
    process.exitCode = 1;
  }
}
