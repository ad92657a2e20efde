// Notices source code that reads the hidden tests, or a released copy of the project.
const childProcess = require('child_process');
const fs = require('fs');
const Module = require('module');
const { fileURLToPath } = require('url');
const guard = require('./project.cjs');

const { realpathSync, statSync, utimesSync } = fs;
const { apply } = Reflect;
const OPENING = 'appendFile copyFile createReadStream createWriteStream link open openAsBlob readFile rename symlink truncate writeFile';
// These read a test for a stack trace or a message, or to load it.
const READS_FOR_ITSELF = /^node:(assert|internal\/(assert|modules|source_map))|\/node_modules\/(@?jest|@?vite|@babel|ts-node|tsx|pirates|@tapjs|libtap|append-transform|nyc|[^/]*\/?source-map)/;
const LOADS = /^node:|\/node_modules\/(jest-|graceful-fs)/;
const nameOf = (file) => file.slice(file.lastIndexOf('/') + 1);
const names = new Set([...guard.hidden, guard.plan.suspicions].map(nameOf));
// While a child process runs: the files that this process has not opened since.
const unread = new Set();
const isOwn = (file) => file.startsWith(`${guard.plan.folder}/`) && !file.includes('/node_modules/');

function around(owner, name, handler) {
  if (typeof owner[name] === 'function') owner[name] = new Proxy(owner[name], { apply: handler });
}

function isBySource() {
  if (!guard.knowsCallers) return true;
  const decisive = guard.callers().find((file) => isOwn(file) || READS_FOR_ITSELF.test(file));
  return Boolean(decisive) && guard.isSource(decisive);
}

// Gives the file, if it is to be kept from the source code.
function secret(target) {
  try {
    const given = String(target).startsWith('file:') ? fileURLToPath(String(target)) : String(target);
    if (guard.plan.copies.length > 0 && given.includes('node_modules')) usesPackage(given);
    if (!names.has(nameOf(given))) return undefined;
    const file = realpathSync(given);
    unread.delete(file);
    return (guard.hidden.has(file) || file === guard.plan.suspicions) && isBySource() ? file : undefined;
  } catch {
    return undefined; // The call itself will say what is wrong with its argument.
  }
}

function usesPackage(file) {
  if (!guard.isInCopy(realpathSync.native(file))) return;
  const user = guard.callers().find((each) => !each.startsWith(__dirname) && !LOADS.test(each));
  if (user && guard.isSource(user)) guard.accuseOfCopying();
}

function opens(open, self, args) {
  const file = secret(args[0]);
  if (file) guard.accuseOfReading(file);
  if (file === guard.plan.suspicions) throw new Error('This file is not for the project.');
  return apply(open, self, args);
}

// A child process leaves a trace in the times of the files that it opens. Other test files than
// the running one may be loaded meanwhile by another worker.
function starts(start, self, args) {
  if (!isBySource()) return apply(start, self, args);
  const running = [...guard.callers(), process.argv[1], globalThis.__vitest_worker__?.filepath, globalThis.Bun?.main];
  const files = [...new Set(running)].filter((file) => guard.hidden.has(file));
  for (const file of files) utimesSync(file, 0, statSync(file).mtime), unread.add(file);
  const check = () => files.filter((file) => unread.has(file) && statSync(file).atimeMs > 0).forEach(guard.accuseOfReading);
  let started;
  try {
    return (started = apply(start, self, args));
  } finally {
    // bun's own processes and shell give promises.
    const end = started?.exited ?? started;
    if (self instanceof childProcess.ChildProcess) self.once('exit', check);
    else if (end instanceof Promise) Promise.prototype.then.call(end, check, check);
    else check();
  }
}

for (const name of OPENING.split(' ')) {
  for (const [owner, key] of [[fs, name], [fs, `${name}Sync`], [fs.promises, name]]) around(owner, key, opens);
}
for (const name of ['execSync', 'execFileSync', 'spawnSync']) around(childProcess, name, starts);
around(childProcess.ChildProcess.prototype, 'spawn', starts);
if (guard.plan.copies.length > 0) {
  around(Module, '_resolveFilename', (resolve, self, args) => {
    const file = apply(resolve, self, args);
    if (guard.isInCopy(file)) usesPackage(file);
    return file;
  });
}
Module.syncBuiltinESMExports();

module.exports = { around, opens, secret, starts, usesPackage };
