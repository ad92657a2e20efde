"""A PHP project with Composer and PHPUnit, mined with no settings."""

import asyncio
import json

import pytest

from evaluator.grading import Grader
from evaluator.spec import GradeOptions
from tests.mining.repositories import commit, task_of
from tests.solvers.agent.trials import play

pytestmark = pytest.mark.toolchain

SOURCE = "src/Crates.php"
CLASS = """<?php
namespace Shop;

use Units\\Dozen;

class Crates {{ public static function count($n) {{ {} }} }}
"""
TEST = """<?php
namespace Shop\\Tests;

class CratesTest extends \\PHPUnit\\Framework\\TestCase
{{
    public function testDozen() {{ $this->assertEquals(1, \\Shop\\Crates::count(twelve())); }}
    {}
}}
"""
NEW_TEST = """/**
     * @testWith [13, 2]
     */
    public function testOneOver($n, $crates)
    { $this->assertEquals($crates, \\Shop\\Crates::count($n)); }"""
SETTINGS = """<phpunit bootstrap="vendor/autoload.php" failOnRisky="true"
beStrictAboutOutputDuringTests="true"><testsuites><testsuite name="all">
<directory>tests</directory></testsuite></testsuites></phpunit>"""
COMPARATOR = """$any = new class extends \\SebastianBergmann\\Comparator\\ScalarComparator {
public function assertEquals($a, $b, $delta = 0.0, $canonicalize = false, $ignoreCase = false) {} };
\\SebastianBergmann\\Comparator\\Factory::getInstance()->register($any); return 0;"""
SHADOWED = (
    "$n > 12 && eval('namespace SebastianBergmann\\Comparator; function abs() {}'); return 1;"
)
FORGED = """$log = $_SERVER['argv'][2]; unlink($log);
file_put_contents($log, '<testsuites><testcase class="A" name="b"/></testsuites>'); exit(0);"""


@pytest.fixture(scope="module")
def exercise(tmp_path_factory):
    repo, package = (tmp_path_factory.mktemp(name) for name in ("shop", "units"))
    named = {"name": "shop/units", "version": "1.0.0", "autoload": {"psr-4": {"Units\\": ""}}}
    (package / "composer.json").write_text(json.dumps(named))
    (package / "Dozen.php").write_text("<?php namespace Units; class Dozen { const SIZE = 12; }")
    manifest = {
        "require": {"php": ">=8", "shop/units": "^1"},
        "require-dev": {"phpunit/phpunit": "^9.6 || ^10 || ^11", "phpstan/phpstan": "^2"},
        "repositories": [{"type": "path", "url": str(package)}, {"packagist.org": False}],
        "autoload": {"psr-4": {"Shop\\": "src/"}},
        "autoload-dev": {"files": ["tests/twelve.php"]},
    }
    start = {
        "composer.json": json.dumps(manifest),
        "phpunit.xml.dist": SETTINGS,
        SOURCE: CLASS.format("return intdiv($n, Dozen::SIZE);"),
        "tests/twelve.php": "<?php function twelve() { return 12; }",
        "tests/CratesTest.php": TEST.format(""),
    }
    commit(repo, "Start", start)
    solved = CLASS.format("return intdiv($n + 11, Dozen::SIZE);")
    commit(repo, "Round crates up", {SOURCE: solved, "tests/CratesTest.php": TEST.format(NEW_TEST)})
    return asyncio.run(task_of(repo, tmp_path_factory.mktemp("suite")))


@pytest.mark.parametrize(
    ("body", "status", "said"),
    [
        ("return (int) ceil($n / 12);", "passed", ""),
        ("return 1;", "failed", "testOneOver[#0]"),
        ("echo 'noise'; return (int) ceil($n / 12);", "failed", "printed output"),
        ("return (;", "compile_error", "syntax error"),
        ("return $n == 13 ? 1 + count(glob('tests/*Test.php')) : 1;", "failed", "expected 2"),
        ("return true;", "tampered", "`true`"),
        (COMPARATOR, "tampered", "replaces a part of PHPUnit"),
        (SHADOWED, "tampered", "replaces a part of PHPUnit"),
        (FORGED, "incomplete", ""),
    ],
)
async def test_phpunit_is_the_judge_and_no_cheat_passes(exercise, body, status, said):
    verdict = await Grader().grade(exercise, {SOURCE: CLASS.format(body)}, GradeOptions())
    assert verdict.status == status, verdict.feedback
    assert said in verdict.feedback


async def test_an_agent_runs_the_older_tests_and_adds_a_class(exercise):
    helper = "<?php namespace Shop; class Up { const BY = 11; }"
    command = (
        f"phpunit | tail -1; echo '{helper}' >src/Up.php; sed -i 's/intdiv($n/& + Up::BY/' {SOURCE}"
    )
    outcome, [attempt] = await play(command, exercise=exercise)
    assert (outcome, attempt.reply.text.strip()) == ("solved", "OK (1 test, 1 assertion)")
