from evaluator.text import decode, decode_prose, for_toolchain, unicode_encoding

__all__ = ["decode", "decode_prose", "for_toolchain", "unicode_encoding"]
