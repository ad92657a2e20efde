"""rustc, with cargo."""

from evaluator.toolchains import Toolchain

TOOLCHAIN = Toolchain(
    name="rust",
    program="rustc",
    packages=("rust=1.95", "gcc=12.4"),
    # Some tests run cargo and take any failure as success, so it has to work as well.
    probe="rustc --version; cargo init -q --lib --vcs none --name probe; "
    "cargo test -q --lib -- --logfile log; grep -q '^ok' log",
    minimum=(1, 85),
    ask_prefix=("--print", "sysroot"),
    env={"CARGO_NET_OFFLINE": "true", "CARGO_INCREMENTAL": "0", "CARGO_PROFILE_DEV_DEBUG": "false"},
)
