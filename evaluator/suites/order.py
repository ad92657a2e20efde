"""The order of exercises: by id, with `task2` before `task10`."""

import re

_DIGITS = re.compile("[0-9]+")


def natural(name: str) -> tuple[str, str]:
    return _DIGITS.sub(lambda digits: digits[0].zfill(20), name), name
