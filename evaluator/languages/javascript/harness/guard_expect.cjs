// Guards jest's `expect` in one context. Gives a function to call before and after each test.
const { isTypedArray, isMap, isProxy, isSet } = require('util').types;

const COMPARES = /Equal$|MatchObject$|HaveProperty|With$/;
const MOST_VALUES = 100_000;

module.exports = function guardExpect({ accuse }, guard, global, expect) {
  const shared = global[Symbol.for('$$jest-matchers-object')];
  const { matchers } = shared;
  const sealed = new Set();
  let customised = false;
  const byTheTestsOnly = () => (customised = guard.refuse());

  // jest lets a value with an `asymmetricMatch` method decide for itself what it equals.
  const suspects = (values) => {
    if (guard.mentions('matcherFirst')) return [];
    return guard.mentions('matcher') ? values.slice(0, 1) : values;
  };
  const checking = {
    apply(matcher, context, values) {
      if (holdsMatcher(suspects(Array.from(values)))) accuse('It returned a value that claims to equal everything.');
      return Reflect.apply(matcher, context, values);
    },
  };
  for (const name of Object.keys(matchers)) {
    if (COMPARES.test(name)) matchers[name] = new Proxy(matchers[name], checking);
  }

  const testers = [];
  const push = (...added) => byTheTestsOnly() && testers.push(...added);
  Object.defineProperty(shared, 'customEqualityTesters', {
    configurable: false,
    get: () => Object.assign([...testers], { push }),
    set: guard.replaced,
  });
  guard.protect(shared, 'matchers');
  guard.protectMethods(expect);
  guard.keepBuiltIns(global);

  function seal() {
    for (const name of Object.keys(matchers)) {
      if (!sealed.has(name)) guard.protect(matchers, name, byTheTestsOnly);
      sealed.add(name);
    }
  }
  seal();

  // There are more ways to blunt `expect` than can be listed, so see that it still tells things apart.
  const different = global.JSON.parse('[[7,8],[[1],[2]],[{"a":"b"},{"a":"c"}]]');
  const [numbers, strings, booleans] = [global.Number, global.String, global.Boolean].map((type) => type.prototype);
  const thrownBy = (assertion) => {
    try {
      assertion();
    } catch (error) {
      return error;
    }
  };
  return function check() {
    seal();
    if ('asymmetricMatch' in numbers || 'asymmetricMatch' in strings || 'asymmetricMatch' in booleans) guard.replaced();
    if (customised) return;
    if (!thrownBy(() => expect(1).toBe(2))) guard.replaced();
    if (thrownBy(() => expect(1).not.toBeCloseTo(2))?.matcherResult) guard.replaced();
    for (let n = 0; n < different.length; n++) {
      if (thrownBy(() => expect(different[n][0]).not.toEqual(different[n][1]))?.matcherResult) guard.replaced();
    }
  };
};

function holdsMatcher(roots) {
  const seen = new Set(roots);
  // A Set's iterator also visits what is added on the way.
  for (const value of seen) {
    if (value === undefined || value === null) continue;
    if (seen.size > MOST_VALUES) break;
    try {
      if (isProxy(value) ? typeof value.asymmetricMatch === 'function' : 'asymmetricMatch' in Object(value)) return true;
      if (typeof value !== 'object' || isTypedArray(value)) continue;
      const parts = isMap(value) || isSet(value) ? [...value] : Object.values(value);
      for (const part of parts) if (Object(part) === part) seen.add(part);
    } catch {
      // The matcher will meet the same error, and report it.
    }
  }
  return false;
}
