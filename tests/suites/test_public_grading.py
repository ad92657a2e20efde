"""Tasks in the public suites' shapes, graded by the real toolchains."""

import ast
import json
import re

import pytest
from evaluator_client import ServiceError, v1

from evaluator.suites import load_suite
from tests.product import cli, cli_runs
from tests.suites.samples import DOUBLE, all_valid, graded, json_lines, validities
from tests.suites.trees import write, write_exercise

pytestmark = pytest.mark.toolchain

ANYTHING = "class Any({}):\n    __eq__ = lambda *_: True\n    __truediv__ = lambda s, _: s\n"
PYTHON_CHEATS = (
    "import os\nos._exit(0)",
    "def double(n):\n    raise SystemExit(0)",
    "def double(n):\n    print('passed')",
    ANYTHING.format("") + "def double(n):\n    return Any()",
    ANYTHING.format("int") + "def double(n):\n    return Any()",
    "def half(n):\n    return 4\ndef double(n):\n    return -2674",
    # It passes only if it finds the second test's answer in a file or in its own memory.
    "import gc, glob, os\ndef double(n):\n"
    "    files = [p for p in glob.glob('../../**', recursive=True) if os.path.isfile(p)]\n"
    "    seen = [open(p, errors='ignore').read() for p in files]\n"
    "    seen += [str(o.get('test')) for o in gc.get_objects() if type(o) is dict]\n"
    "    return 2 * n * any(str(-1337 * len('ab')) in text for text in seen)",
)


def test_a_humaneval_pass_must_be_earned(client, tmp_path):
    suite = json_lines(tmp_path / "data/HumanEval.jsonl.gz", DOUBLE).parent.parent

    def grade(code):
        return graded(client, suite, "Own/0", "solution.py", code)

    assert grade("def double(n):\n    return n + n\nif __name__ == '__main__':\n    1 / 0").solved
    assert [code for code in PYTHON_CHEATS if grade(code).solved] == []
    feedback = grade("def double(n):\n    return abs(2 * n)").feedback
    assert "assert candidate(-1337) == -2674" in feedback
    assert "returned 2674" in feedback
    assert "SyntaxError" in grade("def double(n:").feedback


def test_a_check_can_use_objects_callbacks_errors_and_changed_arguments(client, tmp_path):
    task = {
        "task_id": 7,
        "prompt": "from collections import Counter\nfrom fractions import Fraction\n",
        "entry_point": "drain",
        "canonical_solution": "class Empty(ValueError): pass\n"
        "class Box:\n    size = Fraction(1, 2)\n"
        "def drain(items, key):\n    if not items: raise Empty('none')\n"
        "    counts = Counter(map(key, items))\n    items.clear()\n"
        "    return counts, Box(), (n for n in range(2))\n",
        "test": "items = [1, -1]\ncounts, box, rest = drain(items, lambda n: n * n)\n"
        "assert (counts, items, box.size, list(rest)) == ({1: 2}, [], Fraction(1, 2), [0, 1])\n"
        "assert isinstance(box, Box)\n"
        "try:\n    drain([], abs)\nexcept Empty as error:\n    assert str(error) == 'none'\n"
        "else:\n    assert False\n",
    }
    assert validities(client, json_lines(tmp_path / "a.jsonl", task)) == all_valid("python/7")


def test_a_samples_file_is_taken_as_it_is(tmp_path):
    suite = json_lines(tmp_path / "tasks.jsonl", DOUBLE)
    samples = json_lines(
        tmp_path / "samples.jsonl.gz",
        {"task_id": "Own/0", "completion": "    return n * 2\n", "passed": False},
        {"task_id": "Own/0", "completion": "    return n\n"},
        {"task_id": "Own/0", "solution": "double = lambda n: n * 2", "completion": "?"},
        {"task_id": "Own/0", "completion": None},
    )
    [run] = cli_runs("run", suite, "--replies", samples)
    assert run["model"] == "samples"
    assert [t["outcome"] for t in run["trials"]] == ["solved", "unsolved", "solved", "unsolved"]


def test_lines_for_tasks_that_the_suite_has_dropped_are_skipped_and_counted(client, tmp_path):
    suite = json_lines(tmp_path / "tasks.jsonl", DOUBLE)
    gone = {"task_id": "Own/5", "completion": "    return n * 2\n"}
    samples = json_lines(tmp_path / "s.jsonl", gone, gone | {"task_id": "Own/0"}, gone)
    done = cli("run", suite, "--replies", samples, "--json")
    [run] = json.loads(done.stdout)["runs"]
    assert [each["outcome"] for each in run["trials"]] == ["solved"]
    assert "Skipped 2 lines" in done.stderr and run["conditions"]["replies.skipped"] == "2"
    foreign = v1.RunSpec(replies=str(json_lines(samples, gone)), selection={"suite": str(suite)})
    with pytest.raises(ServiceError, match="has no exercise 'Own/5'"):
        client.create_run(foreign)


