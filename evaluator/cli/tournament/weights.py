"""Tells when a name has come to stand for other weights, without starting or reading them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import httpx
from evaluator_client import v1

from evaluator.digest import digest
from evaluator.solvers.locality import OLLAMA, SELF_HOSTED, is_local, server_root

SERVED = "stated.served"
"""The start of the conditions that come from the running server."""

_PATH, _STAMP, _DIGEST = (f"served_{name}" for name in ("path", "file", "digest"))
_WEIGHTS = (".gguf", ".safetensors", ".bin", ".pt", ".pth", ".onnx", ".npz")
_READ = (*_WEIGHTS, ".sh", ".py", ".yaml", ".yml", ".toml", ".jinja")
_ABOUT_WEIGHTS = re.compile(r"(?i)\A-m\Z|model|weights|lora")
_ABOUT_OUTPUT = re.compile(r"(?i)(\b|_)(log|pid|out|err|tee)(s|file)?\b|>")
_LARGE_BYTES = 1 << 20
_SHARD = re.compile(r"-\d+(?=-of-\d+\.\w+\Z)")
_SCRIPT_BYTES = 1 << 16
_OLLAMA_ADDRESS = "http://localhost:11434"


def started_files(command: str, model: str, folder: Path) -> str:
    """A digest of the files that a start command names, itself or in a shell script."""
    return _stamp([*_named_files(command, folder), *_ollama_manifests(model)])


def served_weights(options: v1.ModelOptions, folder: Path) -> dict[str, str]:
    """What a running server of one's own says that it has loaded, as `RunSpec.stated`."""
    provider, _, name = options.model.partition("/")
    if provider in OLLAMA:
        base = options.api_base or os.environ.get("OLLAMA_API_BASE") or _OLLAMA_ADDRESS
        listed = _listed(_page(base, "/api/tags", options), "models", "name")
        tag = name if ":" in name else f"{name}:latest"
        return {_DIGEST: str(listed[tag].get("digest"))[:12]} if tag in listed else {}
    if not options.api_base or provider not in ("openai", *SELF_HOSTED):
        return {}
    path = _page(options.api_base, "/props", options).get("model_path")  # llama.cpp
    if not path:  # vLLM
        listed = _listed(_page(options.api_base, "/v1/models", options), "data", "id")
        path = listed.get(name, {}).get("root")
    if not isinstance(path, str):
        return {}
    return {_PATH: path, _STAMP: _stamp(_files_at(folder, path))}


def are_the_same(stated: Mapping[str, str], served: Mapping[str, str], folder: Path) -> bool:
    """`stated` is an earlier run's. `served` is empty while the server is not up."""
    if not served and _PATH in stated:
        served = {_STAMP: _stamp(_files_at(folder, stated[_PATH]))}
    return all(stated.get(name) == value for name, value in served.items())


def _page(base: str, path: str, options: v1.ModelOptions) -> dict[str, Any]:
    key = os.environ.get(options.api_key_env, "").strip()
    with suppress(httpx.HTTPError, httpx.InvalidURL, ValueError):
        page = httpx.get(
            server_root(base) + path,
            headers={"Authorization": f"Bearer {key}"} if key else {},
            trust_env=not is_local("", base),
        )
        if isinstance(body := page.raise_for_status().json(), dict):
            return body
    return {}


def _listed(page: Mapping[str, Any], field: str, key: str) -> dict[str, dict[str, Any]]:
    models = page.get(field)
    entries = models if isinstance(models, list) else []
    return {str(each.get(key)): each for each in entries if isinstance(each, dict)}


def _named_files(command: str, folder: Path, in_script: bool = False) -> Iterator[Path]:
    before = ""
    for word in _words(command):
        option, _, value = word.rpartition("=")
        path = os.path.expanduser(os.path.expandvars(value))  # noqa: PTH111
        if before == "cd":
            folder /= path
        elif path:
            for file in _files_at(folder, path):
                if script := "" if in_script else _shell_script(file):
                    yield from _named_files(script, folder, in_script=True)
                if script or _is_input(file, option or before):
                    yield file
        before = word


def _is_input(file: Path, option: str) -> bool:
    """A command also names files that change each time that it runs, such as its log."""
    if file.suffix in _READ:
        return True
    if any(map(_ABOUT_OUTPUT.search, (option, file.name))):
        return False
    names = (file.name, option) if option.startswith("-") else (file.name,)
    return any(map(_ABOUT_WEIGHTS.search, names)) or file.stat().st_size >= _LARGE_BYTES


def _words(command: str) -> Iterator[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    with suppress(ValueError):  # The shell will say which quote is open.
        yield from lexer


def _shell_script(file: Path) -> str:
    with suppress(OSError), file.open("rb") as opened:
        start = opened.read(_SCRIPT_BYTES)
        if file.suffix == ".sh" or re.match(rb"#!.*sh\b", start):
            return os.fsdecode(start)
    return ""


def _files_at(folder: Path, name: str) -> list[Path]:
    """A file with its other shards, or a folder's weights."""
    path = folder / name
    with suppress(OSError, ValueError):
        if path.is_dir():
            return sorted(each for each in path.iterdir() if each.suffix in _WEIGHTS)
        if path.is_file() and _SHARD.search(path.name):
            whole = _SHARD.sub("", path.name)
            return sorted(p for p in path.parent.iterdir() if _SHARD.sub("", p.name) == whole)
        if path.is_file():
            return [path]
    return []


def _ollama_manifests(model: str) -> list[Path]:
    provider, _, name = model.partition("/")
    if provider not in OLLAMA:
        return []
    store = Path(os.environ.get("OLLAMA_MODELS") or Path.home() / ".ollama/models")
    tagged = name.replace(":", "/") if ":" in name else f"{name}/latest"
    return sorted(store.glob(f"manifests/**/{tagged}"))


def _stamp(files: Iterable[Path]) -> str:
    stamps = []
    for file in files:
        with suppress(OSError):
            found = file.stat()
            # Two fine-tunes have one size, and a copy may keep its time. Its change time is new.
            stamps.append((found.st_size, found.st_mtime_ns, found.st_ctime_ns))
    return digest(stamps)[:12]
