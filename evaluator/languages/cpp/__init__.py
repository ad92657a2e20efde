"""C++."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.cpp.asserts import CppAssert
from evaluator.languages.cpp.catch2 import HEADERS, SOURCES, Catch2
from evaluator.languages.cpp.ctest import CMakeRunner
from evaluator.languages.cpp.project import CMakeProject
from evaluator.languages.cpp.toolchain import TOOLCHAIN
from evaluator.languages.language import Language
from evaluator.runners.grammar import Grammar

_FOLDER = Path(__file__).parent

LANGUAGE = Language(
    name="cpp",
    syntax=Syntax.read(_FOLDER),
    grammar=Grammar.read(_FOLDER),
    runners={"catch2": Catch2, "cpp-assert": CppAssert, "cmake-project": CMakeRunner},
    projects=(CMakeProject,),
    runner="catch2",
    suffixes=(*SOURCES, *HEADERS),
    toolchain=TOOLCHAIN,
    test_files=("*_test.cpp",),
    build_files=("CMakeLists.txt",),
    new_files=("*.h", "*.hpp", "!test/*", "!build/*"),
    suffix_aliases=dict.fromkeys((".tpp", ".ipp", ".inl"), ".hpp"),
    bare_runner="cpp-assert",
    caches=("*/CMakeCache.txt",),
    build_outputs=("build/*", "*.o", "*a.out"),
)
