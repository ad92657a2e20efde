"""One end of the pipes between the tests and the solution. Either end may call the other."""

import builtins
import marshal
import sys
from io import BufferedReader, BufferedWriter

TYPE_CHECKING = False  # Importing `typing` would take a tenth of a test run.
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from typing import Any

_PLAIN: "tuple[Any, ...]" = (int, float, complex, str, bytes)
_COLLECTIONS = (list, tuple, set, frozenset)
# These are made anew from the arguments that pickle would give them.
_VALUES = {
    ("builtins", "range"),
    ("decimal", "Decimal"),
    ("fractions", "Fraction"),
    *(("datetime", name) for name in ("date", "time", "datetime", "timedelta", "timezone")),
}


class Ended(BaseException):
    """The other process is gone. No `except Exception` in a test may take that for an answer."""


class Remote:
    """Stands for an object of the other process. It equals no value of this one."""

    def __init__(self, channel: "Channel", handle: int) -> None:
        self.__dict__.update(_channel=channel, _handle=handle)

    def __call__(self, *args: object, **kwargs: object) -> "Any":
        return self._channel.call(self, args, kwargs)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Remote) and bool(self._channel.ask("eq", self, other))

    def __instancecheck__(self, other: object) -> bool:
        return isinstance(other, Remote) and bool(self._channel.ask("instancecheck", self, other))

    def __getattr__(self, name: str) -> "Any":
        return self._channel.ask("getattr", self, name)

    def __hash__(self) -> int:
        return int(self._channel.ask("hash", self))


def _forwarded(operation: str) -> "Callable[..., Any]":
    return lambda self, *args: self._channel.ask(operation, self, *args)


for _name in (
    *("setattr", "iter", "next", "len", "bool", "repr", "str"),
    *("getitem", "setitem", "contains"),
):
    setattr(Remote, f"__{_name}__", _forwarded(_name))


