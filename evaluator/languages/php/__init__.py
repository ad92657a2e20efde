"""PHP."""

from pathlib import Path

from evaluator.edits import Syntax
from evaluator.languages.language import Language
from evaluator.languages.php.phpunit import PhpUnit, describe_phpunit
from evaluator.languages.php.project import ComposerProject, ComposerRunner
from evaluator.languages.php.repair import add_open_tags
from evaluator.languages.php.script import PhpScript
from evaluator.languages.php.toolchain import TOOLCHAIN
from evaluator.runners.grammar import Grammar

_FOLDER = Path(__file__).parent

LANGUAGE = Language(
    name="php",
    syntax=Syntax.read(_FOLDER),
    grammar=Grammar.read(_FOLDER),
    runners={"php-script": PhpScript, "phpunit": PhpUnit, "composer-project": ComposerRunner},
    projects=(ComposerProject,),
    runner="php-script",
    flat_runner="php-script",
    suffixes=(".php",),
    toolchain=TOOLCHAIN,
    test_files=("tests/*", "*Test.php"),
    note=describe_phpunit,
    repair=add_open_tags,
    helper_names=("autoload",),
    template=_FOLDER / "template",
    frameworks={"phpunit": rb"\bextends\s+[\w\\]*TestCase\b"},
)
