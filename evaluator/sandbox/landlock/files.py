"""The Landlock ruleset that shows a sandbox what its spec names."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from cachetools.func import ttl_cache
from landlockpy import AccessFS, AccessNet, Ruleset, fs_for_abi, net_for_abi, scope_for_abi

from evaluator.sandbox.spec import NETWORK_FILES, SYSTEM_FILES, Mount, SandboxSpec

_READ = AccessFS.READ_FILE | AccessFS.READ_DIR | AccessFS.EXECUTE
_WRITE = ~(AccessFS.MAKE_CHAR | AccessFS.MAKE_BLOCK | AccessFS.IOCTL_DEV)
_OF_A_FILE = AccessFS.READ_FILE | AccessFS.EXECUTE | AccessFS.WRITE_FILE | AccessFS.TRUNCATE
# Ordinary code looks up `localhost`, its own user and its own process.
_LOOKED_UP = ("/etc/hosts", "/etc/passwd", "/etc/nsswitch.conf", "/proc")
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom")

_Rule = tuple[str, AccessFS]


@contextmanager
def ruleset_for(spec: SandboxSpec, writable: Sequence[Path], abi: int) -> Iterator[Ruleset]:
    # The broker makes every connection of a sandbox that has no network.
    network = AccessNet.NONE if spec.network else AccessNet.CONNECT_TCP & net_for_abi(abi)
    # Test runs come quickly one after another. A build may have just made what it is to see.
    view = _recent_view if spec.warm else _view
    with Ruleset(
        handled_fs=fs_for_abi(abi), handled_net=network, scoped=scope_for_abi(abi)
    ) as ruleset:
        own = (_rule(path, _WRITE) for path in writable)
        for path, access in (*view(spec.mounts, spec.hidden, spec.network), *own):
            ruleset.allow_path(path, access)
        yield ruleset


def _view(mounts: tuple[Mount, ...], hidden: tuple[Path, ...], network: bool) -> list[_Rule]:
    names = (*SYSTEM_FILES, *_LOOKED_UP, *(NETWORK_FILES if network else ()))
    shown = (*filter(Path.exists, map(Path, names)), *(mount.path for mount in mounts))
    blanks = [folder.resolve() for folder in hidden]
    return [
        *(rule for path in shown for rule in _show(path.resolve(), blanks)),
        *(_rule(path, _WRITE) for path in filter(Path.exists, map(Path, _DEVICES))),
    ]


_recent_view = ttl_cache(ttl=2)(_view)


def _show(path: Path, hidden: Sequence[Path]) -> Iterator[_Rule]:
    """A rule covers all below it, so a folder that holds a hidden one is shown piece by piece."""
    if not any(str(folder).startswith(f"{path}/") for folder in hidden):
        yield _rule(path, _READ)
        return
    yield _rule(path, AccessFS.READ_DIR)
    for inner in path.iterdir():
        if inner not in hidden and not inner.is_symlink():
            yield from _show(inner, hidden)


def _rule(path: Path, access: AccessFS) -> _Rule:
    return str(path), access if path.is_dir() else access & _OF_A_FILE
