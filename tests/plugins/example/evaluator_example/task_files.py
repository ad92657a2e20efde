"""A suite layout with one TOML file for each Perl task."""

import tomllib

from evaluator.plugins import Exercise, InputError, SuiteLayout


def load(suite, settings):
    return [_exercise(suite, path) for path in sorted(suite.root.glob("*.task"))]


def _exercise(suite, path):
    try:
        task = tomllib.loads(suite.read(path).decode())
        return Exercise(
            id=f"perl/{path.stem}",
            runner="perl-script",
            instructions=task["instructions"],
            stub={"answer.pl": task["stub"]},
            tests={"test.pl": task["test"].encode()},
            reference={"answer.pl": task["reference"]},
        )
    except (ValueError, KeyError) as error:
        raise InputError(f"{path} is not a task: {error!r}. Correct it.", "suite") from error


LAYOUT = SuiteLayout(shape="NAME.task files", load=load)