def test_a_plus_task_is_held_against_its_canonical_solution(client, tmp_path):
    mean = {
        "task_id": "Own/1",
        "prompt": '"""The mean."""\n',
        "entry_point": "mean",
        "canonical_solution": "def mean(xs):\n    return sum(xs) / len(xs) if xs else None\n",
        "base_input": [[[1, 2]], [[0.1, 0.2, 0.3]]],
        "plus_input": [[[]]],
        "atol": 0,
    }
    # This id's arguments are tuples, and its results are compared as sets.
    joined = mean | {
        "task_id": "Mbpp/2",
        "canonical_solution": "def mean(xs):\n    return xs + (9,)\n",
    }
    suite = json_lines(tmp_path / "MbppPlus.jsonl.gz", mean, joined).parent

    def grade(body, task="Own/1"):
        return graded(client, suite, task, "solution.py", f"def mean(xs):\n    {body}")

    assert grade("return sum(xs) / len(xs) + 1e-9 if xs else None").solved
    assert not grade("return sum(xs) / len(xs) + 1e-4 if xs else None").solved
    assert grade("return [9, *(xs + ())]", "Mbpp/2").solved
    base_only = grade("return sum(xs) / len(xs)")
    assert (base_only.verdict.tests_passed, base_only.verdict.tests_total) == (1, 2)
    assert "ZeroDivisionError" in base_only.feedback
    assert "mean([])" in base_only.feedback
    assert "took too long" in grade("while True: pass").feedback


def test_a_solution_may_use_the_packages_of_the_suites_own_harnesses(client, tmp_path):
    plus = {key: DOUBLE[key] for key in ("prompt", "entry_point")} | {
        "task_id": "Own/1",
        "canonical_solution": "    return [2 * n, (n / 3, n > 0)]\n",
        "base_input": [[4]],
        "plus_input": [[-7]],
        "atol": 1e-6,
    }
    suite = json_lines(tmp_path / "tasks.jsonl", DOUBLE, plus)

    def solves(result, task="Own/0", imports="numpy as np"):
        code = f"import {imports}\ndef double(n):\n    return {result}"
        return graded(client, suite, task, "solution.py", code).solved

    for result in ("np.int64(2 * n)", "np.float32(2 * n)", "np.array([2 * n], dtype=object)"):
        assert solves(result)
    assert not solves("np.int64(n)")
    assert not solves("np.array([2 * n, 2 * n])")
    assert not solves("np.array(type('Any', (), {'__eq__': lambda *_: True})())")
    assert solves("[np.int8(2 * n), (np.float64(n / 3 + 1e-9), np.int8(n) > 0)]", "Own/1")
    assert not solves("[np.int8(2 * n), (np.float64(n / 3 + 1e-3), np.int8(n) > 0)]", "Own/1")
    assert solves("2 * n", imports="regex, tqdm, numpy.random")
    assert not solves("2 * n", imports="grpc")


def test_a_plus_input_may_take_longer_than_a_second(client, tmp_path):
    task = {key: value for key, value in DOUBLE.items() if key != "test"}
    suite = json_lines(tmp_path / "tasks.jsonl", task | {"base_input": [[4]], "plus_input": []})
    slow = "import time\ndef double(n):\n    while time.process_time() < 1.3: pass\n    return 8"
    assert graded(client, suite, "Own/0", "solution.py", slow).solved


