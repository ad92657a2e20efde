"""The JDK."""

from evaluator.toolchains import Toolchain

JDK = Toolchain(
    name="java",
    program="javac",
    packages=("openjdk=21",),
    probe="javac -version; jar --version",
    minimum=(17,),
    extra_folders=("etc/java*", "etc/crypto-policies"),
)
