// Runs inside the sandbox: run_plain.cjs PLAN
// One test file, as ES modules with jest's own `expect`, but without Babel and the rest of jest.
// If it declines, it does so before any of the solution's code has run.
const fs = require('fs');
const path = require('path');
const vm = require('vm');

const run = require('./signing.cjs').openPlan(process.argv.pop());
const { plan, record } = run;
const [testFile] = plan.tests;
const context = vm.createContext();
const global = vm.runInContext('globalThis', context);
const load = require('./context_loader.cjs')(context, path.join(__dirname, 'expect.bin'), plan.recording);
const fromPackages = (name) => load(name, `${plan.modules}/`);
const tests = require('./plain_tests.cjs')(testFile, record);
const GLOBALS = [...Object.keys(tests.globals), 'expect'];
const ITERATOR_HELPERS = 'drop every filter find flatMap forEach map reduce some take toArray';

async function link() {
  if (plan.identifiers.some((name) => name in globalThis && !(name in global))) throw new Error('a global of Node.js');
  const modules = new Map();
  const imports = new Map();
  const parse = (file, prefix = '') => {
    const identifier = path.resolve(file);
    if (!modules.has(file)) modules.set(file, new vm.SourceTextModule(prefix + fs.readFileSync(file, 'utf8'), { context, identifier }));
    return modules.get(file);
  };
  const globals = new vm.SyntheticModule(GLOBALS, () => {}, { context });
  // Only the test file gets jest's globals. They go on its first line, so that no line moves.
  const root = parse(testFile, `import { ${GLOBALS} } from 'jest';`);
  const reaches = (from, to) => from === to || (imports.get(from) ?? []).some((next) => reaches(next, to));
  await root.link((name, importer) => {
    if (name === 'jest' && importer === root) return globals;
    const base = path.relative('.', path.resolve(path.dirname(importer.identifier), name));
    const file = [base, `${base}.js`].find((each) => name.startsWith('.') && plan.understood.includes(each));
    // Babel's modules see each other's half-made exports where ES modules throw.
    if (!file || reaches(parse(file), importer)) throw new Error('a package, or a cycle');
    imports.set(importer, [...(imports.get(importer) ?? []), parse(file)]);
    return parse(file);
  });
  return { root, globals };
}

// Exercism's Babel preset adds these from core-js where Node.js lacks them.
function addIteratorHelpers() {
  const iterators = vm.runInContext('Object.getPrototypeOf(Object.getPrototypeOf([].values()))', context);
  for (const name of ITERATOR_HELPERS.split(' ').filter((each) => !(each in iterators))) {
    const define = (owner, how) => Object.defineProperty(owner, name, { configurable: true, ...how });
    const polyfill = (inner) => fromPackages(`core-js/modules/esnext.iterator.${inner}.js`);
    define(iterators, {
      get() {
        delete iterators[name];
        polyfill('constructor');
        polyfill(name.replace(/[A-Z]/, (letter) => `-${letter.toLowerCase()}`));
        return iterators[name];
      },
      set(value) {
        define(this, { value, writable: true, enumerable: true });
      },
    });
  }
}

async function main() {
  const linked = await link().catch(() => record('', 'declined'));
  if (!linked) return;
  fs.writeFileSync(testFile, '');
  const { expect } = fromPackages('expect');
  for (const [name, value] of Object.entries({ ...tests.globals, expect })) linked.globals.setExport(name, value);
  const check = require('./guard_expect.cjs')(require('./guard.cjs')(run), global, expect);
  addIteratorHelpers();
  for (const name of Object.keys(global.console)) {
    global.console[name] = (...values) => void (require('./blocking_output.cjs'), console[name]?.(...values));
  }
  global.Error.stackTraceLimit = 100;
  process.on('unhandledRejection', () => {});
  try {
    await linked.root.evaluate();
  } catch (error) {
    process.exitCode = 1;
    return record(testFile, 'unloadable', require('./failures.cjs')(error));
  }
  await tests.run(check);
}

main();
