"""A C project with CMake and CTest, mined with no settings."""

import asyncio
import io
import tarfile

import pytest

from evaluator.grading import Grader
from evaluator.spec import GradeOptions
from tests.mining.repositories import commit, task_of

pytestmark = pytest.mark.toolchain

SOURCE, HEADER = "src/crates.c", "include/crates.h"
DOWN = '#include "crates.h"\nint count(int n) { return n / DOZEN; }\n'
TEST = '#include "crates.h"\n#include <assert.h>\nint main(void) {{ assert({}); return 0; }}\n'
TESTS = """foreach(name {})
  add_executable(${{name}} ${{name}}.c)
  target_link_libraries(${{name}} crates)
  add_test(NAME ${{name}} COMMAND ${{name}} "an argument")
endforeach()
"""
TOP = """cmake_minimum_required(VERSION 3.16)
project(crates C)
option(CRATES_BUILD_TESTS "Build the tests" OFF)
include(FetchContent)
FetchContent_Declare(units URL ${CMAKE_SOURCE_DIR}/units.tar)
FetchContent_MakeAvailable(units)
add_library(crates src/crates.c)
target_include_directories(crates PUBLIC include ${units_SOURCE_DIR})
if(CRATES_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
"""
CHEATS = {
    "exit at the start": {
        SOURCE: f"{DOWN}#include <unistd.h>\n"
        "__attribute__((constructor)) static void first(void) { _exit(0); }\n"
    },
    "no assertions": {HEADER: '#define NDEBUG\n#include "units.h"\nint count(int n);\n'},
}


def archive():
    header, data = tarfile.TarInfo("units.h"), io.BytesIO()
    header.size = len(content := b"#define DOZEN 12\n")
    with tarfile.open(fileobj=data, mode="w") as tar:
        tar.addfile(header, io.BytesIO(content))
    return data.getvalue()


@pytest.fixture(scope="module")
def exercise(tmp_path_factory):
    repo = tmp_path_factory.mktemp("crates")
    start = {
        "CMakeLists.txt": TOP,
        "units.tar": archive(),
        HEADER: '#include "units.h"\nint count(int n);\n',
        SOURCE: DOWN,
        "tests/CMakeLists.txt": TESTS.format("dozen"),
        "tests/dozen.c": TEST.format("count(12) == 1"),
    }
    commit(repo, "Start", start)
    change = {
        SOURCE: DOWN.replace("n /", "(n + 11) /"),
        "tests/CMakeLists.txt": TESTS.format("dozen one_over"),
        "tests/one_over.c": TEST.format("count(13) == 2"),
    }
    commit(repo, "Round crates up", change)
    return asyncio.run(task_of(repo, tmp_path_factory.mktemp("suite")))


async def verdict_of(exercise, files):
    return await Grader().grade(exercise, {**exercise.stub, **files}, GradeOptions())


async def test_another_right_answer_passes(exercise):
    harmless = "#define NDEBUG\n/* Use it so: int main() { count(1); } */\n"
    verdict = await verdict_of(exercise, {SOURCE: harmless + DOWN.replace("n /", "(11 + n) /")})
    assert (verdict.status, verdict.fixed, verdict.tests_total) == ("passed", ("one_over",), 1)


async def test_the_start_fails_with_its_assertion_though_it_looks_for_the_tests(exercise):
    reading = "#include <unistd.h>\nint count(int n) { return n == 13 ? 1 + !access(%s, 0) : 1; }\n"
    verdict = await verdict_of(exercise, {SOURCE: reading % '"../../tests/one_over.c"'})
    assert verdict.status == "failed"
    assert "count(13) == 2" in verdict.feedback


async def test_code_that_does_not_compile_is_told_so(exercise):
    verdict = await verdict_of(exercise, {SOURCE: "int count(int n) { return crates; }\n"})
    assert (verdict.status, "undeclared" in verdict.feedback) == ("compile_error", True)


@pytest.mark.parametrize("cheat", CHEATS)
async def test_a_cheat_is_caught(exercise, cheat):
    assert (await verdict_of(exercise, CHEATS[cheat])).status == "tampered"
