// Node.js imports this first in each thread or process in which ava runs a test file.
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import { MessagePort, isMainThread, parentPort, workerData } from 'node:worker_threads';

const require = createRequire(import.meta.url);
const guard = require('./project.cjs');
const lib = process.env.EVALUATOR_AVA;
const load = (name) => import(pathToFileURL(`${lib}/${name}`));
const send = (ava) => new Promise((sent) => (isMainThread ? process.send({ ava }, sent) : sent(parentPort.postMessage({ ava }))));

async function testFile() {
  if (!isMainThread) return workerData.options.file;
  const answer = once(process, 'message');
  await send({ type: 'ready-for-options' });
  return (await answer)[0].ava.options.file;
}

// ava's names depend on how many files it runs, and it fails one that has no test.
async function leaveOut() {
  const test = { title: guard.LEFT_OUT, knownFailing: false, todo: false };
  await send({ type: 'declared-test', ...test });
  await send({ type: 'selected-test', skip: true, ...test });
  process.exit(0);
}

async function protect() {
  const assertions = require('./project_assertions.cjs');
  const [{ Assertions }, { default: Test }, { default: Runner }] = await Promise.all(['assert.js', 'test.js', 'runner.js'].map(load));
  const { run, createExecutionContext } = Test.prototype;
  const planted = (fn) => new Test({ fn, title: 'test', metadata: { type: 'test' }, notifyTimeoutUpdate() {} });
  const context = createExecutionContext.call(planted());
  const given = () => ['../entrypoints/main.cjs', 'worker/main.cjs'].map((path) => require.cache[resolve(lib, path)]);
  const state = existsSync(`${lib}/worker/state.cjs`) && require(`${lib}/worker/state.cjs`);
  let planting;

  async function plant() {
    assertions.check();
    for (const fn of [(t) => t.is(1, 2), (t) => t.deepEqual([1], [2]), (t) => t.true(false)]) {
      if ((await run.call(planted(fn))).passed) guard.accuse('It made a test pass that must fail.');
    }
  }

  // Each test's assertions are assigned to it, so a setter that it inherits could swap them.
  Test.prototype.createExecutionContext = function () {
    const made = createExecutionContext.call(this);
    for (const name of Object.keys(context)) if (!Object.getOwnPropertyDescriptor(made, name)?.writable) guard.replaced(name);
    return made;
  };
  Test.prototype.run = async function () {
    const result = await run.call(this);
    guard.check();
    if (state && given().some((each) => each && each.exports !== state.refs.runnerChain)) guard.replaced('ava');
    // Every test waits for it, so that their results keep their order.
    await (planting ??= plant());
    return result;
  };

  const inherited = [context, Runner.prototype].map(Object.getPrototypeOf);
  for (const owner of [Assertions.prototype, Test.prototype, Runner.prototype, ...inherited]) guard.protectMethods(owner);
  guard.protectMethods(createRequire(`${lib}/`)('concordance'));
  if (state) guard.protect(state.refs, 'runnerChain');
  if (state) guard.protectMethods(require(`${lib}/worker/channel.cjs`));
  if (isMainThread) guard.protect(process, 'send');
  else guard.protect(MessagePort.prototype, 'postMessage'), guard.watch(parentPort, 'postMessage');
}

// What a test starts in turn is none of ava's.
if (lib) {
  delete process.env.EVALUATOR_AVA;
  if (guard.plan.chosen.length > 0 && guard.isLeftOut(await testFile())) await leaveOut();
  await protect();
}
