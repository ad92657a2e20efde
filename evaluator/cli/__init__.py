"""The `evaluator` command: a gRPC client with a nice face.

The command modules import little until a command runs, so that `--help` is quick.
"""

import atexit
import gc
import os
import sys

from evaluator.cli.exits import exit_code_of
from evaluator.cli.streams import guard_streams
from evaluator.errors import EvaluatorError, InputError


def main() -> None:
    # gRPC reads both as it loads. Its fork handlers crash children, and its logs are not ours.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    os.environ.setdefault("GRPC_VERBOSITY", "NONE")
    # What the imports make lives to the end: searching it for garbage is a fifth of a short run.
    gc.set_threshold(300_000)
    atexit.register(gc.freeze)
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
