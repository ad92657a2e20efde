"""g++, with CMake and make."""

from evaluator.toolchains import Toolchain

TOOLCHAIN = Toolchain(
    name="g++",
    program="g++",
    packages=("gxx=12.4", "cmake=3.31", "make=4.4"),
    probe="g++ -dumpfullversion; cmake --version; make --version; "
    "echo '#include <string_view>\nint main() {}' | g++ -std=c++17 -xc++ -",
    minimum=(9,),
    env={"CXX": "g++"},
)
