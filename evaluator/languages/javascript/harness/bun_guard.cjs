// bun loads this before a project's test files.
const assert = require('assert');
const tests = require('bun:test');
const { dirname, resolve } = require('path');
const { holdsMatcher, COMPARES } = require('./equality.cjs');
const guard = require('./project.cjs');
const { around, opens, starts, secret, usesPackage } = require('./project_files.cjs');

const { afterAll, afterEach, expect } = tests;
const { apply } = Reflect;
const matchers = Object.getPrototypeOf(expect(0));
const builtIn = Object.getOwnPropertyNames(matchers);
const received = new WeakMap();
const noting = (owner, name, note) => around(owner, name, (original, self, args) => (note(...args), apply(original, self, args)));

for (const name of ['file', 'write', 'mmap']) around(Bun, name, opens);
for (const name of ['spawn', 'spawnSync', '$']) around(Bun, name, starts);
noting(globalThis, 'fetch', (url) => String(url).startsWith('file:') && secret(url) && guard.accuseOfReading(secret(url)));
Bun.plugin({
  name: 'evaluator',
  setup: (build) =>
    build.onResolve({ filter: /./ }, ({ path, importer }) => {
      if (!guard.isSource(importer || __filename)) return;
      const file = resolve(dirname(importer), path.replace(/\?.*/, ''));
      if (guard.hidden.has(file)) guard.accuseOfReading(file);
      if (file.includes('/node_modules/')) usesPackage(file);
    }),
});

// The report is written as the process ends, so one that ends early could leave another.
for (const name of ['exit', 'reallyExit', 'execve']) noting(process, name, () => guard.accuse('It ended the process of the tests.', Bun.main));

around(tests, 'expect', (original, self, args) => {
  const made = apply(original, self, args);
  received.set(made, args[0]);
  return made;
});
for (const name of builtIn.filter((each) => Object.getOwnPropertyDescriptor(matchers, each).writable)) {
  if (COMPARES.test(name)) {
    around(matchers, name, (matcher, self, args) => {
      const result = apply(matcher, self, args);
      if (holdsMatcher([Bun.peek(received.get(self))], true)) guard.accuse('It returned a value that claims to equal everything.', Bun.main);
      return result;
    });
  }
  // They take no trap.
  Object.defineProperty(matchers, name, { writable: false });
}
noting(expect, 'extend', (added) => builtIn.filter((name) => name in Object(added)).forEach(guard.replaced));
noting(expect, 'addEqualityTesters', (added) => guard.replaced(`testers ${added}`));
noting(tests.mock, 'module', (name) => /^(bun:test|vitest|@jest\/globals|(node:)?(assert|test))/.test(name) && guard.replaced(name));
for (const name of ['describe', 'expect', 'it', 'test']) guard.watch(tests, name);
for (const owner of [assert, assert.strict]) guard.protectMethods(owner);

afterEach(guard.check);
afterAll(() => {
  guard.check();
  guard.plant(() => expect(1).toBe(2), () => expect([1]).toEqual([2]), () => assert.strictEqual(1, 2));
});
