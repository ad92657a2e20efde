"""The variables that Ray's processes get: a short list, so that no provider's key is among them."""

import os
import secrets
import site
from fnmatch import fnmatchcase
from pathlib import Path

USER_HOME = "EVALUATOR_USER_HOME"
"""The real home folder, which the workers of a local Ray take back."""

_TO_RUN_PYTHON = ("PATH", "HOME", "LANG", "LC_*", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME")
_TO_JOIN = ("RAY_AUTH_*", "RAY_USE_TLS", "RAY_TLS_*", "RAY_TMPDIR", "TMPDIR")
_TO_PREPARE_TOOLCHAINS = (
    *("EVALUATOR_CACHE", "EVALUATOR_HOME", "EVALUATOR_TOOLCHAINS", "XDG_*_HOME", "TMPDIR"),
    *("HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_*", "*_CA_BUNDLE"),
    *("CARGO_HOME", "CARGO_HTTP_*", "RUSTUP_*", "JAVA_HOME", "MAVEN_OPTS", "PYENV_*"),
    *("GOROOT", "GOPROXY", "GOSUMDB", "GOPRIVATE", "GOFLAGS", "GOTOOLCHAIN", "PIP_CERT"),
    *("NPM_CONFIG_REGISTRY", "NPM_CONFIG_CAFILE", "NODE_EXTRA_CA_CERTS", "PIP_INDEX_URL"),
)
_QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    # Whatever its name says, on Linux too this makes Ray take 127.0.0.1 for its own address,
    # where it would look for a route to a public DNS server. A driver uses its node's address.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
}


def for_joining() -> dict[str, str]:
    return {
        "RAY_AUTH_MODE": "token",
        **_inherited(*_TO_RUN_PYTHON, *_TO_JOIN),
        **_QUIET,
        # By default Ray tries a wrong address for minutes.
        "RAY_NUM_REDIS_GET_RETRIES": "2",
        "RAY_gcs_server_request_timeout_seconds": "10",
    }


def for_starting(scratch: Path) -> dict[str, str]:
    """For a Ray of our own, on loopback, which has `scratch` as its home folder."""
    # Without this file a head asks three clouds' metadata hosts where it is, usage stats or not.
    (scratch / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        **_inherited(*_TO_RUN_PYTHON, *_TO_PREPARE_TOOLCHAINS),
        **_QUIET,
        "HOME": str(scratch),
        USER_HOME: str(Path.home()),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        # Sandboxes would inherit Ray's niceness of 15, and crawl on a busy machine.
        "RAY_worker_niceness": "0",
        "RAY_raylet_start_wait_time_s": "90",
    }


def _inherited(*patterns: str) -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if any(fnmatchcase(name.upper(), pattern) for pattern in patterns)
    }
