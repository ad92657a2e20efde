"""The `evaluator` command: a gRPC client with a nice face.

The command modules import little until a command runs, so that `--help` is quick.
"""

import os
import sys

from evaluator.cli.exits import exit_code_of
from evaluator.cli.streams import guard_streams
from evaluator.errors import EvaluatorError, InputError


def main() -> None:
    # gRPC reads both as it loads. Its fork handlers crash children, and its logs are not ours.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    guard_streams()
    from evaluator.cli.app import app

    try:
        _require_text(sys.argv[1:])
        try:
            app(prog_name="evaluator")
        finally:
            sys.stdout.flush()
    except EvaluatorError as error:
        from evaluator.cli.terminal import print_error

        print_error(str(error))
        sys.exit(exit_code_of(error))


def _require_text(arguments: list[str]) -> None:
    for argument in arguments:
        try:
            argument.encode()
        except UnicodeEncodeError:
            raise InputError(f"The argument {argument!a} is not UTF-8 text.") from None
