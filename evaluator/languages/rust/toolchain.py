"""rustc, with cargo."""

from evaluator.toolchains import Toolchain

TOOLCHAIN = Toolchain(
    name="rust",
    program="rustc",
    packages=("rust=1.95", "gcc=12.4"),
    # Some tests run cargo and take any failure as success, so it has to work as well. Our harness
    # replaces a function of the unstable crate `test`, which a later compiler may not have.
    probe="rustc --version; cargo init -q --lib --vcs none --name probe; "
    "cargo test -q --lib; echo '#![feature(test)] extern crate test; "
    "const _: fn(&[&test::TestDescAndFn]) = test::test_main_static;' "
    "| RUSTC_BOOTSTRAP=1 rustc --crate-type=lib --emit=metadata -",
    minimum=(1, 85),
    ask_prefix=("--print", "sysroot"),
    env={"CARGO_NET_OFFLINE": "true", "CARGO_INCREMENTAL": "0", "CARGO_PROFILE_DEV_DEBUG": "false"},
)