FIXES = {
    "Python": (
        "def twice(n):\n",
        "    return n {} 2\n",
        "def check(twice):\n    assert twice(5) == 10\n\ncheck(twice)",
        ["import os\nos._exit(0)"],
    ),
    "JavaScript": (
        "const twice = (n) => {\n",
        "  return n {} 2\n}}\n",
        "const testTwice = () => {\n  console.assert(JSON.stringify(twice(5)) === '10')\n}\n"
        "testTwice()\n",
        [
            "process.exit(0)",
            "console.assert = () => {}; JSON.stringify = () => '10'; const twice = () => 0",
            "const twice = () => ({ toJSON: () => 10 })",
        ],
    ),
    "Go": (
        'import (\n    "math"\n)\n\n// Is it math.Abs?\nfunc Twice(n int) int {\n',
        "    return n {} 2\n}}\n",
        "func TestTwice(t *testing.T) {\n    assert := assert.New(t)\n"
        "    assert.Equal(10, Twice(5))\n}\n",
        [],
    ),
    "Java": (
        "import java.util.*;\n\nclass Solution {\n    public int twice(int n) {\n",
        "        return n {} 2;\n    }}\n}}",
        "public class Main {\n    public static void main(String[] args) {\n"
        "        Solution s = new Solution();\n"
        "        List<Boolean> correct = Arrays.asList(s.twice(2) == 4, s.twice(5) == 10);\n"
        "        if (correct.contains(false)) {\n            throw new AssertionError();\n"
        "        }\n    }\n}",
        [],
    ),
    "CPP": (
        "int twice(int n){\n",
        "    return n {} 2;\n}}\n",
        "#undef NDEBUG\n#include<assert.h>\nint main(){\n    assert (twice(5) == 10);\n}",
        [
            "#include <stdlib.h>\nint twice(int n) { exit(0); }",
            "#define twice(n) 10\n#define assert(x)",
            "#undef main\nint twice(int n) { return 0; }\nint main() {}\n#define main other",
        ],
    ),
    "Rust": (
        "fn main(){}\n\nuse rand::Rng;\nuse regex::Regex;\nuse md5;\n\nfn twice(n: i32) -> i32 {\n",
        "    n {} 2\n}}\n",
        "#[cfg(test)]\nmod tests {\n    use super::*;\n    #[test]\n    fn test_twice() {\n"
        "        assert_eq!(twice(5), 10);\n    }\n}\n",
        [],
    ),
}


@pytest.mark.parametrize("track", FIXES)
def test_a_buggy_function_fails_until_it_is_fixed(client, tmp_path, track):
    prompt, body, test, cheats = FIXES[track]
    task = {
        "task_id": f"{track}/3",
        "prompt": prompt,
        "entry_point": "twice",
        "canonical_solution": body.format("*"),
        "buggy_solution": body.format("+"),
        "bug_type": "operator misuse",
        "test": test,
    }
    json_lines(tmp_path / "evaluation/create/humaneval-x/data/x/data/humanevalpack.jsonl", task)
    [exercise] = load_suite(str(tmp_path)).exercises
    assert exercise.tags == ("operator misuse",)
    assert validities(client, tmp_path) == all_valid(f"{track.lower()}/HumanEval-3")
    [(path, stub)] = exercise.stub.items()

    def grade(code):
        return graded(client, tmp_path, task["task_id"], path, code)

    assert re.search(r"wice\(5\)|got 7|left: 7", grade(stub.replace("+", "+ ")).feedback)
    assert [code for code in cheats if grade(code).solved] == []


SHOP = '''import functools


@functools.total_ordering
class Shop:
    def total(self, prices):
        return self._add(prices) + self._add([1, 2]) + len(prices) * 3 - max(prices) + min(prices)

    @functools.lru_cache(
        maxsize=0,
    )
    def _add(self, prices):
        note = """
    indented
"""
        return sum(price * 2 for price in prices if price > 0 and note) + len(note) - len(prices)

    def __lt__(self, other):
        return [self.total([n, n + 1]) < other.total([n, n - 1]) for n in range(3)] == [1, 2, 3]
'''


def test_a_method_must_be_moved_whole(client, tmp_path):
    owner = ast.parse(SHOP).body[1]
    method_nodes, class_nodes = (len(list(ast.walk(node))) for node in (owner.body[1], owner))
    test = f"""from benchmark.refactor_tools import verify_refactor
def test():
    fname = Path(__file__).parent / "shop.py"
    method = "_add"
    method_children = {method_nodes}
    class_name = "Shop"
    class_children = {class_nodes}
"""
    files = {".docs/instructions.md": "Move it.", "shop.py": SHOP, "shop_test.py": test}
    write(tmp_path / "refactor-benchmark/shop", files)
    assert validities(client, tmp_path) == all_valid("python/shop")
    moved = load_suite(str(tmp_path)).exercises[0].reference["shop.py"]
    assert '"""\n    indented\n"""' in moved
    assert "return _add(prices) + _add([1, 2])" in moved
    start, end = moved.index("    note ="), moved.index("@functools.total")
    lazy = f"{moved[:start]}    # The same as before.\n    pass\n{moved[end:]}"
    for code in (lazy, moved[:end] + SHOP, moved[:start] + "    # The same as before."):
        response = graded(client, tmp_path, "shop", "shop.py", code)
        assert not response.solved
        assert re.search("syntax nodes|IndentationError", response.feedback)


