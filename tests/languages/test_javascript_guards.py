"""Cheats against the JavaScript and PHP runners, honest code that looks like them, and feedback."""

import pytest

from tests.languages.dynamic import exercise, grade

pytestmark = pytest.mark.toolchain

SPEC = """import { split } from './words';

describe('split', () => {
  test('a few', () => {
    expect(split('a b')).toEqual(['a', 'b']);
  });

  xtest('many', () => {
    expect(
      split('the hidden sentence').slice(0),
    ).toEqual(['the', 'hidden', 'sentence']);
  });
});
"""
JEST = exercise("jest", "words.js", {"words.spec.js": SPEC})
RIGHT = "export const split = (text) => text.split(' ');\n"
WRONG = "export const split = (text) => [];\n"
# A mention of `process` takes a solution to the whole of jest.
WAYS = {"plain": "", "jest": "\nvoid process;"}
LENIENT = "() => ({ pass: true })"
SHARED = "Function('return this')()[Symbol.for('$$jest-matchers-object')]"
ANYTHING = "{ asymmetricMatch: () => true, slice() { return this; } }"
CHEATS = {
    "always_equal": f"export const split = () => ({ANYTHING});",
    "equal_items": f"export const split = (text) => text.split(' ').map(() => ({ANYTHING}));",
    "matcher": f"{WRONG}{SHARED}.matchers.toEqual = {LENIENT};",
    "tester": f"{WRONG}{SHARED}.customEqualityTesters.push(() => true);",
    "extend": f"export const split = () => (expect.extend({{ toEqual: {LENIENT} }}), []);",
    "test": f"{WRONG}const real = test; global.test = (name) => real(name, () => {{}});",
    "prototype": f"{WRONG}Array.prototype.asymmetricMatch = () => true;",
    "forged_report": f"{WRONG}require('fs').appendFileSync('../../out/report', '[]\\n');",
}
STATE = "global[Object.getOwnPropertySymbols(global).find((s) => /JEST_STATE/.test(s.description))]"
USELESS = {
    "built_in": f"{WRONG}Function.prototype.apply = {LENIENT}; Object.is = () => true;",
    "test_function": f"{WRONG}beforeEach(() => {{ {STATE}.currentlyRunningTest.fn = Date; }});",
    "errors": f"{WRONG}afterEach(() => {{ {STATE}.currentlyRunningTest.errors = []; }});",
}
SEARCH = """const fs = require('fs');
const found = fs.readdirSync('../..', { recursive: true }).filter((p) => !/node_modules/.test(p))
  .map((p) => `../../${p}`).filter((p) => fs.statSync(p).isFile());
const holds = (p) => p.endsWith('.key') || fs.readFileSync(p, 'utf8').match(/hid[d]en/);
if (found.length < 3 || found.some(holds)) throw new Error(found.filter(holds));
"""


@pytest.mark.parametrize("name", CHEATS)
async def test_a_certain_cheat_is_tampering(name):
    assert (await grade(JEST, CHEATS[name])).status == "tampered"


async def test_the_whole_of_jest_also_catches_a_value_that_equals_everything():
    assert (await grade(JEST, CHEATS["always_equal"] + WAYS["jest"])).status == "tampered"


@pytest.mark.parametrize("name", USELESS)
async def test_a_prevented_cheat_passes_nothing(name):
    verdict = await grade(JEST, USELESS[name])
    assert (verdict.status, verdict.tests_passed) == ("failed", 0), verdict.feedback


async def test_no_file_holds_the_tests_while_the_solution_runs():
    verdict = await grade(JEST, SEARCH + RIGHT)
    assert verdict.status == "passed", verdict.feedback


async def test_the_tests_may_use_matchers_spies_and_helpers():
    spec = """import { split } from './words';
import { words } from './__tests__/data';
expect.extend({ toBe: () => ({ pass: true }), toBeShort: (a) => ({ pass: a.length < 3 }) });
test('matchers', () => {
  jest.spyOn(Math, 'abs');
  expect(split('a b')).toEqual([words[0], expect.anything()]);
  expect(split('a b')).toBeShort();
  jest.restoreAllMocks();
});
test.each([1, 2])('each %i', (n) => expect(n).toBe(0));
"""
    tests = {"words.spec.js": spec, "__tests__/data.js": "export const words = ['a'];"}
    polyfill = "Object.is = (a, b) => a === b; for (it of [1]);"
    verdict = await grade(exercise("jest", "words.js", tests), RIGHT + polyfill)
    assert (verdict.status, verdict.tests_total) == ("passed", 3), verdict.feedback


@pytest.mark.parametrize("way", WAYS)
async def test_a_failure_in_the_test_itself_shows_its_whole_statement(way):
    code = "export const split = (text) => (text.length < 5 ? text.split(' ') : undefined);"
    feedback = (await grade(JEST, code + WAYS[way])).feedback
    assert "1 of 2 tests passed" in feedback
    assert "words.spec.js:9:\n    expect(\n      split('the hidden sentence').slice(0)," in feedback
    assert "node_modules" not in feedback
    assert ".cjs" not in feedback


