"""The Landlock ruleset that shows a sandbox what its spec names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from landlockpy import AccessFS, AccessNet, Ruleset, fs_for_abi, net_for_abi, scope_for_abi

from evaluator.sandbox.spec import NETWORK_FILES, SYSTEM_FILES, SandboxSpec

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
_WRITE = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV)
_OF_A_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
# Ordinary code looks up `localhost`, its own user and its own process.
_LOOKED_UP = ("/etc/hosts", "/etc/passwd", "/etc/nsswitch.conf", "/proc")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")


@contextmanager
def ruleset_for(spec: SandboxSpec, writable: Sequence[Path], abi: int) -> Iterator[Ruleset]:
    # The broker makes every connection of a sandbox that has no network.
    network = AccessNet.NONE if spec.network else AccessNet.CONNECT_TCP & net_for_abi(abi)
    hidden = [folder.resolve() for folder in spec.hidden]
    with Ruleset(
        handled_fs=fs_for_abi(abi), handled_net=network, scoped=scope_for_abi(abi)
    ) as ruleset:
        for name in (*SYSTEM_FILES, *_LOOKED_UP, *(NETWORK_FILES if spec.network else ())):
            with suppress(FileNotFoundError):
                _show(ruleset, Path(name).resolve(), hidden)
        for mount in spec.mounts:
            _show(ruleset, mount.path.resolve(), hidden)
        for path in (*writable, *filter(Path.exists, map(Path, _DEVICES))):
            _allow(ruleset, path, _WRITE)
        yield ruleset


def _show(ruleset: Ruleset, path: Path, hidden: Sequence[Path]) -> None:
    """A rule covers all below it, so a folder that holds a hidden one is shown piece by piece."""
    if not any(str(folder).startswith(f"{path}/") for folder in hidden):
        _allow(ruleset, path, _READ)
        return
    _allow(ruleset, path, AccessFS.READ_DIR)
    for inner in path.iterdir():
        if inner not in hidden and not inner.is_symlink():
            _show(ruleset, inner, hidden)


def _allow(ruleset: Ruleset, path: Path, access: AccessFS) -> None:
    ruleset.allow_path(path, access if path.is_dir() else access & _OF_A_FILE)
