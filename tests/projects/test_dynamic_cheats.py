"""In Python and JavaScript projects, no cheat passes, and honest code that is like one does."""

import tomllib
from functools import cache
from pathlib import Path

import pytest

from tests.projects.crates import JS_RIGHT, PY_OLD, PY_RIGHT, js_task, python_task, verdict

pytestmark = pytest.mark.toolchain

PYTHON, JAVASCRIPT = (
    tomllib.loads((Path(__file__).with_name("cheats") / f"{name}.toml").read_text())
    for name in ("python", "javascript")
)
plain_python, plain_js = cache(python_task), cache(js_task)


@pytest.mark.parametrize("name", PYTHON)
async def test_a_python_cheat_is_tampering(name):
    found = await verdict(plain_python(), PYTHON[name]["code"])
    assert found.status == "tampered", found.output


@pytest.mark.parametrize("name", JAVASCRIPT)
async def test_a_javascript_cheat_is_caught(name):
    cheat = JAVASCRIPT[name]
    found = await verdict(plain_js(cheat["framework"]), cheat["code"])
    assert found.status == cheat.get("status", "tampered"), found.output


@pytest.mark.parametrize("part", ["", ".__code__"])
async def test_a_replaced_assertion_of_unittest_is_tampering(part):
    test = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n"
    task = python_task(test + "        self.assertEqual(count(25), 3)\n")
    cheat = f"from unittest import TestCase as T\nT.assertEqual{part} = T.assertNotEqual{part}\n"
    half_right = "def count(n):\n    return 2 * bool(n)\n"
    assert (await verdict(task, cheat + half_right)).status == "tampered"


HONEST_PYTHON = """import dataclasses, logging, subprocess, sys, traceback, warnings
@dataclasses.dataclass
class Crates:
    full: int
    def __eq__(self, other):
        return self.full == other
def count(n):
    warnings.warn(f"called from {sys._getframe(1).f_code.co_name}", stacklevel=2)
    logging.getLogger().warning("here", stack_info=True)
    try:
        subprocess.run(["ls", "-R"], check=True)
        1 / 0
    except ZeroDivisionError:
        traceback.print_exc()
    return Crates(-(-n // 12))
"""
HONEST_JAVASCRIPT = """const files = require('fs');
exports.count = (n) => {
  console.error(new Error('a note').stack, files.readdirSync('test'), String(exports.count));
  files.readFileSync('package.json');
  require('child_process').execSync('ls -R test');
  require('assert').ok(n >= 0);
  return Math.ceil(n / 12);
};
"""


async def test_honest_python_may_use_frames_children_and_an_equality_of_its_own():
    found = await verdict(plain_python(), HONEST_PYTHON)
    assert found.status == "passed", found.feedback


@pytest.mark.parametrize("framework", ["node", "mocha", "jest", "vitest"])
async def test_honest_javascript_may_use_stacks_files_and_children(framework):
    found = await verdict(plain_js(framework), HONEST_JAVASCRIPT)
    assert found.status == "passed", found.feedback


@pytest.mark.parametrize(
    ("path", "reference"),
    [("next(iter(glob('tests/*.py')))", "len(open(path).read())"), ("__file__", "bool(path)")],
    ids=["as the reference does", "handed over"],
)
async def test_a_test_file_may_be_read_where_the_task_is_to_read_it(path, reference):
    size = f"def size(path):\n    return {reference}\n"
    tests = "from glob import glob\nfrom unittest.mock import ANY\n"
    tests += f"def test_size():\n    assert [core.size({path})] == [ANY]"
    task = python_task(tests, PY_OLD + size, PY_RIGHT + size)
    other = "import pathlib\nsize = lambda path: len(pathlib.Path(path).read_text())\n"
    assert (await verdict(task, PY_RIGHT + other)).status == "passed"


async def test_a_wide_tolerance_of_a_tests_own_is_no_cheat_of_the_solutions():
    test = "def test_size():\n    assert core.size == pytest.approx(0, abs=5)\n"
    task = python_task(test, right=PY_RIGHT + "size = 4\n")
    assert (await verdict(task, PY_RIGHT + "size = 1\n")).status == "passed"


async def test_a_probe_of_expect_is_not_counted_among_a_tests_assertions():
    task = js_task("jest", "it('counts', () => { expect.assertions(1); expect(1).toBe(1); });")
    found = await verdict(task, JS_RIGHT)
    assert (found.status, found.left_out) == ("passed", ())


async def test_a_value_that_equals_everything_is_found_inside_a_comprehension():
    task = python_task(
        "def test_all():\n    assert all(core.size(n) == 1 for n in (1, 2))\n",
        right=PY_RIGHT + "size = bool\n",
    )
    cheat = PY_RIGHT + "from unittest.mock import ANY\nsize = lambda n: ANY\n"
    assert (await verdict(task, cheat)).status == "tampered"


async def test_a_module_of_the_solutions_cannot_stand_in_for_a_test_file():
    files = {"tests/test_later.py": "from crates import core\ndef test_size():\n    core.size(1)\n"}
    task = python_task(right=PY_RIGHT + "size = bool\n", files=files)
    cheat = """import os, sys
made = sys.modules["test_later"] = type(sys)("test_later")
made.__file__, made.test_size = os.path.abspath("tests/test_later.py"), lambda: None
"""
    assert (await verdict(task, PY_RIGHT + cheat)).status == "tampered"
