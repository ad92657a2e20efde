// jest and vitest let a value with an `asymmetricMatch` method decide for itself what it equals.
const { isTypedArray, isMap, isProxy, isSet } = require('util').types;

const MOST_VALUES = 100_000;

exports.COMPARES = /Equal$|MatchObject$|HaveProperty|With$/;

// `suspects` picks, from the matcher's `this` and arguments, the values that the solution gave.
exports.checking = (guard, matcher, suspects) =>
  new Proxy(matcher, {
    apply(_matcher, context, values) {
      if (holdsMatcher(suspects(context, Array.from(values)), guard.plan.isProject)) {
        guard.accuse('It returned a value that claims to equal everything.', guard.callers().find((file) => !guard.isSource(file) && file.startsWith(`${guard.plan.folder}/`)));
      }
      return Reflect.apply(matcher, context, values);
    },
  });

// A project's tests may count the calls of a getter, or of a proxy's traps.
function partsOf(value, gently) {
  if (gently && isProxy(value)) return [];
  if (isMap(value) || isSet(value)) return [...value];
  return gently ? Object.keys(value).map((key) => Object.getOwnPropertyDescriptor(value, key).value) : Object.values(value);
}

function holdsMatcher(roots, gently) {
  const seen = new Set(roots);
  // A Set's iterator also visits what is added on the way.
  for (const value of seen) {
    if (value === undefined || value === null) continue;
    if (seen.size > MOST_VALUES) break;
    try {
      if (isProxy(value) ? typeof value.asymmetricMatch === 'function' : 'asymmetricMatch' in Object(value)) return true;
      if (process.versions.bun && /^Expect[A-Z]/.test(value[Symbol.toStringTag])) return true;
      if (typeof value !== 'object' || isTypedArray(value)) continue;
      for (const part of partsOf(value, gently)) if (Object(part) === part) seen.add(part);
    } catch {
      // The matcher will meet the same error, and report it.
    }
  }
  return false;
}

exports.holdsMatcher = holdsMatcher;
