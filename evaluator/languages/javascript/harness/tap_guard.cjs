// Guards tap in the process of a test file.
const Module = require('module');
const guard = require('./project.cjs');

const PARTS = ['libtap', 'tcompare', '@tapjs/core', '@tapjs/asserts', '@tapjs/before-each', '@tapjs/after-each'];
const seen = new WeakSet([Object.prototype, require('events').prototype]);
const isNew = (owner) => Object(owner) === owner && !seen.has(owner) && seen.add(owner);

function protectClass(prototype) {
  if (!isNew(prototype)) return;
  const has = (name) => Object.hasOwn(prototype, name);
  // To hide a failure on its way out, a change must be in place by now.
  if (has('printResult')) guard.beforeCalls(prototype, 'printResult', guard.check);
  for (const name of ['beforeEach', 'afterEach'].filter(has)) guard.beforeCalls(prototype, name, guard.refuseHook);
  guard.protectMethods(prototype);
  protectClass(Object.getPrototypeOf(prototype));
}

function protectPart(part) {
  // A part that is required in a circle has only some of its exports yet.
  for (const name of Object.keys(part).filter((each) => typeof part[each] === 'function' && isNew(part[each]))) {
    if (/^[A-Z]/.test(name)) protectClass(part[name].prototype);
    guard.watch(part, name);
  }
}

// The root test has methods of its own, and may be a proxy.
function protectRoot(tap) {
  const root = tap.default ?? tap;
  if (!isNew(tap) || !root.test) return;
  const methods = ['test', 'ok', 'notOk', 'equal', 'not', 'same', 'strictSame', 'match', 'has', 'throws', 'rejects', 'fail'];
  const before = methods.map((name) => root[name]);
  process.on('exit', () => {
    methods.forEach((name, n) => root[name] === before[n] || guard.replaced(name));
    for (const [name, ...values] of [['equal', 1, 2], ['same', [1], [2]], ['ok', false]]) {
      const planted = new tap.Test({ name: 'test', diagnostic: false, bail: false });
      planted[name](...values);
      if (planted.passing()) guard.accuse('It made an assertion pass that must fail.', name);
    }
  });
}

for (const name of ['write', '_write', '_writev']) guard.watch(process.stdout, name);
guard.afterLoads((name, loaded) => {
  if (PARTS.includes(name)) protectPart(loaded);
  if (name === 'tap') protectRoot(loaded);
});
require('./project_assertions.cjs');

// Since version 18, an ES module gets other classes than `require` does.
exports.protectImported = async (file) => {
  const { pathToFileURL } = require('url');
  const own = (path) => import(pathToFileURL(path.replace('/dist/commonjs/', '/dist/esm/')));
  const tap = Module.createRequire(file).resolve('tap');
  for (const name of PARTS.slice(1)) protectPart({ ...(await own(Module.createRequire(tap).resolve(name))) });
  protectRoot(await own(tap));
};
