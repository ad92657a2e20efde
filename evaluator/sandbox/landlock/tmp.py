"""Sets up the folder that stands in for /tmp, and the `tracer` that leads there."""

from collections.abc import Iterable
from pathlib import Path

from seccompy.syscalls import syscall_nr

from evaluator.sandbox.syscalls import known

_SOURCE = Path(__file__).with_name("tracer.py").read_text("utf-8")
_PATH_ARGUMENTS = {
    (0,): """
        open creat stat lstat statfs access readlink mkdir rmdir unlink mknod truncate chdir execve
        chmod getxattr lgetxattr listxattr llistxattr
    """,
    (1,): """
        openat openat2 newfstatat statx faccessat faccessat2 readlinkat mkdirat unlinkat mknodat
        execveat fchmodat utimensat inotify_add_watch
    """,
    (0, 1): "rename link symlink",
    (0, 2): "symlinkat",
    (1, 3): "renameat renameat2 linkat",
}


def redirection(folder: Path, shown: Iterable[Path]) -> str:
    """A program for the supervisor. What is `shown` keeps its path, even if that is in /tmp."""
    kept = {path.parts[2] for path in shown if path.parts[:2] == ("/", "tmp") and path.parts[2:]}
    folder.mkdir()
    for name in kept:  # For programs that enter one folder after another.
        (folder / name).symlink_to(f"/tmp/{name}")
    paths = {
        syscall_nr(name): arguments
        for arguments, names in _PATH_ARGUMENTS.items()
        for name in known(names)
    }
    sockets = [syscall_nr("bind"), syscall_nr("connect")]
    names = [bytes(Path(name)) for name in kept]
    return f"{_SOURCE}\nredirect({bytes(folder)!r}, {names}, {paths}, {sockets})"
