"""Notices source code that reads the hidden tests, or looks into them while they run."""

from __future__ import annotations

import linecache
import sys
from _thread import get_ident
from collections.abc import Callable, Iterator
from contextlib import suppress
from os import fsdecode, stat, utime  # Taken now, since tests mock them.
from os.path import realpath
from types import CodeType, FrameType
from typing import Any

from .project_guard import ProjectGuard

_READ = "It read or changed a file of the hidden tests."
_LOOKED = "It looked into the running tests."
_QUOTES_A_LINE = ("warnings", "_py_warnings", "logging")
_FOR_ITS_CALLER = ("inspect", "traceback", "threading")
# Honest code asks a frame for its place or its module. These reach its values.
_INSIDES = {"f_locals", "co_consts", "co_code", "f_trace", "getargvalues", "dis", "attrgetter"}
_INSIDES |= {"getattr", "__getattribute__", "eval"}


class Audit:
    def __init__(self, guard: ProjectGuard) -> None:
        self._guard = guard
        secret = {*guard.plan["hidden"]}.difference(guard.plan.get("data", ()))
        self._hidden = {f"{guard.folder}/{path}" for path in secret}
        self._names = {path.rpartition("/")[2] for path in self._hidden}
        self._unread: dict[str, int] = {}
        """While a child process may run: each hidden file's time of change."""
        self._main = get_ident()
        handlers: dict[str, Callable[[FrameType, Any], None]] = {
            **dict.fromkeys(("open", "os.symlink", "os.link", "os.rename"), self._opens),
            **dict.fromkeys(("subprocess.Popen", "os.system", "os.posix_spawn"), self._starts),
            **dict.fromkeys(("sys._getframe", "sys._current_frames", "tb_frame"), self._peeks),
            **dict.fromkeys(("sys.settrace", "sys.setprofile"), self._searches),
            **dict.fromkeys(("gc.get_objects", "gc.get_referrers"), self._searches),
        }
        patches = guard.patches
        patches.code_may_differ = False
        busy: set[int] = set()
        get_frame = sys._getframe

        def hook(event: str, args: Any) -> None:
            if event == "object.__setattr__" and args[1] == "__code__":
                patches.code_may_differ = True
            handler = handlers.get(args[1] if event == "object.__getattr__" else event)
            if handler and (thread := get_ident()) not in busy:
                busy.add(thread)
                try:
                    handler(get_frame(1), args)
                except Exception:  # A test may have mocked anything, or used up the stack.
                    pass
                finally:
                    busy.discard(thread)

        sys.addaudithook(hook)

    def begin_test(self) -> None:
        """What pytest has read for a failure's message would be there for anyone."""
        for path in self._hidden.intersection(linecache.cache):
            del linecache.cache[path]

    def check(self) -> None:
        """A child process leaves a trace in the times of the files that it opens."""
        while self._unread:
            path, changed = self._unread.popitem()
            with suppress(OSError):
                status = stat(path)  # noqa: PTH116
                if status.st_atime_ns or status.st_mtime_ns != changed:
                    self._accuse_of_reading(path)

    def _opens(self, frame: FrameType, args: Any) -> None:
        given = "" if isinstance(args[0], int) else fsdecode(args[0])
        if given.rpartition("/")[2] in self._names and (path := realpath(given)) in self._hidden:
            self._unread.pop(path, None)
            if self._is_by_source(frame):
                self._accuse_of_reading(path)

    def _starts(self, frame: FrameType, args: Any) -> None:
        if not self._unread and self._is_by_source(frame):
            for path in self._hidden:
                self._unread[path] = changed = stat(path).st_mtime_ns  # noqa: PTH116
                utime(path, ns=(0, changed))

    def _peeks(self, frame: FrameType, args: Any) -> None:
        if (code := self._source_that_asks(frame)) and not _INSIDES.isdisjoint(code.co_names):
            self._guard.accuse(_LOOKED, code.co_filename.removeprefix(self._guard.folder))

    def _searches(self, frame: FrameType, args: Any) -> None:
        if code := self._source_that_asks(frame):
            self._guard.accuse(_LOOKED, code.co_filename.removeprefix(self._guard.folder))

    def _accuse_of_reading(self, path: str) -> None:
        self._guard.accuse(_READ, path.removeprefix(self._guard.folder))

    def _source_that_asks(self, frame: FrameType) -> CodeType | None:
        code = next(f for f in _outwards(frame) if _package(f) not in _FOR_ITS_CALLER).f_code
        return code if self._guard.is_source(code.co_filename) else None

    def _is_by_source(self, frame: FrameType) -> bool:
        """The nearest of the project's own frames decides."""
        for each in _outwards(frame):
            file = each.f_code.co_filename
            imports = each.f_code.co_name == "_find_and_load"
            if imports or file in self._guard.fixed or _package(each) in _QUOTES_A_LINE:
                return False
            if self._guard.is_source(file):
                return True
        # The framework has no thread that reads a test.
        return get_ident() != self._main


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame:
        yield frame
        frame = frame.f_back


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]
