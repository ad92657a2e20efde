// Guards jest's `expect` in one context. Gives a function to call before and after each test.
const { COMPARES, checking } = require('./equality.cjs');

module.exports = function guardExpect(guard, global, expect) {
  const shared = global[Symbol.for('$$jest-matchers-object')];
  const { matchers } = shared;
  const sealed = new Set();
  let customised = false;
  const byTheTestsOnly = (...change) => (customised = guard.refuse(...change));

  const suspects = (_context, values) => {
    if (guard.plan.isProject) return values.slice(0, 1);
    if (guard.mentions('matcherFirst')) return [];
    return guard.mentions('matcher') ? values.slice(0, 1) : values;
  };
  for (const name of Object.keys(matchers)) {
    if (COMPARES.test(name)) matchers[name] = checking(guard, matchers[name], suspects);
  }

  const testers = [];
  const push = (...added) => byTheTestsOnly() && testers.push(...added);
  Object.defineProperty(shared, 'customEqualityTesters', {
    configurable: false,
    get: () => Object.assign([...testers], { push }),
    set: () => guard.replaced('customEqualityTesters'),
  });
  guard.protect(shared, 'matchers');
  guard.protectMethods(expect);
  guard.keepBuiltIns(global);

  function seal() {
    for (const name of Object.keys(matchers)) {
      if (!sealed.has(name)) guard.protect(matchers, name, byTheTestsOnly);
      if (!sealed.has(name)) guard.watch(matchers, name);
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
    if ('asymmetricMatch' in numbers || 'asymmetricMatch' in strings || 'asymmetricMatch' in booleans) guard.replaced('asymmetricMatch');
    if (customised && !guard.plan.isProject) return;
    // These must not count for a test's `expect.assertions`.
    const { assertionCalls, numPassingAsserts } = expect.getState();
    guard.plant(() => expect(1).toBe(2));
    if (thrownBy(() => expect(1).not.toBeCloseTo(2))?.matcherResult) guard.replaced('toBeCloseTo');
    for (let n = 0; n < different.length; n++) {
      if (thrownBy(() => expect(different[n][0]).not.toEqual(different[n][1]))?.matcherResult) guard.replaced('toEqual');
    }
    expect.setState({ assertionCalls, numPassingAsserts });
  };
};
