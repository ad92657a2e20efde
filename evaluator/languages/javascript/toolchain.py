"""Node.js, with npm."""

from evaluator.toolchains import Toolchain

TOOLCHAIN = Toolchain(
    name="node",
    program="node",
    packages=("nodejs=22",),
    probe="node --version; npm --version",
    minimum=(18,),
    ask_prefix=("-p", "path.resolve(process.execPath, '../..')"),
)
