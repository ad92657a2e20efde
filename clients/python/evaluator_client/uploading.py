"""A local folder or file as the messages of Upload."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from evaluator_client import v1

_MESSAGE_BYTES = 1 << 20


class UploadRequests:
    def __init__(self, path: str | os.PathLike[str], files: Iterable[str] | None) -> None:
        self._root = Path(path).resolve(strict=True)
        if not self._root.is_dir():
            files = [""]
        self._files = sorted(_files_in(self._root) if files is None else files)
        self._size = sum((self._root / name).stat().st_size for name in self._files)
        self._fault: OSError | None = None

    def __iter__(self) -> Iterator[v1.UploadRequest]:
        # Alone, so that the server can refuse before any content is on its way.
        yield v1.UploadRequest(name=self._root.name, size=self._size)
        request, filled = v1.UploadRequest(), 0
        try:
            for name, data in self._pieces():
                request.pieces.add(path=name, data=data)
                filled += len(name) + len(data)
                if filled >= _MESSAGE_BYTES:
                    yield request
                    request, filled = v1.UploadRequest(), 0
        except OSError as error:
            # gRPC would log it and raise another. The server stores nothing of a short upload.
            self._fault = error
        yield request

    def check(self) -> None:
        """Raises the error of a file that could not be read."""
        if self._fault:
            raise self._fault

    def _pieces(self) -> Iterator[tuple[str, bytes]]:
        for name in self._files:
            with (self._root / name).open("rb") as file:
                yield name, file.read(_MESSAGE_BYTES)
                while data := file.read(_MESSAGE_BYTES):
                    yield name, data


def _files_in(root: Path, inside: str = "") -> Iterator[str]:
    for path in (root / inside).iterdir():
        if path.is_symlink() and not (path.is_file() and path.resolve().is_relative_to(root)):
            raise ValueError(f"{path} is a link, but not to a file in {root}. Copy its target.")
        if path.is_file():
            yield inside + path.name
        elif path.is_dir() and path.name != ".git":
            yield from _files_in(root, f"{inside}{path.name}/")
