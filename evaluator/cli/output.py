"""Writing reports and exports. A failed write leaves an earlier file as it was."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from evaluator_client import v1

from evaluator.errors import InputError
from evaluator.paths import is_plain_relative


def received_files(pieces: Iterable[v1.ExportRunsResponse]) -> dict[str, bytearray]:
    """Path -> content. Nothing is written before all has come, so a lost call leaves no half."""
    files: dict[str, bytearray] = {}
    for piece in pieces:
        files.setdefault(piece.path, bytearray()).extend(piece.data)
    return files


def check_file(path: Path) -> None:
    with _explained(path):
        if path.is_dir():
            raise InputError(f"--output {path} is a folder. Name a file.")
        above = next(each for each in path.absolute().parents if each.exists())
        if not above.is_dir():
            raise InputError(f"Cannot write {path}: {above} is no folder. Give another --output.")


def save_file(path: Path, data: bytearray) -> None:
    with _explained(path):
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A pipe or a device must not be replaced.
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".evaluator-{os.getpid()}.tmp")
        try:
            draft.write_bytes(data)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


def save_folder(folder: Path, files: Mapping[str, bytearray]) -> None:
    """Never mixes an export into the folder of an earlier one."""
    if not files:
        raise InputError("These runs hold no replies to write. Try --format csv.")
    paths = {name: PurePosixPath(name) for name in files}
    for name in files:
        if not is_plain_relative(name):
            raise InputError(f"The service named a file outside the export: {name!r}.")
    with _explained(folder):
        for top in sorted({folder / path.parts[0] for path in paths.values()}):
            if os.path.lexists(top):
                raise InputError(f"{top} exists already. Remove it, or give another --output.")
        for name, path in paths.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(files[name])


def write_stdout(data: bytearray) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}. Give another --output.") from None
