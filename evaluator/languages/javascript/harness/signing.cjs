// Writes the signed report that runners/reports.py describes.
const { createHmac, Hmac } = require('crypto');
const { openSync, readFileSync, unlinkSync, writeSync } = require('fs');

// Taken now, so that a solution can't get between a result and its signature by patching them.
const { apply } = Reflect;
const { stringify } = JSON;
const { update, digest } = Hmac.prototype;
const { slice } = String.prototype;
const exit = process.reallyExit.bind(process);

// Reads and deletes the file that the host wrote for this run, and opens the report that it names.
exports.openPlan = function openPlan(file) {
  const plan = JSON.parse(readFileSync(file, 'utf8'));
  const key = readFileSync(plan.key);
  unlinkSync(file);
  unlinkSync(plan.key);
  const report = openSync(plan.report, 'a');
  let number = 0;

  function record(name, outcome, message = '') {
    const signed = `${number++} [${stringify(name)}, "${outcome}", ${stringify(apply(slice, message, [0, 60_000]))}]`;
    const hmac = createHmac('sha256', key);
    apply(update, hmac, [signed]);
    writeSync(report, `${apply(digest, hmac, ['hex'])} ${signed}\n`);
  }

  function accuse(how) {
    record('', 'tampered', how);
    exit(1);
  }

  return { plan, record, accuse };
};
