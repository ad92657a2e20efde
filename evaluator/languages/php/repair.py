"""Adds the `<?php` that an answer left out."""

import re

from evaluator.exercise import Files
from evaluator.text import without_bom


def add_open_tags(files: Files) -> tuple[Files, tuple[str, ...]]:
    # The tag goes on the first line, so that line numbers in errors stay those of the reply.
    repaired = {
        path: "<?php " + without_bom(text)
        for path, text in files.items()
        if path.endswith(".php") and text.strip() and not _has_open_tag(without_bom(text))
    }
    return {**files, **repaired}, ("missing_php_tag",) if repaired else ()


def _has_open_tag(text: str) -> bool:
    """Where a line or a piece of HTML ends, as opposed to inside a string."""
    return bool(re.search(r"(^|>)[ \t]*<\?(php\b|=)", text, re.MULTILINE | re.IGNORECASE))
