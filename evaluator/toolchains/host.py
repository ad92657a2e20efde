"""Processes that run on the host, such as package managers."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path

from evaluator.errors import SetupError

_HOST_SECONDS = 1800
_AUTHORITIES = ("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt")
CANNOT_EXECUTE = (126, 127)
"""The exit codes of a shell, or of setpriv, that could not start a program."""


class DownloadError(SetupError):
    """A package manager works, but could not get the packages that it was asked for."""


def kill_with_parent() -> list[str]:
    """Put before a command, so that it can't go on writing to the cache after a `kill -9`."""
    setpriv = shutil.which("setpriv", path=os.defpath)
    return [setpriv, "--pdeathsig", "KILL"] if setpriv else []


def run_on_host(what: str, *words: str | Path, cwd: Path, env: Mapping[str, str]) -> str:
    """For package managers, which need the network and the user's proxy and mirror settings."""
    try:
        done = subprocess.run(
            [*kill_with_parent(), *words],
            cwd=cwd,
            env={**os.environ, **env},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=_HOST_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise DownloadError(f"Could not fetch {what}: {error}. Check the network.") from error
    except OSError as error:
        raise SetupError(f"Could not fetch {what}: {error}. Run `evaluator doctor`.") from error
    output = done.stdout.decode(errors="replace")
    if done.returncode in CANNOT_EXECUTE:
        raise SetupError(
            f"Could not fetch {what}: {error_summary(output)}. Run `evaluator doctor`."
        )
    if done.returncode:
        raise download_error(what, output)
    return output


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """What a package manager is to read."""
    for path, data in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(data.encode() if isinstance(data, str) else data)


def download_error(what: str, output: str) -> DownloadError:
    cause = error_summary(output).rstrip(".")
    return DownloadError(
        f"Could not fetch {what}: {cause}. Check the network and the package names."
    )


def host_authorities() -> Path | None:
    """The file of the certificates that the host trusts, such as a company proxy's."""
    named = (os.environ.get("SSL_CERT_FILE", ""), *_AUTHORITIES)
    return next((Path(path).resolve() for path in named if Path(path).is_file()), None)


def error_summary(output: str) -> str:
    """A tool's complaint, on one line."""
    lines = [line.strip() for line in output.splitlines() if line.strip()]
    errors = [line for line in lines if re.search("(?i)error|because", line)]
    summary = " ".join(errors[:3] or lines[-3:])
    # Cargo names the step that failed first, and the reason in the last of its causes.
    if causes := re.findall(r"(?m)^Caused by:\n((?:  .*\n?)+)", output):
        summary += ": " + "; ".join(line.strip() for line in causes[-1].splitlines()[:3])
    return summary[:600]
