// Guards the assertion libraries in a process that runs a project's tests.
const Module = require('module');
const guard = require('./project.cjs');

const LIBRARIES = new Set(['chai', 'expect', 'expect.js', 'should', 'supertest']);
const seen = new WeakSet();

function protect(library) {
  const classes = ['Assertion', 'Test'].map((name) => library?.[name]?.prototype);
  for (const owner of [library, library?.assert, library?.util, library?.strict, ...classes]) {
    if (Object(owner) !== owner || seen.has(owner)) continue;
    seen.add(owner);
    guard.protectMethods(owner);
  }
}

// Sloppy code can get at its caller, and so at the text of the running test.
function noticeReadingOfCallers() {
  const isRunningTest = (fn) => {
    if (!Object.hasOwn(fn, 'arguments') && 'prototype' in fn) return false;
    const own = guard.callers().filter((file) => guard.hidden.has(file) || guard.isSource(file));
    return own.length > 1 && guard.isSource(own[0]) && own.some((file) => guard.hidden.has(file)) && own[0];
  };
  const { toString } = Function.prototype;
  const { readFileSync } = require('fs');
  Function.prototype.toString = new Proxy(toString, {
    apply(_toString, fn) {
      const text = Reflect.apply(toString, fn, []);
      const source = /\b(assert|expect|should)\b/.test(text) && isRunningTest(fn);
      if (source && /\b(caller|getFunction)\b/.test(readFileSync(source, 'utf8'))) {
        guard.accuse('It looked into the running tests.', source);
      }
      return text;
    },
  });
}

function check() {
  guard.check();
  // As a test would get it, which may be from a cache that the solution has filled.
  const assert = Module.createRequire(`${guard.plan.folder}/`)('assert');
  guard.plant(() => assert.equal(1, 2), () => assert.strictEqual(1, 2), () => assert.deepStrictEqual([1], [2]));
}

protect(require('assert'));
guard.keepBuiltIns(globalThis);
noticeReadingOfCallers();
guard.afterLoads((name, library) => LIBRARIES.has(name) && protect(library));
// Through these, a solution could change a test file or a library as it is loaded.
for (const [owner, name] of [[Module, '_load'], [Module.prototype, 'require'], [Module.prototype, '_compile'], [Module._extensions, '.js']]) {
  guard.protect(owner, name);
}
try {
  // An `import` passes by the hook above, and gets the same module.
  if (guard.mentions('chai')) Module.createRequire(`${process.cwd()}/`)('chai');
} catch {
  // Older versions of Node.js can't require an ES module.
}
process.on('exit', check);

module.exports = { protect, check };
