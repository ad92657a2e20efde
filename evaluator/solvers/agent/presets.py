"""Agents that we install, each pinned and in an environment of its own."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from evaluator.sandbox import SandboxSpec
from evaluator.solvers.agent.installing import from_npm, from_pypi
from evaluator.solvers.agent.program import Program
from evaluator.toolchains import ToolchainResolver


@dataclass(frozen=True)
class Preset:
    install: Callable[[tuple[str, ...], ToolchainResolver], SandboxSpec]
    requirements: tuple[str, ...]
    script: str
    """For the shell. `$AGENT_HOME` is the folder of its packages, and `$model` the model's name
    without a provider's. Its time-outs are a day, since our own retries may take long."""


_ENV = {"DO_NOT_TRACK": "1", "COLUMNS": "200"}
_LITELLM_AGENT = shlex.quote(Path(__file__).with_name("litellm_agent.py").read_text())
# A fresh price list, and a key for OpenRouter, keep Aider from going online for them.
# A whole project may not fit into a chat, so there it goes by its map and asks for files.
_AIDER = f"""
mkdir -p ~/.aider/caches
cp "$AGENT_HOME"/lib/python*/site-packages/litellm/model_prices_and_context_window_backup.json \\
    ~/.aider/caches/model_prices_and_context_window.json
[ -z "$EVALUATOR_EDITOR_MODEL" ] || set -- --editor-model="$EVALUATOR_EDITOR_MODEL" "$@"
[ -n "$EVALUATOR_WHOLE_PROJECT" ] ||
    while IFS= read -r file; do set -- "$@" "--file=$file"; done <"$EVALUATOR_EDITABLE_FILE"
OPENROUTER_API_KEY=unused exec "$AGENT_HOME/bin/python" -Iuc {_LITELLM_AGENT} aider \\
    --model="$EVALUATOR_MODEL" --weak-model="$EVALUATOR_MODEL" \\
    --message-file="$EVALUATOR_PROMPT_FILE" --timeout=86400 --yes-always \\
    --no-auto-commits --no-dirty-commits --no-gitignore --no-suggest-shell-commands \\
    --no-stream --no-pretty --no-fancy-input --no-show-model-warnings --no-show-release-notes \\
    --no-analytics --no-check-update --no-detect-urls --disable-playwright "$@" </dev/null
"""
# Its own cost limit is off, since ours holds.
_MINI_SWE_AGENT = f"""
export MSWEA_CONFIGURED=1 MSWEA_SILENT_STARTUP=1 MSWEA_COST_TRACKING=ignore_errors
exec "$AGENT_HOME/bin/python" -Iuc {_LITELLM_AGENT} minisweagent.run.mini --task="$(cat)" \\
    --model="$EVALUATOR_MODEL" --config=mini.yaml --config=model.model_kwargs.timeout=86400 \\
    --cost-limit=0 --yolo --exit-immediately "$@" </dev/null
"""
# Its own sandbox cannot start inside ours.
_CODEX = """
mkdir -p ~/.codex
cat >~/.codex/config.toml <<END
model = "$model"
model_provider = "evaluator"
approval_policy = "never"
sandbox_mode = "danger-full-access"
web_search = "disabled"
check_for_update_on_startup = false
analytics.enabled = false
feedback.enabled = false
otel.metrics_exporter = "none"
features.plugins = false
features.apps = false
allow_login_shell = false
[model_providers.evaluator]
name = "evaluator"
base_url = "$OPENAI_BASE_URL"
env_key = "OPENAI_API_KEY"
stream_idle_timeout_ms = 86400000
END
exec "$AGENT_NODE" "$AGENT_HOME/@openai/codex/bin/codex.js" exec --color never "$@"
"""
# Its install script would only link to the platform's program. Its tool search needs Anthropic's
# own server, so it offers all its tools at once.
_CLAUDE_CODE = """
export CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 DISABLE_TELEMETRY=1 DISABLE_AUTOUPDATER=1
export DISABLE_ERROR_REPORTING=1 IS_SANDBOX=1 API_TIMEOUT_MS=86400000 ANTHROPIC_MODEL="$model"
export ANTHROPIC_DEFAULT_OPUS_MODEL="$model" ANTHROPIC_DEFAULT_SONNET_MODEL="$model"
export ANTHROPIC_DEFAULT_HAIKU_MODEL="${EVALUATOR_EDITOR_MODEL:-$model}" ENABLE_TOOL_SEARCH=false
exec "$AGENT_HOME/@anthropic-ai/claude-code-linux-$arch/claude" --print \\
    --dangerously-skip-permissions --disallowed-tools=WebSearch,WebFetch "$@"
"""
# With a title given, it spends no call on making one up.
_OPENCODE = """
export OPENCODE_DISABLE_AUTOUPDATE=1 OPENCODE_DISABLE_MODELS_FETCH=1 OPENCODE_DISABLE_LSP_DOWNLOAD=1
export OPENCODE_DISABLE_DEFAULT_PLUGINS=1 OPENCODE_DISABLE_SHARE=1 npm_config_offline=true
export OPENCODE_CONFIG_CONTENT='{
  "model": "evaluator/'"$model"'", "enabled_providers": ["evaluator"],
  "autoupdate": false, "share": "disabled",
  "permission": {"*": "allow", "webfetch": "deny", "websearch": "deny", "question": "deny"},
  "provider": {"evaluator": {
    "npm": "@ai-sdk/openai-compatible", "models": {"'"$model"'": {}},
    "options": {"baseURL": "{env:OPENAI_BASE_URL}", "apiKey": "{env:OPENAI_API_KEY}",
      "timeout": 86400000}}}}'
exec "$AGENT_HOME/opencode-linux-$arch/bin/opencode" run --title=task "$@"
"""
# Only in Anthropic's API does it set the cache marks that Claude needs.
_QWEN_CODE = """
case $model in *claude*) api=anthropic ;; *) api=openai ;; esac
mkdir -p ~/.qwen
echo '{"general": {"enableAutoUpdate": false}, "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false}, "tools": {"exclude": ["web_fetch", "web_search"]},
  "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
  "model": {"generationConfig": {"timeout": 86400000}}}' >~/.qwen/settings.json
exec "$AGENT_NODE" "$AGENT_HOME/@qwen-code/qwen-code/cli-entry.js" \\
    --yolo --auth-type $api --model "$model" "$@"
"""
_VARIABLES = """
model=${EVALUATOR_MODEL##*/}
case $(uname -m) in aarch64) arch=arm64 ;; *) arch=x64 ;; esac
"""
PRESETS = {
    "aider": Preset(from_pypi, ("aider-chat==0.86.2",), _AIDER),
    "mini-swe-agent": Preset(
        from_pypi, ("mini-swe-agent==2.4.6", "litellm==1.114.2"), _MINI_SWE_AGENT
    ),
    "codex": Preset(from_npm, ("@openai/codex@0.177.3",), _CODEX),
    "claude-code": Preset(from_npm, ("@anthropic-ai/claude-code@2.1.358",), _CLAUDE_CODE),
    "opencode": Preset(from_npm, ("opencode-ai@1.19.5",), _OPENCODE),
    "qwen-code": Preset(from_npm, ("@qwen-code/qwen-code@0.24.4",), _QWEN_CODE),
}


def install(preset: Preset, arguments: Sequence[str], resolver: ToolchainResolver) -> Program:
    """The user's `arguments` come after ours, so they win."""

    def view() -> SandboxSpec:
        installed = preset.install(preset.requirements, resolver)
        return replace(installed, env={**_ENV, **installed.env})

    view()  # A run that cannot have its agent should not begin.
    name = shlex.join([preset.requirements[0], *arguments])
    script = f"set -- {shlex.join(arguments)}{_VARIABLES}{preset.script}"
    return Program(name, script, view, always_calls=True)
