// Guards vitest's `expect`, in the worker that is about to load a test file.
const { COMPARES, checking } = require('./equality.cjs');
const guard = require('./project.cjs');
const assertions = require('./project_assertions.cjs');

const guarded = new WeakSet();

function protect(global, { chai, expect }) {
  const { prototype } = chai.Assertion;
  for (const name of Object.getOwnPropertyNames(prototype).filter((each) => COMPARES.test(each))) {
    const { value } = Object.getOwnPropertyDescriptor(prototype, name);
    if (value) prototype[name] = checking(guard, value, (assertion) => [chai.util.flag(assertion, 'object')]);
  }
  assertions.protect(chai);
  guard.protectMethods(expect);
  for (const name of ['describe', 'expect', 'it', 'test']) guard.protect(global, name);
  const testers = global[Symbol.for('$$jest-matchers-object')]?.customEqualityTesters ?? [];
  const push = (...added) => guard.refuse(added, 'customEqualityTesters') && Array.prototype.push.apply(testers, added);
  Object.defineProperty(testers, 'push', { value: push, configurable: true });
}

module.exports = function guardTestFile(global) {
  const vitest = global.__vitest_index__;
  if (!vitest?.chai) return;
  const { afterAll, beforeEach, chai, expect } = vitest;
  if (!guarded.has(chai.Assertion)) protect(global, vitest);
  guarded.add(chai.Assertion);
  // vitest reads the names of a hook's fixtures from its text.
  beforeEach(({ task }) => {
    if (task?.result) {
      task.fails ??= undefined;
      guard.protect(task, 'fails');
      guard.protect(task.result, 'state');
    }
    guard.check();
  });
  afterAll(() => {
    assertions.check();
    guard.plant(() => expect(1).toBe(2), () => expect([1]).toEqual([2]), () => expect('a').toStrictEqual('b'));
  });
};
