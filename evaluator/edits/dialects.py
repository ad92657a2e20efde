"""How chat templates mark reasoning, and the control tokens that servers let through."""

import re
from typing import NamedTuple


class Dialect(NamedTuple):
    """Regular expressions, with no capturing group, for the tags around reasoning."""

    opens: str
    closes: str


_THINK = "(?i:(?:seed:|mm:)?think|thinking|thought)"
_CHANNEL = r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>"
_MESSAGE = r"[^<]{0,80}(?:<\|constrain\|>\w{0,20})?<\|message\|>"

DIALECTS = {
    "think": Dialect(f"<{_THINK}>", f"</{_THINK}>"),
    "kimi": Dialect("◁think▷", "◁/think▷"),
    "mistral": Dialect(r"\[THINK\]", r"\[/THINK\]"),
    "gemma": Dialect(r"<\|channel>thought", r"<channel\|>"),
    "cohere": Dialect(r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    "openthoughts": Dialect(r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    # A server that drops special tokens leaves only the channels' names, glued to the text.
    "gpt_oss": Dialect(
        rf"{_CHANNEL}(?:analysis|commentary){_MESSAGE}|^analysis(?=[A-Z][a-z']*+,? \w)",
        rf"{_CHANNEL}final{_MESSAGE}|assistantfinal",
    ),
}

TAG = re.compile(
    "|".join(
        f"(?P<opens_{name}>{dialect.opens})|(?P<closes_{name}>{dialect.closes})"
        for name, dialect in DIALECTS.items()
    )
)
CONTROL_TOKEN = re.compile(
    r"(?:<\|im_start\|>|<\|start\|>)assistant|<start_of_turn>model"
    r"|<[|\uff5c][\w\u2581]{1,40}[|\uff5c]>"
    r"|</?s>|<(?:seed:)?[be]os>|<end_of_turn>|<turn\|>|\[e~\["
)
