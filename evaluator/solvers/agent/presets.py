"""Agents that we install, each pinned and in an environment of its own."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evaluator.sandbox import Mount, SandboxSpec
from evaluator.solvers.agent.program import Program
from evaluator.toolchains import ToolchainResolver, cache, run_on_host

# Not the service's own Python, which may be too new for an agent, or have no pip.
_PYTHON = ("python=3.12",)


@dataclass(frozen=True)
class Preset:
    requirements: tuple[str, ...]
    script: str
    """For the shell. `$AGENT_HOME` is the environment's folder."""


# Aider picks its settings by the model's real name, while `extra_params` sends every call to us.
# A fresh price list, and a key for OpenRouter, keep it from going online for them.
_AIDER = """
mkdir -p ~/.aider/caches
cp "$AGENT_HOME"/lib/python*/site-packages/litellm/model_prices_and_context_window_backup.json \\
    ~/.aider/caches/model_prices_and_context_window.json
echo '[{name: aider/extra_params, extra_params: {model: openai/metered}}]' >~/settings.yml
while IFS= read -r file; do set -- "$@" "--file=$file"; done <"$EVALUATOR_EDITABLE_FILE"
OPENROUTER_API_KEY=unused exec "$AGENT_HOME/bin/python" -Iu -m aider \\
    --model="$EVALUATOR_MODEL" --model-settings-file ~/settings.yml \\
    --message-file="$EVALUATOR_PROMPT_FILE" --timeout=86400 --yes-always \\
    --no-auto-commits --no-dirty-commits --no-gitignore --no-suggest-shell-commands \\
    --no-stream --no-pretty --no-fancy-input --no-show-model-warnings --no-show-release-notes \\
    --no-analytics --no-check-update --no-detect-urls --disable-playwright "$@" </dev/null
"""
# Its own cost limit is off, since ours holds.
_MINI_SWE_AGENT = """
export MSWEA_CONFIGURED=1 MSWEA_SILENT_STARTUP=1 MSWEA_COST_TRACKING=ignore_errors
exec "$AGENT_HOME/bin/python" -Iu -m minisweagent.run.mini --task="$(cat)" \\
    --model=openai/metered --config=mini.yaml --config=model.model_kwargs.timeout=86400 \\
    --cost-limit=0 --yolo --exit-immediately "$@" </dev/null
"""
_OFFLINE = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
    "HF_HUB_OFFLINE": "1",
    "DO_NOT_TRACK": "1",
    "COLUMNS": "200",
}
PRESETS = {
    "aider": Preset(("aider-chat==0.86.2",), _AIDER),
    "mini-swe-agent": Preset(("mini-swe-agent==2.4.6", "litellm==1.114.2"), _MINI_SWE_AGENT),
}


def install(preset: Preset, arguments: Sequence[str], resolver: ToolchainResolver) -> Program:
    """The user's `arguments` come after ours, so they win."""
    python, what = resolver.packages(_PYTHON), preset.requirements[0]

    def make(folder: Path) -> None:
        run_on_host(what, python / "bin/python", "-I", "-m", "venv", folder, cwd=folder, env={})
        # Wheels only, so that installing runs none of the packages' code on the host.
        pip = ("-I", "-m", "pip", "install", "--no-user", "--only-binary=:all:")
        run_on_host(what, folder / "bin/python", *pip, *preset.requirements, cwd=folder, env={})

    folder = cache.cache_dir(what.partition("=")[0], (preset.requirements, cache.build_id(python)))
    resolver.make(folder, f"Installing {what}", make)
    view = SandboxSpec((Mount(python), Mount(folder)), env={**_OFFLINE, "AGENT_HOME": str(folder)})
    script = f"set -- {shlex.join(arguments)}\n{preset.script}"
    return Program(shlex.join([what, *arguments]), script, view, always_calls=True)