class Channel:
    def __init__(
        self, reading: int, writing: int, operations: "Mapping[str, Callable[..., Any]]"
    ) -> None:
        """`operations` are all that the other end may ask for, besides calls."""
        self._in: BufferedReader = open(reading, "rb")  # noqa: SIM115
        self._out: BufferedWriter = open(writing, "wb")  # noqa: SIM115
        self._operations = {**operations, "call": self._run_call}
        self._lent: list[object] = []
        self._exceptions: dict[str, type] = {}
        self.last_call: tuple[object, ...] = ()
        """The arguments, the keywords and, if it returned, the result."""

    def call(self, function: Remote, args: "tuple[Any, ...]", kwargs: "dict[str, Any]") -> "Any":
        self.last_call = (args, kwargs)
        result, changed = self.ask("call", function, args, kwargs)
        self.last_call = (args, kwargs, result)
        for old, new in zip(args, changed, strict=False):
            if type(old) is type(new) is list:
                old[:] = new
            elif type(old) is type(new) and type(old) in (dict, set):
                old.clear()
                old.update(new)
        return result

    def ask(self, operation: str, *arguments: object) -> "Any":
        self._send(operation, arguments)
        return self.serve()

    def serve(self) -> "Any":
        """Does what the other end asks for, until it answers."""
        while True:
            kind, values = self._receive()
            if kind == "returned":
                return values[0]
            if kind == "raised":
                raise _error(*values)
            try:
                self._send("returned", (self._operations[kind](*values),))
            except Ended:
                raise
            except BaseException as raised:
                self._send("raised", (type(raised), _reasons(raised), _place(raised)))

    def _run_call(
        self, function: "Any", args: "tuple[Any, ...]", kwargs: "dict[str, Any]"
    ) -> object:
        # A test may look at what became of its arguments.
        return function(*args, **kwargs), args

    def _send(self, kind: str, values: "tuple[object, ...]") -> None:
        data = marshal.dumps((kind, [self.pack(value) for value in values]))
        try:
            self._out.write(len(data).to_bytes(8) + data)
            self._out.flush()
        except BrokenPipeError:
            raise Ended from None

    def _receive(self) -> "tuple[str, list[Any]]":
        try:
            kind, values = marshal.loads(self._in.read(int.from_bytes(self._in.read(8))))
            return kind, [self.unpack(*value) for value in values]
        except Exception:
            raise Ended from None

    def pack(self, value: "Any") -> "tuple[str, object]":
        kind = type(value)
        if kind is Remote:
            return "yours", value._handle
        numpy: Any = sys.modules.get("numpy")
        if hasattr(numpy, "generic") and issubclass(kind, (numpy.generic, numpy.ndarray)):
            array = numpy.asarray(value)
            items = self.pack(list(array.flat)) if array.dtype.hasobject else array.tobytes()
            return "numpy", (array.dtype.str, array.shape, items, isinstance(value, numpy.generic))
        # marshal would take any of numpy's values in a collection for the bytes that it holds.
        if not (numpy and issubclass(kind, (*_COLLECTIONS, dict))):
            try:
                return "plain", marshal.dumps(value)
            except ValueError:
                pass
        # A subclass, such as a named tuple or a Counter, crosses as what it holds.
        for base in _PLAIN:
            if issubclass(kind, base):
                return "plain", marshal.dumps(base(*base.__getnewargs__(value)))
        for each in _COLLECTIONS:
            if issubclass(kind, each):
                return each.__name__, [self.pack(item) for item in value]
        if issubclass(kind, dict):
            return "dict", [self.pack(item) for item in value.items()]
        if (kind.__module__, kind.__name__) in _VALUES:
            return "value", (kind.__module__, kind.__name__, self.pack(value.__reduce__()[1]))
        if (kind.__module__, kind.__name__) == ("collections", "deque"):
            return "deque", [self.pack(item) for item in value]
        if isinstance(value, type) and issubclass(value, BaseException):
            return "exception", [each.__name__ for each in value.__mro__]
        self._lent.append(value)
        return "mine", len(self._lent) - 1

    def unpack(self, tag: str, content: "Any") -> object:
        if tag == "plain":
            return marshal.loads(content)
        if tag == "mine":
            return Remote(self, int(content))
        if tag == "yours":
            return self._lent[content]
        if tag == "exception":
            return self._exception(content)
        if tag == "numpy":
            return self._numpy_value(*content)
        if tag == "value":
            module, name, arguments = content
            if (module, name) not in _VALUES:
                raise ValueError(name)
            return getattr(__import__(module), name)(*self.unpack(*arguments))  # type: ignore[misc]
        items: Any = [self.unpack(*item) for item in content]
        if tag == "deque":
            return __import__("collections").deque(items)
        return {each.__name__: each for each in (*_COLLECTIONS, dict)}[tag](items)

    def _numpy_value(self, dtype: str, shape: "Any", items: "Any", is_scalar: bool) -> object:
        """Made anew as numpy's own type, since that decides how it compares."""
        import numpy

        if type(items) is not bytes:
            flat = numpy.fromiter(self.unpack(*items), object)  # type: ignore[call-overload]
        else:
            flat = numpy.frombuffer(items, dtype).copy() if items else numpy.zeros(shape, dtype)
        return flat.reshape(shape)[()] if is_scalar else flat.reshape(shape)

    def _exception(self, names: "list[str]") -> type:
        """The built-in class of the first name, or one of that name with the same ancestors."""
        known = getattr(builtins, names[0], None)
        if isinstance(known, type) and issubclass(known, Exception):
            return known
        if names[0] not in self._exceptions:
            base = self._exception(names[1:]) if names[1:] else Exception
            self._exceptions[names[0]] = type(names[0], (base,), {})
        return self._exceptions[names[0]]


def _error(kind: "Any", reasons: "Any", place: object) -> BaseException:
    if not (isinstance(kind, type) and issubclass(kind, Exception)):
        return Ended()
    # Some built-in errors insist on arguments that were not sent.
    error = kind.__new__(kind)
    error.args = tuple(reasons)
    if place:
        error.add_note(str(place))
    return error


def _reasons(error: BaseException) -> "tuple[object, ...]":
    return error.args if all(type(each) in _PLAIN for each in error.args) else (str(error),)


def _place(error: BaseException) -> str:
    """The innermost line outside this harness and the standard library."""
    place, trace = "", error.__traceback__
    while trace:
        file = trace.tb_frame.f_code.co_filename
        if not file.startswith(("/", "<")):
            place = f"  at {file}:{trace.tb_lineno}"
        trace = trace.tb_next
    return place
