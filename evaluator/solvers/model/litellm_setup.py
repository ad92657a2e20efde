"""litellm, set up to print nothing, download nothing and read no `.env` file."""

import logging
import os
import sys
import warnings

os.environ["LITELLM_MODE"] = "PRODUCTION"
os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
# A router forgets a connection that is silent while the model thinks.
os.environ.setdefault("AIOHTTP_SO_KEEPALIVE", "True")

# Their records may quote a request, key and all.
for _name in ("LiteLLM", "LiteLLM Router", "LiteLLM Proxy", "openai._base_client"):
    logging.getLogger(_name).disabled = True
for _name in ("httpx", "httpx2"):
    logging.getLogger(_name).setLevel(logging.WARNING)
warnings.filterwarnings("ignore", category=UserWarning, module="pydantic|litellm")
# litellm queues its own bookkeeping, some of which is still waiting when a loop ends.
warnings.filterwarnings("ignore", r"coroutine '(Logging\.|_client_async_logging).* never awaited")

import litellm  # noqa: E402

litellm.suppress_debug_info = True
litellm.disable_hf_tokenizer_download = True
litellm.drop_params = False
# A model that repeats itself in a stream runs into its token limit, as in a plain call.
litellm.REPEATED_STREAMING_CHUNK_LIMIT = sys.maxsize  # type: ignore[attr-defined]

__all__ = ["litellm"]
