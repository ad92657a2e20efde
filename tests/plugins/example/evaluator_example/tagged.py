"""An edit format in which each changed file stands whole between two tags."""

import re

from evaluator.plugins import EditFormat

_FILE = re.compile(r'^<file path="([^"\n]+)">\n(.*?)^</file>$', re.MULTILINE | re.DOTALL)


def parse(reply, files):
    found = _FILE.findall(reply)
    if len(found) != reply.count("<file path="):
        raise ValueError("a <file> is not closed. End each with </file> on a line of its own.")
    return dict(found)


def write(changes, files):
    return "".join(f'<file path="{path}">\n{text or ""}</file>\n' for path, text in changes.items())


FORMAT = EditFormat(
    prompt='Write each changed file whole, between the lines <file path="PATH"> and </file>.',
    shape='a whole file between <file path="PATH"> and </file>',
    parse=parse,
    write=write,
)
