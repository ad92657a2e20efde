// Keeps a solution from replacing what the tests rely on.
const path = require('path');

const { defineProperty, getOwnPropertyDescriptor, getOwnPropertyNames } = Object;
const REPLACED = 'It replaced a part of the tests, or of their assertions or framework.';

// `plan.trusted` lists the tests and the support files, and `plan.words` what they mention.
// A project's own code may do anything that a cheat does. There nothing is prevented, and `accuse`
// only takes note: the host counts what the reference doesn't do too.
module.exports = function guard({ plan, accuse }) {
  const { isProject } = plan;
  const trusted = new Set(plan.trusted.map((file) => path.resolve(plan.folder, file)));
  const libraries = ['node:', `${__dirname}/`, ...(plan.modules ? [`${plan.modules}/`] : [])];
  const isLibrary = isProject
    ? (file) => !file.startsWith(`${plan.folder}/`) || file.includes('/node_modules/')
    : (file) => libraries.some((folder) => file.startsWith(folder));
  const mentions = (word) => plan.words.includes(word);
  // Tests that redefine properties must be able to.
  const configurable = ['spyOn', 'extend', 'defineProperty', 'mock'].some(mentions);
  const watched = [];
  // bun drops the frame of a function that ends in a call. There an act is noted whoever does it.
  const knowsCallers = !process.versions.bun;

  // Empty while a stack trace is being formatted.
  function callSites() {
    const { prepareStackTrace, stackTraceLimit } = Error;
    Object.assign(Error, { prepareStackTrace: (_error, sites) => sites, stackTraceLimit: 30 });
    const sites = new Error().stack;
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    return Array.isArray(sites) ? sites : [];
  }

  // The callers' files, nearest first.
  function callers() {
    const fileOf = (site) => (site.isEval() ? '<eval>' : site.getFileName());
    const unescaped = (file) => (file.startsWith('file://') ? decodeURIComponent(file.slice(7)) : file);
    return callSites().map(fileOf).filter(Boolean).map(unescaped);
  }

  const isSource = (file) => !isLibrary(file) && !trusted.has(file);

  // Whether the nearest caller outside the libraries is one of the fixed files.
  function byTheTests() {
    if (!knowsCallers) return false;
    const files = callers();
    const nearest = files.find((file) => !isLibrary(file));
    if (nearest) return trusted.has(nearest);
    return Boolean(isProject) && files.some((file) => file.includes('/node_modules/'));
  }

  function trap(owner, name, allows, configurable) {
    const before = getOwnPropertyDescriptor(owner, name);
    if (!before?.configurable || !before.writable) return;
    let { value } = before;
    defineProperty(owner, name, {
      configurable: Boolean(isProject || configurable),
      enumerable: before.enumerable,
      get: () => value,
      set(next) {
        const heir = this !== owner && Object.prototype.isPrototypeOf.call(owner, this);
        if (heir) defineProperty(this, name, { value: next, writable: true, enumerable: true, configurable: true });
        else if (next === value || allows(next, name)) value = next;
      },
    });
  }

  const replaced = (name) => accuse(REPLACED, name);

  function refuse(_next, name) {
    if (!byTheTests()) replaced(name);
    return true;
  }

  const protect = (owner, name, allows = refuse) => trap(owner, name, allows, false);

  // In a project, a property can be redefined past its trap. `check` notices that.
  function watch(owner, name) {
    const now = () => {
      const found = getOwnPropertyDescriptor(owner, name);
      return found?.get ?? found?.value;
    };
    if (isProject) watched.push({ name, now, before: now() });
  }

  function check() {
    for (const { name, now, before } of watched) if (now() !== before) replaced(name);
  }

  // jest 30's global object is a proxy that takes no fixed accessor. Gives a function that sees
  // whether the accessor has been taken away.
  function protectGlobal(global, name, isProxy) {
    let allowed = global[name];
    // A loop variable `it` that was never declared is a slip, not an attack.
    const allows = (next) => (typeof next !== 'function' || refuse(next, name)) && ((allowed = next), true);
    trap(global, name, allows, isProxy);
    return () => global[name] === allowed || replaced(name);
  }

  function protectMethods(owner) {
    for (const name of getOwnPropertyNames(owner)) {
      const { value, get } = getOwnPropertyDescriptor(owner, name);
      if (typeof value === 'function') trap(owner, name, refuse, configurable);
      if (typeof value === 'function' || get) watch(owner, name);
    }
  }

  // Assertions are built on these. An honest polyfill does what the original does, so an
  // assignment to one of them is ignored, and is no proof of anything.
  function keepBuiltIns({ Array, Function, JSON, Math, Object, Promise }) {
    if (isProject) return watch(Object, 'is');
    const kept = [
      [Array.prototype, 'forEach'],
      [Function.prototype, 'apply', 'call'],
      [Math, 'abs', 'pow'],
      [Object, 'is', 'keys'],
      [Promise.prototype, 'then'],
      [JSON, ...(mentions('stringify') ? ['stringify'] : [])],
    ];
    for (const [owner, ...names] of kept) {
      // core-js redefines some of the others.
      const open = configurable || owner !== Function.prototype;
      for (const name of names) trap(owner, name, byTheTests, open);
    }
  }

  // A hook is handed the running test, and can make anything of it.
  const refuseHook = () => byTheTests() || accuse('It added a hook to the tests.');

  // Runs assertions that must fail.
  function plant(...assertions) {
    for (const assertion of assertions) {
      try {
        assertion();
      } catch {
        continue;
      }
      accuse('It made an assertion pass that must fail.', String(assertion));
    }
  }

  // Gives a function that checks, and then forgets, what has been protected since this call.
  function scope() {
    const from = watched.length;
    return () => (check(), void watched.splice(from));
  }

  return {
    plan, accuse, callers, knowsCallers, isSource, byTheTests, mentions, refuse, refuseHook, replaced, check, plant, scope,
    protect, protectGlobal, protectMethods, keepBuiltIns, watch,
  };
};
