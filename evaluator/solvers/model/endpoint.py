"""Where a model's requests go, and with which key."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from evaluator.errors import InputError
from evaluator.solvers.locality import OLLAMA, SELF_HOSTED, is_local
from evaluator.solvers.model.litellm_setup import litellm
from evaluator.spec import ModelOptions, addresses
from evaluator.text import without_surrogates

# Given no key, litellm would send one of the environment's, whoever it belongs to.
_NO_KEY = "no-key"
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


@dataclass(frozen=True)
class Endpoint:
    provider: str
    model: str
    """The provider's own name for it."""
    base: str | None
    """The address, if the user chose it."""
    key: str | None = field(repr=False)
    """None leaves it to litellm to find the provider's own."""

    @property
    def is_ollama(self) -> bool:
        return self.provider in OLLAMA

    @property
    def is_claude(self) -> bool:
        return self.provider == "anthropic" or "claude" in self.model

    @property
    def speaks_openai(self) -> bool:
        return _speaks_openai(self.provider)

    @property
    def is_custom(self) -> bool:
        """Anything may be listening there, whatever the model's name suggests."""
        return self.provider in SELF_HOSTED or (self.provider == "openai" and bool(self.base))

    @property
    def is_local(self) -> bool:
        return is_local(self.provider, self.base)

    @property
    def headers(self) -> dict[str, str]:
        """Blanks for the account names that OpenAI's client would send to anyone."""
        if self.provider == "openai" and self.key != _NO_KEY and not self.base:
            return {}
        names = {
            "OPENAI_ORGANIZATION": "OpenAI-Organization",
            "OPENAI_ORG_ID": "OpenAI-Organization",
            "OPENAI_PROJECT_ID": "OpenAI-Project",
        }
        return {header: "" for variable, header in names.items() if variable in os.environ}

    def without_key(self, reply: str) -> str:
        """A server may echo the key. A short one, such as "ollama", may be an ordinary word."""
        return reply.replace(self.key, "[key]") if self.key and len(self.key) >= 16 else reply

    def storable(self, reply: str | None) -> str:
        return self.without_key(without_surrogates(reply or ""))

    def scrub(self, text: str) -> str:
        """An error or a request without any key."""
        secrets = [v.strip() for name, v in os.environ.items() if _SECRET_NAME.search(name)]
        secrets = [secret for secret in secrets if len(secret) >= 8]
        secrets += addresses.keys_in(self.base)
        if self.key and self.key != _NO_KEY and len(self.key) >= 4:
            secrets.append(self.key)
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "[key]")
        return text


def find_endpoint(options: ModelOptions) -> Endpoint:
    if options.api_base:
        _check_address(options.api_base)
    try:
        model, provider, own_key, _ = litellm.get_llm_provider(options.model)
    except Exception:
        model = provider = ""
    if not model:
        fix = (
            f"for an OpenAI-compatible server write openai/{options.model}"
            if options.api_base
            else "write PROVIDER/MODEL, such as openai/gpt-5 or ollama_chat/qwen3, "
            "or use the baseline reference or noop"
        )
        raise InputError(f"unknown provider or model in {options.model!r}: {fix}", "model")
    base = options.api_base or None
    if options.api_key_env:
        key: str | None = _read_key(options.api_key_env)
    elif base:
        key = _NO_KEY
    else:
        _check_own_key(options.model, provider)
        borrows = _speaks_openai(provider) and provider not in ("openai", "azure", "openrouter")
        key = (own_key or os.environ.get(_key_name(provider)) or _NO_KEY) if borrows else None
    if provider == "openai" and not base:
        base = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")
    return Endpoint(provider, model, base, key)


def _speaks_openai(provider: str) -> bool:
    return provider in (
        "openai",
        "azure",
        "openrouter",
        *litellm.constants.openai_compatible_providers,
    )


def _key_name(provider: str) -> str:
    return f"{provider.upper()}_API_KEY"


def _check_address(address: str) -> None:
    if addresses.MASK in address:
        raise InputError(
            f"`model.api_base` has {addresses.MASK} where its query was hidden: give it whole",
            "api_base",
        )
    with suppress(ValueError):
        url = urlsplit(address)
        if url.username or url.password:
            raise InputError(
                "`model.api_base` holds a password, which would be stored: use `model.api_key_env`",
                "api_base",
            )
        if url.scheme in ("http", "https") and url.hostname and url.port != 0:
            return
    raise InputError(
        "`model.api_base` is not a URL: write it like http://localhost:8080/v1", "api_base"
    )


def _read_key(variable: str) -> str:
    key = os.environ.get(variable, "").strip() if variable.isidentifier() else ""
    if not key:
        # What doesn't look like a variable's name may be the key itself, so it isn't repeated.
        named = re.fullmatch("[A-Z_][A-Z0-9_]*|[a-z_]+", variable)
        raise InputError(
            f"the variable {variable} is not set: export it with the key as its value"
            if named
            else "`model.api_key_env` names no variable that is set: give the name, not the key",
            "api_key_env",
        )
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds characters that no key has: set it anew", "api_key_env")
    return key


def _check_own_key(model: str, provider: str) -> None:
    if provider in SELF_HOSTED:
        return
    missing = litellm.validate_environment(model)["missing_keys"]
    # AWS and Google Cloud also find credentials outside the environment.
    names = [name for name in missing if name.endswith("_API_KEY")]
    if os.environ.get(_key_name(provider), "unset").strip() == "":
        names = [_key_name(provider)]
    if names and not os.environ.get(_key_name(provider), "").strip():
        raise InputError(
            f"no key for {model}: set {' or '.join(names)}, "
            "or name a variable with `model.api_key_env`",
            "model",
        )
