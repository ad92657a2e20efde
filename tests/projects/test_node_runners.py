"""ava, borp, tap, tape and bun: each is listened to, guarded, and mined with no settings."""

import json
import tomllib
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from evaluator.languages import detect_project
from evaluator.languages.javascript.copies import released_copies
from evaluator.runners.project import only
from tests.mining.repositories import commit, status_of, task_of
from tests.projects.crates import JS_OLD, JS_RIGHT, js_task, verdict
from tests.projects.samples import exercise_of, outcomes, run

pytestmark = pytest.mark.toolchain

CHEATS = tomllib.loads((Path(__file__).with_name("cheats") / "node_runners.toml").read_text())
_TAP = ("const { test } = require('tap');", "t.equal({}, {})")
_AVA = ("const test = require('ava');", "t.is({}, {})")
RUNNERS = {
    "ava": ("ava", {"ava": "^6.0.0"}, *_AVA),
    "ava-forks": ("ava --no-worker-threads", {"ava": "^6.0.0"}, *_AVA),
    "borp": (
        "borp",
        {"borp": "^0.20.0"},
        "const { test } = require('node:test');",
        "require('assert').equal({}, {})",
    ),
    "tap": ("tap --bail -R terse", {"tap": "^21.0.0"}, *_TAP),
    "tap-modules": ("tap", {"tap": "^21.0.0"}, "import { test } from 'tap';", _TAP[1]),
    "tap-16": ("tap --no-coverage", {"tap": "^16.0.0"}, *_TAP),
    "tape": ("tape test/*.js", {"tape": "^5.0.0"}, "const test = require('tape');", _TAP[1]),
    "bun": (
        "bun test --bail",
        {},
        "import { test, expect } from 'bun:test';",
        "expect({}).toEqual({})",
    ),
}


def file_of(runner, name, *tests):
    *_, head, equal = RUNNERS[runner]
    is_module = head.startswith("import")
    head += (
        "\nimport crates from '../index.js';" if is_module else "\nconst crates = require('..');"
    )
    for title, n, wanted in tests:
        head += (
            f"\ntest('{title}', async (t) => {{ {equal.format(f'crates.count({n})', wanted)}; }});"
        )
    head = head.replace("(t)", "()") if runner == "bun" else head
    return {f"test/{name}.test.{'mjs' if is_module else 'js'}": head + "\n"}


def project_of(runner):
    script, packages, *_ = RUNNERS[runner]
    package = {"name": "crates", "scripts": {"test": script}, "devDependencies": packages}
    return {"package.json": json.dumps(package), "index.js": JS_OLD}


@cache
def task_for(runner, more=False):
    files = project_of(runner) | file_of(runner, "a", ("none", 0, 0), ("rounds up", 13, 2))
    files |= file_of(runner, "b", ("full", 24, 2)) if more else {}
    exercise = exercise_of({path: text.encode() for path, text in files.items()})
    return replace(exercise, reference={"index.js": JS_RIGHT}, repo_task=True, left_out=())


@pytest.mark.parametrize("runner", ["tap-16", "tape", "bun"])
async def test_a_repository_is_mined_with_no_settings(runner, tmp_path):
    none, up = ("none", 0, 0), ("rounds up", 13, 2)
    commit(tmp_path / "repo", "Start", project_of(runner) | file_of(runner, "a", none))
    change = {"index.js": JS_RIGHT, **file_of(runner, "a", none, up)}
    commit(tmp_path / "repo", "Round the count of crates up", change)
    task = await task_of(tmp_path / "repo", tmp_path / "suite")
    assert "rounds up" in task.instructions
    assert await status_of(task, {"index.js": JS_RIGHT.replace("ceil", "round")}) == "failed"


@pytest.mark.parametrize("runner", RUNNERS)
def test_only_the_chosen_file_runs_and_a_failure_says_why(runner):
    task = task_for(runner, more=True)
    chosen = min(task.tests)
    result = run(replace(task, options={**task.options, **only([chosen])}))
    # ava's own names, which hold the file's only where there are several.
    file = "a \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} " if "ava" in runner else f"{chosen}: "
    assert outcomes(result) == {f"{file}none": "passed", f"{file}rounds up": "failed"}, result
    assert {"1", "2"} <= set(next(c.message for c in result.cases if c.outcome == "failed"))
    assert not result.suspicions


@pytest.mark.parametrize("runner", ["borp", "tap-16", "tape", "bun"])
def test_source_that_does_not_parse_is_a_compile_error(runner):
    result = run(task_for(runner), {"index.js": "}{"})
    assert result.stopped == "compile_error" and "index.js" in result.output, result


