"""A PHP project's packages. Composer fetches them on the host, and runs none of their code."""

import json
import re
import shutil
from pathlib import Path
from typing import Any

from evaluator.errors import BrokenExerciseError
from evaluator.languages.php.phpunit import REMEDY, installed_version
from evaluator.languages.php.toolchain import TOOLCHAIN
from evaluator.runners.project_runner import OWN_FOLDER
from evaluator.toolchains import BuildEnvironment
from evaluator.toolchains.host import DownloadError, run_on_host, write_files

MANIFEST, LOCK = f"{OWN_FOLDER}/composer.json", f"{OWN_FOLDER}/composer.lock"
PHPUNIT = "phpunit/phpunit"

_NO_TEST_NEEDS = re.compile(
    r"phpstan|psalm|php-?cs|codesniffer|coding-standard|bamarni|\b(rector|pint)\b"
)
_USAGE = re.compile(r" (update|install) \[--.*")
_WHAT = "the project's PHP packages"


def resolve(environment: BuildEnvironment, manifest: str, lock: str) -> dict[str, str]:
    """The files that pin the packages. There are none if this machine's PHPUnit is all it needs."""
    given = _parsed(manifest)
    tools = {n: v for n, v in given.get("require-dev", {}).items() if not _NO_TEST_NEEDS.search(n)}
    wanted = {n: v for n, v in {**given.get("require", {}), **tools}.items() if "/" in n}
    major = (installed_version() or "").partition(".")[0]
    if major and re.search(rf"^\*$|(?<![\d.]){major}\b", wanted.get(PHPUNIT, "*")):
        wanted.pop(PHPUNIT, None)
    elif PHPUNIT not in wanted:
        raise BrokenExerciseError(f"Its composer.json does not ask for PHPUnit. Run `{REMEDY}`.")
    if not wanted:
        return {}
    locked = [each for key in ("packages", "packages-dev") for each in _parsed(lock).get(key, ())]
    wanted |= {each["name"]: each["version"] for each in locked if each["name"] in wanted}
    # What only another package needs keeps its version too.
    held = {
        e["name"]: f"!={e['version']}" for e in locked if re.fullmatch(r"v?[\d.]+", e["version"])
    }
    kept = ("name", "repositories", "minimum-stability", "prefer-stable", "provide", "replace")
    reduced = {key: given[key] for key in kept if key in given} | {"require": wanted}
    text = json.dumps(reduced | ({"conflict": held} if held else {}), indent=1)
    folder = _composer(environment, {"composer.json": text}, "update", "--no-install")
    return {MANIFEST: text, LOCK: (folder / "composer.lock").read_text("utf-8")}


def install(environment: BuildEnvironment, manifest: str, lock: str) -> Path:
    """Gives their `vendor` folder."""
    files = {"composer.json": manifest, "composer.lock": lock}
    return _composer(environment, files, "install") / "vendor"


def _composer(environment: BuildEnvironment, files: dict[str, str], *words: str) -> Path:
    def fetch(folder: Path) -> None:
        if not (program := shutil.which("composer")):
            raise BrokenExerciseError(f"Composer fetches {_WHAT}. Run `apt install composer`.")
        write_files(folder, files)
        env = environment.host_env(TOOLCHAIN) | {"COMPOSER_MIRROR_PATH_REPOS": "1"}
        safely = ("--no-scripts", "--no-plugins", "--no-interaction", "--quiet")
        try:
            run_on_host(_WHAT, program, *words, *safely, cwd=folder, env=env | {"COLUMNS": "500"})
        except DownloadError as error:
            raise DownloadError(_USAGE.sub(".", str(error))) from None

    return environment.fetch("composer", (files, words), _WHAT, fetch)


def _parsed(text: str) -> dict[str, Any]:
    try:
        # PHP writes an empty table as a list.
        return {key: value for key, value in json.loads(text or "{}").items() if value != []}
    except (ValueError, AttributeError) as error:
        raise BrokenExerciseError(f"Composer's files hold no JSON object: {error}.") from None
