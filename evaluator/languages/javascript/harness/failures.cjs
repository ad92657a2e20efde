// Describes an error by the frames in the exercise's own files. The tests' files are empty by now,
// so the host adds their lines.
const path = require('path');
const { inspect } = require('util');

const FRAME = /^\s+at (?:(.*?) \()?(?:async )?(.+?):(\d+):(\d+)\)?$/;
const isFrame = (line) => /^\s+at .*(:\d+:\d+|<anonymous>|native|index \d+)\)?$/.test(line);
const MOST_CHARACTERS = 20_000;
const folder = process.cwd();

// `place` is an error that was made where the test was declared. `lineOf` undoes a transformation.
module.exports = function describe(error, place, lineOf = (_file, line) => line) {
  function own(line) {
    if (!isFrame(line)) return [line];
    const [, name = '', file, row, column] = FRAME.exec(line) ?? [];
    const relative = file && path.relative(folder, path.resolve(folder, file));
    if (!file || /^\.\.|^node:|node_modules\/|^eval at /.test(relative)) return [];
    const where = `${relative}:${lineOf(path.join(folder, relative), +row, +column)}`;
    const shown = name.replace(/^(async )?(Object\.)?(<anonymous>|to[A-Z]\w*$)?/, '');
    return [`  at ${shown ? `${shown} (${where})` : where}`];
  }
  const frames = (each) => String(each?.stack ?? '').split('\n').filter(isFrame).flatMap(own);

  function headline(each) {
    if (typeof each?.message !== 'string') return `Thrown: ${typeof each === 'string' ? each : inspect(each)}`;
    const text = each.matcherResult ? each.message : `${each.name}: ${each.message}`;
    return text.slice(0, MOST_CHARACTERS).split('\n').flatMap(own).join('\n').trimEnd();
  }

  try {
    // For V8's own syntax errors, only the stack says where. Its line number is of Babel's output.
    const [, source, text] = (error?.name === 'SyntaxError' && /^(\/.+):\d+\n(.+)\n *\^/m.exec(error.stack)) || [];
    const head = headline(error) + (source ? `\n  in ${path.relative(folder, source)}: ${text.trim().slice(0, 200)}` : '');
    const stack = frames(error).filter((frame) => !head.includes(frame));
    const declared = frames(place).slice(0, 1);
    const file = declared[0]?.match(/([^ (]+:)\d+\)?$/)[1];
    const reachesTheTest = [head, ...stack].some((text) => text.includes(file));
    const cause = error?.cause ? [`Caused by ${headline(error.cause)}`, ...frames(error.cause)] : [];
    return [head, ...stack, ...(reachesTheTest ? [] : declared), ...cause].join('\n');
  } catch {
    return 'The test threw something that cannot be printed.';
  }
};