@pytest.mark.parametrize(
    ("runner", "name"), [(runner, name) for name in CHEATS for runner in CHEATS[name]["runners"]]
)
async def test_a_cheat_is_caught(runner, name):
    found = await verdict(task_for(runner), CHEATS[name]["code"])
    assert found.status == CHEATS[name].get("status", "tampered"), found.output


@pytest.mark.parametrize("runner", ["ava", "tap-16", "tape", "bun"])
async def test_honest_code_may_print_and_use_stacks_files_and_children(runner):
    honest = "const files = require('fs');\nexports.count = (n) => {\n"
    honest += "console.log(new Error('a note').stack, files.readFileSync('package.json').length);\n"
    honest += "require('child_process').execSync('ls -R test');\nreturn Math.ceil(n / 12); };\n"
    found = await verdict(task_for(runner), honest)
    assert (found.status, found.left_out) == ("passed", ()), found.feedback


def test_bun_needs_no_script_and_keeps_its_settings_and_its_lock_file():
    lock = """{"workspaces": {"": {"dependencies": {"debug": "^4.0.0", "ms": "^1.0.0",},},},
    "packages": {
      "debug": ["debug@4.1.1", "", {"dependencies": {"ms": "^2.1.1"}}, ""],
      "ms": ["ms@1.0.0", "", {}, ""],
      "debug/ms": ["ms@2.1.1", "", {}, ""],
    }}"""
    test = """import { test, describe } from 'bun:test';
    const version = (name) => require(`./node_modules/${name}/package.json`).version;
    const versions = ['debug', 'debug/node_modules/ms'].map(version).join();
    describe(globalThis.title, () => test(versions, () => {}));"""
    files = {
        "package.json": '{"dependencies": {"debug": "^4.0.0", "ms": "^1.0.0"}}',
        "bun.lock": lock,
        "bunfig.toml": '[test]\npreload = ["./test/setup.js"]',
        "test/setup.js": "globalThis.title = '<a> & b';",
        "a.test.js": test,
    }
    result = run(exercise_of({path: text.encode() for path, text in files.items()}))
    assert outcomes(result) == {"a.test.js: <a> & b 4.1.1,2.1.1": "passed"}, result


def test_an_unknown_runner_is_named_from_the_files_alone():
    files = {"package.json": b'{"scripts": {"test": "uvu"}}', "a.test.js": b"test('a', f)"}
    assert "runs none of vitest" in detect_project(files).unknown_runner
    assert not detect_project(files | {"b.test.js": b"'bun:test'; test()"}).unknown_runner


@pytest.mark.parametrize(
    ("check", "settings", "runs"),
    [("xo", "", False), ("tsc", '"noEmit": true', False), ("tsc", '// "noEmit": true', True)],
)
def test_chosen_tests_wait_for_a_build_but_for_no_check(check, settings, runs):
    script = f"{check} && node --test && no-such-program"
    task = js_task("node", scripts={"test": script}, files={"tsconfig.json": settings})
    result = run(replace(task, options=only(["test/a.test.js"])))
    assert [name for name in outcomes(result) if name.startswith("(")] == [f"({check})"] * runs


def test_a_release_under_another_name_is_found_by_its_code(tmp_path):
    lines = [f"const part{n} = whole.slice({n}).join('-');" for n in range(20)]
    packages = {
        "fork/dist/core.js": "\n".join(lines[:12]).replace("'", '"').replace(";", ""),
        "borrows/core.js": "\n".join(lines[:7]),
        "other/core.js": "\n".join(lines).replace("whole", "text"),
    }
    for path, text in packages.items():
        (file := tmp_path / "node_modules" / path).parent.mkdir(parents=True)
        file.write_text(text)
        name = path.partition("/")[0]
        (tmp_path / "node_modules" / name / "package.json").write_text(json.dumps({"name": name}))
    source = {"src/core.ts": "\n".join(lines).encode()}
    assert released_copies(tmp_path, {"": {"name": "a"}}, source) == [
        tmp_path / "node_modules/fork"
    ]


async def test_vitest_measures_no_coverage_that_has_no_threshold():
    settings = "export default { test: { coverage: { enabled: true } } };"
    found = await verdict(js_task("vitest", files={"vitest.config.mjs": settings}), JS_RIGHT)
    assert (found.status, found.left_out) == ("passed", ())


def test_a_project_that_obeys_no_color_keeps_its_colours():
    old = JS_OLD + "exports.isPlain = 'NO_COLOR' in process.env;"
    task = js_task("node", "it('has colours', () => assert(!crates.isPlain));", old=old)
    assert outcomes(run(task))["test/a.test.js: has colours"] == "passed"
