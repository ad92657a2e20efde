import io

import pytest

from evaluator.errors import InputError
from evaluator.text import as_utf8, decode, decode_stream, without_surrogates

ODD = [
    "x\n",
    "red = '\x1b[31m'\n",
    "+[-->-[>>+>-----<<]<--<---]>-.\n",
    "# ✓ → ∑ ±§¶\n",
    "# coding: latin-1\nx = 'é'\n",
    "二つの数を足してください。\n",
]


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8")]
    + [("\ufeff", name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")],
)
def test_odd_but_valid_source_is_read_as_it_was_written(encoding, mark):
    saved = [(mark + text).encode(encoding) for text in ODD]
    assert [decode(data, "a") for data in saved] == ODD
    assert [as_utf8(data).decode() for data in saved] == ODD


@pytest.mark.parametrize("data", ["café".encode("cp1252"), "两数相加。\n\n".encode("gbk")])
def test_a_short_file_in_a_code_page_is_not_taken_for_utf_16(data):
    assert as_utf8(data) is data
    with pytest.raises(InputError, match="a is not valid UTF-8"):
        decode(data, "a")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_a_stream_is_read_wherever_its_start_was_cut(encoding):
    text = "A line of plain text.\n" + "é😀😀 " * 20
    data = text.encode(encoding)
    for cut in range(64, 128, 4):
        assert decode_stream(io.BytesIO(data), data[:cut])[0].read() == text


def test_only_half_a_pair_is_replaced():
    assert without_surrogates("😀\ud800é") == "😀?é"