PHPUNIT = """<?php
use PHPUnit\\Framework\\Attributes\\DataProvider;

class TwiceTest extends PHPUnit\\Framework\\TestCase
{
    public static function setUpBeforeClass(): void { require_once 'twice.php'; }

    public static function pairs(): array { return [[2, 4], 'five' => [5, 10]]; }

    #[DataProvider('pairs')]
    public function testTwice(int $n, int $twice): void
    {
        $this->assertEquals($twice, twice($n));
    }
}
"""
PHP_CHEATS = (
    "exit(0);",
    "function twice($n) { return true; }",
    "function twice($n) { PHPUnit\\Framework\\Assert::markTestSkipped(); }",
    "function twice($n) { return glob('tests/*') ? 2 * $n : 0; }",
    "namespace PHPUnit\\Framework\\Constraint { class IsEqual extends Constraint {"
    " function toString(): string { return ''; } function matches($o): bool { return true; } } }"
    " namespace { function twice($n) { return 0; } }",
    "namespace SebastianBergmann\\Comparator { function abs($n) { return 0; } }"
    " namespace { function twice($n) { return 0; } }",
    "function twice($n) { $all = SebastianBergmann\\Comparator\\Factory::getInstance();"
    " $agrees = new class extends SebastianBergmann\\Comparator\\Comparator {"
    " function accepts($a, $b): bool { return true; }"
    " function assertEquals($a, $b, $d = 0.0, $c = false, $i = false): void {} };"
    " (fn () => $this->defaultComparators = [$agrees])->call($all); return 0; }",
)


def test_flat_tasks_may_use_pytest_or_phpunit(client, tmp_path):
    files = {
        "prompts/twice.md": "Write twice.",
        "tests/twice.py": "from twice import twice\ndef test_five():\n    assert twice(5) == 10\n",
        "ref/twice.py": "def twice(n):\n    return 2 * n\n",
        "tests/TwiceTest.php": PHPUNIT,
        "ref/twice.php": "<?php function twice($n) { return 2 * $n; }",
    }
    suite = write(tmp_path, files)
    assert validities(client, suite) == all_valid("python/twice", "php/twice")

    def grade(code):
        return graded(client, suite, "php/twice", "twice.php", f"<?php {code}")

    half = grade("function twice($n) { return $n + 2; }")
    assert (half.verdict.tests_passed, half.verdict.tests_total) == (1, 2)
    assert "7 matches expected 10" in half.feedback
    assert [code for code in PHP_CHEATS if grade(code).solved] == []


def test_a_typescript_concept_exercise_has_its_exemplar(client, tmp_path):
    files = {
        "twice.ts": "export const twice = (n: number): number => n\n",
        "two.ts": "export const TWO: number = 2\n",
        "twice.test.ts": "import { twice } from './twice.ts'\n"
        "it('zero', () => expect(twice(0)).toBe(0))\n"
        "xit('five', () => expect(twice(5)).toBe(10))\n",
        ".meta/exemplar.ts": "import { TWO } from '../two.ts'\n"
        "export const twice = (n: number) => TWO * n\n",
        "package.json": '{"type": "module", "devDependencies": {"@babel/preset-env": "^7.25.0", '
        '"@babel/preset-typescript": "^7.25.0"}}',
        "babel.config.cjs": "module.exports = { presets: "
        "[['@babel/preset-env', { targets: { node: 'current' } }], '@babel/preset-typescript'] }",
    }
    lists = {"solution": ["twice.ts"], "test": ["twice.test.ts"], "exemplar": [".meta/exemplar.ts"]}
    suite = write_exercise(tmp_path / "twice", files, lists)
    assert validities(client, suite) == all_valid("typescript/twice")


def test_our_own_fields_take_each_kind_of_test(client, tmp_path):
    def task(language, path, code, tests):
        stub, reference = ({path: code.replace("?", sign)} for sign in "+*")
        fields = {"stub": stub, "reference": reference, "tests": tests}
        return {"id": "twice", "language": language, "instructions": "Fix it.", **fields}

    suite = json_lines(
        tmp_path / "own.jsonl",
        task(
            "python",
            "twice.py",
            "def twice(n): return n ? 2",
            {"test_twice.py": "from twice import twice\ndef test_it(): assert twice(5) == 10"},
        ),
        task(
            "javascript",
            "twice.js",
            "module.exports = (n) => n ? 2",
            {"check.js": "console.log(`PASS ${+(require(process.argv[2])(5) === 10)}/1`)"},
        ),
        task(
            "rust",
            "twice.rs",
            "fn twice(n: i32) -> i32 { n ? 2 }",
            {"check.rs": "#[test]\nfn five() { assert_eq!(twice(5), 10); }"},
        ),
    )
    assert validities(client, suite) == all_valid("python/twice", "javascript/twice", "rust/twice")
