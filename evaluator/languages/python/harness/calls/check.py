"""Tests in HumanEval's form: code that asserts, as a rule in a function `check(candidate)`."""

import builtins
import sys

from .channel import Channel

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any

    Tests = Iterator[tuple[str, Callable[[], None]]]


def tests(channel: Channel, job: "dict[str, Any]", defined: "Any") -> "Tests":
    def test() -> None:
        scope = _scope(channel, job, *defined)
        try:
            exec(job["test"], scope)
            if job["call_check"]:
                scope["check"](scope[job["entry_point"]])
        except BaseException as error:
            _add_notes(error, job["test"].co_filename, channel)
            raise

    yield "check", test


def _scope(
    channel: Channel,
    job: "dict[str, Any]",
    names: "list[str]",
    classes: "list[str]",
    modules: "dict[str, str]",
) -> "dict[str, Any]":
    """A test may use the prompt's helpers, and gets the prompt's own: a solution could bend its
    copies. Whatever else the test names comes from the solution, built-in names apart."""
    scope: dict[str, Any] = {"__name__": "test"}
    if job["helpers"]:
        exec(job["helpers"], scope)
    entry_point, used = job["entry_point"], job["names"]
    for name in {*classes, *(name for name in names if name not in scope)} & used:
        if not hasattr(builtins, name):
            scope[name] = channel.ask("get", name)
    for name, module in modules.items():
        if name in used and name not in scope and name == module:
            scope[name] = __import__(module)
    if entry_point:
        scope[entry_point] = channel.ask("get", entry_point)
    return scope


def _add_notes(error: BaseException, path: str, channel: Channel) -> None:
    call, trace, line = channel.last_call, error.__traceback__, 0
    while trace:
        line = trace.tb_lineno if trace.tb_frame.f_code.co_filename == path else line
        trace = trace.tb_next
    if line:
        error.add_note(f"  at {path}:{line}")
    if isinstance(error, AssertionError) and len(call) == 3:
        error.add_note(f"The last call returned {shown(call[2])}")


def shown(value: object) -> str:
    sys.set_int_max_str_digits(0)
    text = repr(value)
    return text if len(text) < 400 else f"{text[:300]} … {text[-80:]}"
