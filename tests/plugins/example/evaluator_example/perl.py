"""Perl, with test scripts that print `PASS n/m`."""

from evaluator.plugins import Language, ScriptRunner, Syntax, Toolchain

TOOLCHAIN = Toolchain(
    name="perl",
    program="perl",
    packages=("perl=5.32",),
    probe="perl -e 'print $^V'",
    minimum=(5, 20),
)


class PerlScript(ScriptRunner):
    toolchain = TOOLCHAIN
    syntax_check = ("perl", "-c")
    interpreter = ("perl",)


LANGUAGE = Language(
    name="perl",
    suffixes=(".pl",),
    syntax=Syntax(labels=("pl", "perl"), code=(r"use \w+", r"sub \w+", r"my [$@%]"), comment="#"),
    toolchain=TOOLCHAIN,
    runners={"perl-script": PerlScript},
    runner="perl-script",
    flat_runner="perl-script",
)
