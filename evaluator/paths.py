"""Whether a path from outside may be joined to a folder of ours."""


def is_plain_relative(path: str) -> bool:
    """It names something below the folder, and has no other spelling."""
    return "\0" not in path and {"", ".", ".."}.isdisjoint(path.split("/"))
