"""PHP's interpreter."""

from evaluator.toolchains import Toolchain

TOOLCHAIN = Toolchain(
    name="php",
    program="php",
    packages=("php=8.5", "libcurl=8"),  # which that package needs and does not ask for
    probe="""php -r 'echo PHP_VERSION; mb_strlen(""); new DOMDocument();'""",
    minimum=(8, 1),
    extra_folders=("etc/php*",),
)