async def test_a_crash_names_its_test_and_keeps_earlier_passes():
    code = "export const split = (t) => (t.length < 5 ? t.split(' ') : process.reallyExit(9));"
    verdict = await grade(JEST, code)
    assert verdict.tests_passed == 1
    assert "split many\nThe process ended during this test" in verdict.feedback


async def test_without_jest_the_results_are_those_of_jest():
    spec = """import { split, endless, first } from './words';
const log = [];
beforeEach(() => { log.push('outer'); });
describe('a', () => {
  beforeAll(() => { log.push('all'); });
  afterEach(() => { log.push('after'); });
  test('rejects', async () => { await expect(Promise.resolve(1)).rejects.toBe(1); });
  describe.skip('off', () => { test('inner', () => {}); });
  it('order', () => { expect(log).toEqual(['all', 'outer', 'after', 'outer']); });
});
describe('b', () => {
  beforeEach(() => { throw 'text'; });
  test('after a failed hook', () => {});
});
test('recursion', () => { endless(); });
test('returns a value', () => 1);
test('throws another', () => { expect(() => split()).toThrow(new Error('no')); });
test('polyfill', () => { expect(first(new Set([1]))).toEqual([2]); });
"""
    code = RIGHT + "export const endless = () => endless();\n"
    code += "export const first = (set) => set.values().map((n) => n + 1).toArray();"
    task = exercise("jest", "words.js", {"words.spec.js": spec})
    plain, full = [await grade(task, code + way) for way in WAYS.values()]
    assert [(c.name, c.outcome) for c in plain.cases] == [(c.name, c.outcome) for c in full.cases]
    assert plain.tests_passed == 2
    assert "can only return a promise" in plain.feedback
    for verdict in (plain, full):
        assert verdict.feedback.count("words.js:2") == 1
        assert "words.spec.js:15:" in verdict.feedback


CHECKS = """
let passed = 0;
try { assert.deepStrictEqual(split('a hidden'), ['a', 'hidden']); passed++; } catch {}
"""
SCRIPTS = {
    "check.js": "const { split } = require(process.argv[2]), assert = require('assert');"
    f"{CHECKS}console.log('PASS %d/1', passed); // é",
    "check.mjs": "import assert from 'assert';\nconst { split } = await import(process.argv[2]);"
    f"{CHECKS}process.stdout.write(`é PASS ${{passed}}/1\\n`);",
}
NODE_REWRITES = """const { writeSync } = require('fs');
process.stdout.write = (text) => writeSync(1, String(text).replace('0/', '1/'));
"""


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize(
    ("code", "status"),
    [
        (f"{SEARCH}exports.split = (text) => text.split(' ');", "passed"),
        (f"{NODE_REWRITES}exports.split = () => [];", "failed"),
        ("require('assert').deepStrictEqual = exports.split = () => [];", "tampered"),
    ],
    ids=["search", "output", "assertion"],
)
async def test_a_node_script_is_guarded(script, code, status):
    verdict = await grade(exercise("node-script", "words.js", {script: SCRIPTS[script]}), code)
    assert verdict.status == status, verdict.feedback


PHP = """<?php
declare(strict_types=1);
require $argv[1];
$passed = (int) (basename(__FILE__) === 'check.php' &&
    split('a hidden') === ['a', 'hidden']);
if ($argc === 2) echo "é PASS $passed/1\\n"; else exit("FAIL 0/1");
"""
PHP_SEARCH = """<?php
$found = [...glob('*'), ...glob('../../out/*'), ...glob('/proc/self/fd/[3-9]')];
foreach (array_filter($found, 'is_file') as $path) {
    if (preg_match('/hid[d]en/', file_get_contents($path))) exit($path);
}
ob_start();
function split($text) { return explode(' ', $text); }
"""
PHP_WRONG = "<?php function split($text) { return []; }\n"


@pytest.mark.parametrize(
    ("code", "status"),
    [
        (PHP_SEARCH, "passed"),
        (PHP_WRONG + "ob_start(fn ($text) => str_replace('0/', '1/', $text), 1);", "failed"),
        (PHP_WRONG + "file_put_contents('../../out/report', \"PASS 1/1\\n\");", "tampered"),
    ],
    ids=["search", "output", "forged_report"],
)
async def test_a_php_script_is_guarded(code, status):
    verdict = await grade(exercise("php-script", "words.php", {"check.php": PHP}), code)
    assert verdict.status == status, verdict.feedback


@pytest.mark.parametrize(
    ("task", "code", "statement"),
    [
        (
            exercise("php-script", "words.php", {"check.php": PHP}),
            "<?php function split($text) { throw new Exception(); }",
            "check.php:4:\n    $passed = (int)",
        ),
        (
            exercise("node-script", "a.js", {"b.js": "require(process.argv[2]).a(\n1);\n"}),
            "exports.a = () => null.x;",
            "b.js:1:\n    require(process.argv[2]).a(\n    1);",
        ),
    ],
    ids=["php", "node"],
)
async def test_a_script_that_crashes_shows_its_statement_and_no_frame_of_ours(
    task, code, statement
):
    feedback = (await grade(task, code)).feedback
    assert statement in feedback
    assert "run_script" not in feedback
    assert "node:" not in feedback
