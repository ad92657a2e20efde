// `describe`, `test` and their hooks, in jest's order, for tests that use nothing else of it.
const describeError = require('./failures.cjs');

const NEVER = 'The test returned a promise that never settles, so jest would time it out.';
const newBlock = (name, parent, skipped) => ({
  name, parent, skipped, children: [], beforeAll: [], beforeEach: [], afterEach: [], afterAll: [],
});

module.exports = function plainTests(file, record) {
  let current = newBlock(`${file}:`, null, false);
  let started = false;
  const root = current;
  const declare = (list, item) => {
    if (started) throw new Error('Tests and hooks cannot be declared while tests run.');
    list.push(item);
  };
  const describe = (skipped) => (name, body) => {
    const block = newBlock(`${current.name} ${name}`, current, skipped || current.skipped);
    declare(current.children, block);
    current = block;
    body();
    current = block.parent;
  };
  const test = (skipped) => (name, fn) =>
    declare(current.children, { name: `${current.name} ${name}`, fn, skipped: skipped || current.skipped, place: new Error() });
  const hook = (type) => (fn) => declare(current[type], { fn, place: new Error() });
  const withSkip = (make) => Object.assign(make(false), { skip: make(true) });

  // Gives the failure's message, or ''. Without timers and I/O, a promise that is still pending
  // when the event loop turns will always be.
  async function call({ fn, place, isTest }, context) {
    let turn;
    try {
      const returned = Reflect.apply(fn, context, []);
      if (typeof returned?.then === 'function') {
        await new Promise((resolve, reject) => {
          turn = setImmediate(reject, new Error(NEVER));
          returned.then(() => resolve(), reject);
        });
      } else if (returned !== undefined && isTest) {
        throw new Error('A test function can only return a promise or undefined.');
      }
      return '';
    } catch (error) {
      return `${describeError(error, place)}\n`;
    } finally {
      clearImmediate(turn);
    }
  }

  const hooksOf = (block, type) => (block ? [...hooksOf(block.parent, type), block[type]] : []);

  async function runTest(node, block, failures, check) {
    if (node.skipped) return record(node.name, 'skipped');
    record(node.name, 'started');
    const context = {};
    for (const each of hooksOf(block, 'beforeEach').flat()) failures ||= await call(each, context);
    failures ||= await call({ ...node, isTest: true }, context);
    for (const each of hooksOf(block, 'afterEach').reverse().flat()) failures += await call(each, context);
    check();
    record(node.name, failures ? 'failed' : 'passed', failures);
    if (failures) process.exitCode = 1;
  }

  async function runBlock(block, failures, check) {
    if (!block.skipped) for (const each of block.beforeAll) failures += await call(each, {});
    for (const child of block.children) {
      await (child.children ? runBlock(child, failures, check) : runTest(child, block, failures, check));
    }
    if (!block.skipped) for (const each of block.afterAll) if (await call(each, {})) process.exitCode = 1;
  }

  return {
    globals: {
      describe: withSkip(describe),
      test: withSkip(test),
      it: withSkip(test),
      ...Object.fromEntries(['beforeAll', 'beforeEach', 'afterEach', 'afterAll'].map((type) => [type, hook(type)])),
    },
    run(check) {
      started = true;
      check();
      return runBlock(root, '', check);
    },
  };
};
