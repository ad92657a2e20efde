"""Builds a frozen environment from conda-forge and PyPI."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import yaml
from packaging.utils import canonicalize_name

from evaluator.errors import BrokenExerciseError
from evaluator.languages.python import packages
from evaluator.languages.python.frozen.recipes import Recipe
from evaluator.toolchains import BuildEnvironment

# What Python itself is linked with. Anaconda's versions of these don't fit conda-forge's Python.
_SYSTEM = re.compile(
    r"_.*|bzip2|ca-certificates|ld_impl_.*|libffi|libgcc(-ng)?|libgomp|libstdcxx(-ng)?|libuuid"
    r"|ncurses|openssl|readline|sqlite|tk|xz|zlib"
)


@dataclass(frozen=True)
class Installed:
    prefix: Path
    site: Path
    """pip's packages, which come before conda's."""
    tools: Path
    python: tuple[int, int]

    @property
    def library(self) -> str:
        return "lib/python{}.{}/site-packages".format(*self.python)


def install(environment: BuildEnvironment, frozen: str, recipe: Recipe) -> Installed:
    try:
        listed = yaml.safe_load(frozen)["dependencies"]
        # A build's string is that of another channel.
        conda = ["=".join(each.split("=")[:2]) for each in listed if isinstance(each, str)]
        pip = [pin for each in listed if isinstance(each, dict) for pin in each["pip"] or ()]
        specs = _by_name((*conda, *recipe.conda), recipe)
        pins = _by_name((*pip, *recipe.pip), recipe)
        major, minor = map(int, specs["python"].partition("=")[2].split(".")[:2])
    except (yaml.YAMLError, KeyError, TypeError, ValueError):
        raise BrokenExerciseError(
            "Its `environment` must be what `conda env export` writes, with Python's version."
        ) from None
    python = specs.pop("python")
    if recipe.from_pypi:
        names = {each.partition(":")[0]: each.rpartition(":")[2] for each in recipe.from_pypi}
        versions = {names[n]: spec.partition("=")[2] for n, spec in specs.items() if n in names}
        specs, pins = {}, {name: f"{name}=={v}" for name, v in versions.items()} | pins
    others = sorted(spec for name, spec in specs.items() if not _SYSTEM.fullmatch(name))
    prefix = environment.packages(python, *others, named_by_exercise=True)
    environment.versions["python"] = python.partition("=")[2]
    # uv cannot have Python 3.6 compile.
    program, compiled = prefix / "bin/python", (major, minor) > (3, 6)
    site, tools = (
        packages.install(environment, lines, program, (), compiled) if lines else prefix / "none"
        for lines in map("\n".join, (pins.values(), recipe.tools))
    )
    return Installed(prefix, site, tools, (major, minor))


def _by_name(specs: Iterable[str], recipe: Recipe) -> dict[str, str]:
    named = {spec.partition("=")[0]: spec for spec in specs}
    return {n: spec for n, spec in named.items() if canonicalize_name(n) not in recipe.without}
