// Node.js loads this before a script test. It empties the script's files once they are read, and
// signs the result line, since a solution can rewrite what is printed.
require('./blocking_output.cjs');

function begin(planFile) {
  const fs = require('fs');
  const Module = require('module');
  const path = require('path');
  const util = require('util');
  const run = require('./signing.cjs').openPlan(planFile);
  const guard = require('./guard.cjs')(run);
  const { plan, record } = run;

  const sources = new Map(plan.hidden.map((file) => [path.resolve(file), fs.readFileSync(file, 'utf8')]));
  const empty = (files) => files.forEach((file) => fs.writeFileSync(file, ''));
  const compiles = (file) => {
    try {
      return !file.endsWith('.mjs') && require('vm').compileFunction(sources.get(file).replace(/^#!/, '//'));
    } catch {
      return false;
    }
  };
  if (plan.isModule) {
    // ES modules are all read before the first of them runs, and that one sends this event.
    process.once('tests-loaded', () => empty([path.resolve(plan.hidden[0])]));
  } else if ([...sources.keys()].every(compiles)) {
    empty([...sources.keys()]);
    // `_compile` is taken now, so that no hook of the solution's is handed a source.
    const compile = Module.prototype._compile;
    const load = Module._extensions['.js'];
    Module._extensions['.js'] = (module, file) => {
      if (!sources.has(file)) return load(module, file);
      return Reflect.apply(compile, module, [sources.get(file), file]);
    };
  }

  guard.keepBuiltIns(globalThis);
  guard.protect(util, 'isDeepStrictEqual');
  if (guard.mentions('assert')) [require('assert'), require('assert').strict].forEach(guard.protectMethods);

  const { apply } = Reflect;
  const { format } = util;
  const { exec } = RegExp.prototype;
  const { slice, indexOf } = String.prototype;
  const result = new RegExp(plan.result);
  // The host has put this around the arguments of each call that prints the marked word.
  Object.defineProperty(globalThis, '$signed', {
    value(...values) {
      const text = apply(format, null, values);
      if (!apply(exec, result, [text])) return text;
      if (guard.mentions('stringify') && JSON.stringify([1]) === JSON.stringify([2])) guard.replaced();
      record('', 'result', text);
      const at = apply(indexOf, text, [plan.mark]);
      return apply(slice, text, [0, at]) + apply(slice, text, [at + plan.mark.length]);
    },
  });
}

// Processes that the script starts load this file too, and find no plan.
const planFile = process.env.EVALUATOR_PLAN;
delete process.env.EVALUATOR_PLAN;
if (planFile) begin(planFile);
