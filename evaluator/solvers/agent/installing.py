"""Installs a preset's packages into the cache, running none of their code on the host."""

import os
from pathlib import Path

from evaluator.sandbox import Mount, SandboxSpec
from evaluator.toolchains import ToolchainResolver, cache, run_on_host

# Not the service's own Python or the exercise's Node.js, which may not suit an agent.
_PYTHON = ("python=3.12",)
_NODE = ("nodejs=22",)
_LITELLM_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
    "HF_HUB_OFFLINE": "1",
}


def from_pypi(requirements: tuple[str, ...], resolver: ToolchainResolver) -> SandboxSpec:
    python, what = resolver.packages(_PYTHON), requirements[0]

    def make(folder: Path) -> None:
        run_on_host(what, python / "bin/python", "-I", "-m", "venv", folder, cwd=folder, env={})
        pip = ("-I", "-m", "pip", "install", "--no-user", "--only-binary=:all:")
        run_on_host(what, folder / "bin/python", *pip, *requirements, cwd=folder, env={})

    folder = cache.cache_dir(what.partition("=")[0], (requirements, cache.build_id(python)))
    resolver.make(folder, f"Installing {what}", make)
    env = {**_LITELLM_OFFLINE, "AGENT_HOME": str(folder)}
    return SandboxSpec((Mount(python), Mount(folder)), env=env)


def from_npm(requirements: tuple[str, ...], resolver: ToolchainResolver) -> SandboxSpec:
    node, what = resolver.packages(_NODE), requirements[0]

    def make(folder: Path) -> None:
        env = {"PATH": f"{node / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}"}
        # The programs themselves are optional dependencies, one for each platform.
        options = ("--ignore-scripts", "--include=optional", "--no-audit", "--no-fund")
        npm = (node / "bin/npm", "install", f"--prefix={folder}", *options)
        run_on_host(what, *npm, *requirements, cwd=folder, env=env)

    folder = cache.cache_dir(what.rpartition("@")[0].rpartition("/")[2], requirements)
    resolver.make(folder, f"Installing {what}", make)
    env = {"AGENT_HOME": str(folder / "node_modules"), "AGENT_NODE": str(node / "bin/node")}
    return SandboxSpec((Mount(node), Mount(folder)), env=env)
