"""Tests in EvalPlus's form: on each input, the solution must do what the canonical one does."""

import marshal
import math

from . import solution
from .channel import Channel, Remote
from .check import shown

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .check import Tests

# EvalPlus's allowance for one call: four times the canonical solution's, and 4 s at least.
_TIME_FACTOR, _LEAST_SECONDS = 4, 4


def record(job_path: str, into: str) -> None:
    """Adds the canonical solution's results and times to a job, for every later run."""
    channel, _ = solution.start()
    with open(job_path, "rb") as file:  # noqa: PTH123
        job = marshal.load(file)
    channel.ask("load", job["answer"])
    function = channel.ask("get", job["entry_point"])
    job["expected"] = {}
    for name, inputs in job["inputs"].items():
        job["expected"][name] = []
        for args in inputs:
            value, seconds = channel.ask("timed", function, args, 0)
            value = value is not None if job["comparison"] == "is_none" else value
            # Some results are huge, so each stays packed until it is needed.
            job["expected"][name].append((channel.pack(value), seconds))
    with open(into, "wb") as output:  # noqa: PTH123
        marshal.dump(job, output)


def tests(channel: Channel, job: "dict[str, Any]", defined: "Any") -> "Tests":
    def test(name: str) -> None:
        function, tolerance = channel.ask("get", job["entry_point"]), job["atol"]
        is_right = _COMPARISONS[job["comparison"]]
        for args, (packed, took) in zip(job["inputs"][name], job["expected"][name], strict=True):
            wanted = channel.unpack(*packed)
            # As in EvalPlus, the tolerance stays once a result has needed it.
            tolerance = tolerance or (1e-6 if _is_floats(wanted) else 0)
            seconds = max(_LEAST_SECONDS, _TIME_FACTOR * took)
            try:
                got = channel.ask("timed", function, args, seconds)[0]
                if not is_right(got, wanted, args, tolerance):
                    raise AssertionError(f"got {shown(got)}, expected {shown(wanted)}")
            except BaseException as error:
                error.add_note(f"  in {job['entry_point']}({', '.join(map(shown, args))})")
                raise

    for name in job["inputs"]:
        yield name, lambda name=name: test(name)  # type: ignore[misc]


def _is_floats(value: object) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return bool(items) and all(isinstance(item, float) for item in items)


def _equal(got: "Any", wanted: "Any", args: "Any", tolerance: float) -> bool:
    if got == wanted:
        return True
    return bool(tolerance) and type(got) is type(wanted) and _close(got, wanted, tolerance)


def _close(got: "Any", wanted: "Any", tolerance: float) -> bool:
    got, wanted = (v.tolist() if type(v).__module__ == "numpy" else v for v in (got, wanted))
    if isinstance(wanted, list | tuple):
        return (
            isinstance(got, list | tuple)
            and len(got) == len(wanted)
            and all(_close(*pair, tolerance) for pair in zip(got, wanted, strict=True))
        )
    if not all(isinstance(each, int | float | complex) for each in (got, wanted)):
        return False
    return bool(got == wanted or abs(got - wanted) <= tolerance + 1e-7 * abs(wanted) < math.inf)


def _same_set(got: "Any", wanted: "Any", args: "Any", tolerance: float) -> bool:
    return set(got) == set(wanted)


def _is_none(got: "Any", wanted: "Any", args: "Any", tolerance: float) -> bool:
    """The canonical solution gives a match or None, where the task asks whether it matches."""
    return bool(wanted == (got if isinstance(got, bool) else got is not None))


def _is_root(got: "Any", wanted: "Any", args: "Any", tolerance: float) -> bool:
    if isinstance(got, Remote):
        return False
    return bool(abs(sum(c * math.pow(got, i) for i, c in enumerate(args[0]))) <= tolerance)


def _pyramid(got: "Any", wanted: "Any", args: "Any", tolerance: float) -> bool:
    """The task doesn't say whether the height is the slanted or the upright one."""
    side, height = args
    upright = round(side**2 + 2 * side * math.sqrt((side / 2) ** 2 + height**2))
    return _equal(got, wanted, args, tolerance) or bool(abs(got - upright) <= tolerance)


def _digit_distance(got: "Any", wanted: "Any", args: "Any", tolerance: float) -> bool:
    """The task doesn't say whether a shorter number is padded with zeros."""
    width = max(len(str(number)) for number in args)
    one, other = (str(number).zfill(width) for number in args)
    return bool(
        got == wanted or got == sum(abs(int(a) - int(b)) for a, b in zip(one, other, strict=True))
    )


_COMPARISONS: "dict[str, Callable[[Any, Any, Any, float], bool]]" = {
    each.__name__.removeprefix("_"): each
    for each in (_equal, _same_set, _is_none, _is_root, _pyramid, _digit_distance)
}
