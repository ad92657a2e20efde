"""main(KEY, REPORT, JOB): the job is a marshalled dict, which this deletes along with the key."""

import marshal
import os
import sys

from ..signing import open_report
from . import solution
from .channel import Channel, Ended

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any


def main(key_path: str, report_path: str, job_path: str) -> None:
    channel, process = solution.start()
    record = open_report(key_path, report_path)
    with open(job_path, "rb") as file:  # noqa: PTH123
        job = marshal.loads(file.read())
    os.unlink(job_path)  # noqa: PTH108
    for fields in _records(channel, process, job):
        record(*fields)
    sys.stdout.flush()
    os.kill(process, 9)
    os._exit(0)


def _records(channel: Channel, process: int, job: "dict[str, Any]") -> "Iterator[tuple[str, ...]]":
    if "inputs" in job:
        from .differential import tests
    else:
        from .check import tests
    try:
        defined = channel.ask("load", job["answer"])
    except BaseException as error:
        yield "", "unloadable", _explained(error, process)
        return
    for name, test in tests(channel, job, defined):
        try:
            test()
        except BaseException as error:
            yield name, "failed", _explained(error, process)
            if isinstance(error, Ended):
                return
        else:
            yield name, "passed", ""


def _explained(error: BaseException, process: int) -> str:
    what = f"{type(error).__name__}: {error}".removesuffix(": ")
    if isinstance(error, Ended):
        os.kill(process, 9)
        # The process stays for `main` to signal.
        ending = os.waitid(os.P_PID, process, os.WEXITED | os.WNOWAIT)
        late = (
            ending and ending.si_code == os.CLD_KILLED and ending.si_status == solution.OUT_OF_TIME
        )
        what = "The call took too long." if late else "The solution's process ended."
    return "\n".join([what, *getattr(error, "__notes__", ())])[:20_000]
