"""Writes the signed report that `runners/reports.py` describes."""

# These are bound now, and written in C, so that a solution can't get between a result and its
# signature by patching a module.
from _hashlib import hmac_digest
from _json import encode_basestring_ascii
from itertools import count
from os import O_APPEND, O_RDONLY, O_WRONLY, close, getpid, read, unlink, write
from os import open as open_descriptor

TYPE_CHECKING = False  # Importing `typing` would take a tenth of a test run.
if TYPE_CHECKING:
    from collections.abc import Callable

hmac_digest(b"", b"", "sha256")  # OpenSSL sets itself up now, once for all of a server's forks.


def open_report(key_path: str, path: str) -> "Callable[[str, str, str], None]":
    """Gives a function that takes a test's name, its outcome and a message."""
    descriptor = open_descriptor(key_path, O_RDONLY)
    key = read(descriptor, 64)
    close(descriptor)
    unlink(key_path)  # noqa: PTH108
    next_number, process = count().__next__, getpid()

    def record(name: str, outcome: str, message: str) -> None:
        if getpid() != process:
            return
        fields = ", ".join([encode_basestring_ascii(f) for f in (name, outcome, message)])
        signed = f"{next_number()} [{fields}]".encode()
        # Opened each time, because honest code may close descriptors that it didn't open.
        report = open_descriptor(path, O_WRONLY | O_APPEND)
        write(report, b"%b %b\n" % (hmac_digest(key, signed, "sha256").hex().encode(), signed))
        close(report)

    return record
