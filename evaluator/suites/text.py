from evaluator.text import as_utf8, decode, decode_prose

__all__ = ["decode", "decode_prose", "for_toolchain"]


def for_toolchain(data: bytes, name: str) -> bytes:
    return as_utf8(data)
