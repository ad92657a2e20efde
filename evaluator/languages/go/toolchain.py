"""Go's compiler."""

from evaluator.toolchains import Toolchain

TOOLCHAIN = Toolchain(
    name="go",
    program="go",
    packages=("go-nocgo=1.26",),
    probe="go env GOVERSION; go list testing >/dev/null",
    minimum=(1, 21),
    ask_prefix=("env", "GOROOT"),
    env={"GOTOOLCHAIN": "local", "CGO_ENABLED": "0", "GOFLAGS": "-buildvcs=false"},
)
