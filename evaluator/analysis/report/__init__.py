"""One HTML file that needs no network: the page, its data and plotly.js."""

import gzip
import json
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from evaluator import __version__
from evaluator.analysis.documents import Document
from evaluator.analysis.report.data import overview, transcripts
from evaluator.errors import SetupError

_SCRIPTS = (
    *("dom", "format", "data", "address", "keyboard", "marks"),
    *("answer", "leaderboard", "tables", "charts", "causes"),
    *("grid", "compare", "flagged", "folders"),
    *("transcript", "dialog", "page"),
)
"""They share one scope, in this order."""


def render(runs: Sequence[Document], title: str, tests_hidden: bool) -> str:
    assets = files(__name__)

    def asset(name: str) -> str:
        return (assets / name).read_text(encoding="utf-8")

    page = Environment(autoescape=True, undefined=StrictUndefined).from_string(asset("page.html"))
    return page.render(
        title=title,
        version=__version__,
        tests_hidden=tests_hidden,
        style=asset("page.css"),
        script="\n".join(asset(f"{name}.js") for name in _SCRIPTS),
        overview=overview(runs),
        # Packed, so that the browser reads none of these until it needs them.
        transcripts=[_packed(json.dumps(each).encode(), level=3) for each in transcripts(runs)],
        plotly=_packed(_plotly(), level=6),
    )


def _packed(data: bytes, level: int) -> str:
    return b64encode(gzip.compress(data, compresslevel=level, mtime=0)).decode()


def _plotly() -> bytes:
    try:
        return (files("plotly") / "package_data" / "plotly.min.js").read_bytes()
    except (ImportError, OSError):
        raise SetupError("The report needs plotly.js. Run `pip install plotly`.") from None
