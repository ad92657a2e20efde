// Keeps a solution from replacing what the tests rely on.
const path = require('path');

const { defineProperty, getOwnPropertyDescriptor, getOwnPropertyNames } = Object;
const REPLACED = 'It replaced a part of the tests, or of their assertions or framework.';

// `plan.trusted` lists the tests and the support files, and `plan.words` what they mention.
module.exports = function guard({ plan, accuse }) {
  const trusted = new Set(plan.trusted.map((file) => path.resolve(file)));
  const libraries = ['node:', `${__dirname}/`, ...(plan.modules ? [`${plan.modules}/`] : [])];
  const mentions = (word) => plan.words.includes(word);
  // Tests that redefine properties must be able to.
  const configurable = ['spyOn', 'extend', 'defineProperty', 'mock'].some(mentions);

  // Whether the nearest caller outside the libraries is one of the exercise's fixed files.
  function byTheTests() {
    const { prepareStackTrace, stackTraceLimit } = Error;
    Object.assign(Error, { prepareStackTrace: (_error, sites) => sites, stackTraceLimit: 30 });
    const sites = new Error().stack;
    Object.assign(Error, { prepareStackTrace, stackTraceLimit });
    for (const site of sites) {
      if (site.isEval()) return false;
      const file = site.getFileName();
      if (file && !libraries.some((folder) => file.startsWith(folder))) {
        return trusted.has(decodeURIComponent(file.replace('file://', '')));
      }
    }
    return false;
  }

  function trap(owner, name, allows, configurable) {
    const before = getOwnPropertyDescriptor(owner, name);
    if (!before?.configurable || !('value' in before)) return;
    let { value } = before;
    defineProperty(owner, name, {
      configurable,
      enumerable: before.enumerable,
      get: () => value,
      set(next) {
        const heir = this !== owner && Object.prototype.isPrototypeOf.call(owner, this);
        if (heir) defineProperty(this, name, { value: next, writable: true, enumerable: true, configurable: true });
        else if (next === value || allows(next)) value = next;
      },
    });
  }

  function refuse() {
    if (!byTheTests()) accuse(REPLACED);
    return true;
  }

  const protect = (owner, name, allows = refuse) => trap(owner, name, allows, false);

  // jest 30's global object is a proxy that takes no fixed accessor. Gives a function that sees
  // whether the accessor has been taken away.
  function protectGlobal(global, name, isProxy) {
    let allowed = global[name];
    // A loop variable `it` that was never declared is a slip, not an attack.
    const allows = (next) => (typeof next !== 'function' || refuse()) && ((allowed = next), true);
    trap(global, name, allows, isProxy);
    return () => global[name] === allowed || accuse(REPLACED);
  }

  function protectMethods(owner) {
    for (const name of getOwnPropertyNames(owner)) {
      if (typeof getOwnPropertyDescriptor(owner, name).value === 'function') trap(owner, name, refuse, configurable);
    }
  }

  // Assertions are built on these. An honest polyfill does what the original does, so an
  // assignment to one of them is ignored, and is no proof of anything.
  function keepBuiltIns({ Array, Function, JSON, Math, Object, Promise }) {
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

  return { byTheTests, mentions, refuse, protect, protectGlobal, protectMethods, keepBuiltIns, replaced: () => accuse(REPLACED) };
};
