"""Finds instructions that hold the answer. Pure."""

import re

from evaluator.audit.changes import parts_of, split_lines
from evaluator.exercise import Exercise, Files
from evaluator.findings import Finding, FindingKind
from evaluator.mining.signatures import definitions, strings

_SHORTEST_LINE = 10
"""Without its spaces. A shorter one may stand in any text."""
_CODE = re.compile(r"[-+*/%<>=!&|(\[]")
_FORMATTED = re.compile(r"""(\bf["']|`).*\{[^{}]+\}""")


def answer_in_prompt(exercise: Exercise, reference: Files) -> Finding | None:
    """If they quote half of the reference's new code. Its signatures have to be told."""
    told, quoted, total = _bare(exercise.instructions), [], 0
    parts = parts_of(exercise.stub, reference)
    for path in dict.fromkeys(part.path for part in parts):
        text = reference[path]
        known = _bare(exercise.stub.get(path, ""))
        signatures = [_bare(each.signature) for each in definitions(path, text)]
        formats = [s for s in strings(path, text) if _FORMATTED.match(s) and _bare(s) in told]
        lines = split_lines(text)
        for number in sorted({t.line for part in parts if part.path == path for t in part.new}):
            line = lines[number].strip()
            code = _bare(line.removeprefix("return ")).rstrip("{:;,")
            if len(code) < _SHORTEST_LINE or code in known or any(code in s for s in signatures):
                continue
            total += len(code)
            if (code in told and _CODE.search(code)) or any(each in line for each in formats):
                quoted.append((len(code), line))
    # A text with its placeholders gives away the names of the code around it too.
    weights = (size * (4 if _FORMATTED.search(line) else 2) for size, line in quoted)
    if not quoted or sum(weights) < total:
        return None
    detail = f"The instructions quote the reference's new code, such as `{max(quoted)[1]:.120}`."
    return Finding(FindingKind.ANSWER_IN_PROMPT, detail)


def _bare(text: str) -> str:
    return "".join(text.split()).replace("'", '"')
