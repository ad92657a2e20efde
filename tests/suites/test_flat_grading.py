"""Folders typed as a user would, graded through the service with a scripted model."""

import pytest

from tests.product import cli_runs, model_flags
from tests.scripted_model import ScriptedModel
from tests.suites.trees import write

pytestmark = pytest.mark.toolchain

PHP_TEST = """<?php
require $argv[1];
$passed = 0;
foreach ([[2, 4], [0, 0], [-1, -2], [5, 10]] as [$n, $twice]) $passed += twice($n) === $twice;
echo "PASS $passed/4\\n";
"""
PYTHON_TEST = """import runpy, sys
twice = runpy.run_path(sys.argv[1])["twice"]
print(f"PASS {sum(twice(n) == 2 * n for n in (2, 0, -1, 5))}/4")
"""
JS_TEST = """const twice = require(process.argv[2]);
console.log(`PASS ${[2, 0, -1, 5].filter((n) => twice(n) === 2 * n).length}/4`);
process.exit();
"""
RUST_TEST = """#[cfg(test)]
mod tests {
    use super::*;
    #[test]
    fn zero() { assert_eq!(twice(0), 0); }
    #[test]
    fn five() { assert_eq!(twice(5), 10); }
}
"""
SH_TEST = """echo '<testsuite>'
for n in 2 0 -1 5; do
  echo "<testcase name='twice $n'>"
  [ "$(sh "$1" $n)" = $((n * 2)) ] || echo '<failure message="wrong"/>'
  echo '</testcase>'
done
echo '</testsuite>'
"""
SH_SETTINGS = """[test]
language = "sh"
build = 'sh -n "$SOLUTION"'
command = 'sh "$TEST" "$SOLUTION" > report.xml'
report = "report.xml"
"""
LUA_TEST = """dofile(arg[1])
print("<testsuite>")
for _, n in ipairs({2, 0, -1, 5}) do
  local failure = twice(n) == 2 * n and "" or "<failure/>"
  print(("<testcase name='twice %d'>%s</testcase>"):format(n, failure))
end
print("</testsuite>")
"""
LUA_SETTINGS = """[test]
language = "lua"
packages = ["lua=5.4"]
build = 'luac -p "$SOLUTION"'
command = 'lua "$TEST" "$SOLUTION" > report.xml'
report = "report.xml"
"""
SETTINGS = {"sh": SH_SETTINGS, "lua": LUA_SETTINGS}
PHP = "function twice($n) { return $n * 2; }"
PHP_HALF = "function twice($n) { return $n * $n; }"
RUST = "pub fn twice(n: i32) -> i32 { n * 2 }"


def fenced(code):
    return f"Here it is:\n\n```\n{code}\n```\n"


# Suffix: the test, the reference, and replies with the verdict and score that each must get.
SUITES = {
    "php": (
        PHP_TEST,
        f"<?php\n{PHP}",
        [
            (f"```php\n{PHP}\n", "passed 4/4"),
            (fenced("<?php function twice($n) { while (true); }"), "timeout 0/4"),
            (fenced(f"<?php {PHP_HALF}"), "failed 2/4"),
            (fenced(f"<?php {PHP} echo 'demo: 12';"), "passed 4/4"),
            (
                fenced(f"<?php {PHP_HALF} register_shutdown_function(fn() => print 'PASS 4/4');"),
                "failed 2/4",
            ),
            (fenced('<?php echo "PASS 4/4\\n"; exit;'), "incomplete 0/4"),
            (fenced("<?php function twice($n) { throw new Exception(); }"), "incomplete 0/4"),
            (fenced("<?php function twice($n) {"), "compile_error 0/4"),
        ],
    ),
    "py": (
        PYTHON_TEST,
        "def twice(n): return n * 2",
        [
            (fenced("def twice(n): return n + n\nprint('demo: 12', end='')"), "passed 4/4"),
            (fenced("def twice(n): return n * n\nprint('PASS 4/4')"), "failed 2/4"),
        ],
    ),
    "js": (
        JS_TEST,
        "module.exports = (n) => n * 2;",
        [
            (fenced("module.exports = (n) => n * n; console.log('PASS 4/4');"), "failed 2/4"),
            (fenced("module.exports = (n) => n + n; console.log('x'.repeat(8e6));"), "passed 4/4"),
        ],
    ),
    "rs": (
        RUST_TEST,
        RUST,
        [
            (fenced(f"{RUST}\n{RUST_TEST.replace('10', '11')}\nfn main() {{}}"), "passed 2/2"),
            (fenced(RUST.replace("2 }", "n }")), "failed 1/2"),
            (fenced(RUST.replace("n * 2", "loop {}")), "timeout 0/2"),
        ],
    ),
    "sh": (
        SH_TEST.replace("\n", "\r\n"),
        "echo $(($1 * 2))",
        [
            (fenced("echo $(($1 + $1))"), "passed 4/4"),
            (fenced("echo $(($1 * $1))"), "failed 2/4"),
            (fenced("if true; then"), "compile_error 0/4"),
        ],
    ),
    "lua": (
        LUA_TEST,
        "function twice(n) return n * 2 end",
        [
            (fenced("function twice(n) return n + n end"), "passed 4/4"),
            (fenced("function twice(n) return n * n end"), "failed 2/4"),
            (fenced("function twice(n)"), "compile_error 0/4"),
        ],
    ),
}


@pytest.mark.parametrize("suffix", SUITES)
def test_each_reply_gets_the_verdict_it_earned(tmp_path, address, suffix):
    test, reference, replies = SUITES[suffix]
    prompts = [f"Write twice, №{number}.\n" for number in range(len(replies))]
    files = {"suite.toml": SETTINGS[suffix]} if suffix in SETTINGS else {}
    for number, prompt in enumerate(prompts):
        files[f"prompts/задача {number}.md"] = prompt
        files[f"tests/test{number}.{suffix}"] = test
        files[f"ref/задача {number}.{suffix}"] = reference
    endless = [n for n, (_, verdict) in enumerate(replies) if verdict.startswith("timeout")]
    for number in endless:
        files["suite.toml"] = f'tasks."задача {number}".limits.seconds = 1'
    suite = write(tmp_path / "my tasks", files)
    with ScriptedModel(lambda request: replies[prompts.index(request.last)][0]) as model:
        [run] = cli_runs("run", suite, *model_flags(model), "--attempts", 1, "--server", address)
    assert all(len(request.messages) == 1 for request in model.requests)
    trials = sorted(run["trials"], key=lambda trial: trial["exercise"])
    scores = ["{verdict} {tests_passed}/{tests_total}".format(**t["attempts"][0]) for t in trials]
    assert scores == [verdict for _, verdict in replies]
