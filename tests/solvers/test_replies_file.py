import pytest

from evaluator.attempt import Reply
from evaluator.errors import InputError
from evaluator.solvers import read_replies

LINE = '{"exercise": "go/a", "reply": "é"}'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_replies_are_grouped_by_trial_and_ordered_by_attempt(encoding, tmp_path):
    lines = [
        '{"exercise": "go/a", "reply": "x\u2028y", "attempt": "2", "model": "m"}',
        "",
        LINE,
        '{"exercise": "go/a", "reply": "\\ud800", "sample": 1.0, "attempt": null}',
    ]
    (tmp_path / "r").write_bytes("\r\n".join(lines).encode(encoding))
    assert read_replies(tmp_path / "r") == {
        ("go/a", 0): (Reply("é"), Reply("x\u2028y")),
        ("go/a", 1): (Reply("?"),),
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "not a JSON object"),
        ('{"exercise": "go/b"}', '"reply" must be a string'),
        ('{"exercise": "go/b", "reply": "", "sample": true}', '"sample" must be a whole number'),
        ('{"exercise": "go/b", "reply": "", "attempt": 0}', '"attempt" must be a whole number'),
        ('{"exercise": "go/b", "reply": "", "attempt": 2}', "attempt 2 follows no attempt 1"),
        (LINE, "line 1 already has this reply"),
    ],
)
def test_an_error_names_its_line(line, message, tmp_path):
    (tmp_path / "r").write_text(f"{LINE}\n\n{line}\n", "utf-8")
    with pytest.raises(InputError, match=f"line 3: {message}"):
        read_replies(tmp_path / "r")


@pytest.mark.parametrize(
    ("data", "message"), [(None, "cannot read"), (b"\n", "no replies"), (b"{\xe9}", "as UTF-8")]
)
def test_a_file_without_readable_replies_is_refused(data, message, tmp_path):
    if data:
        (tmp_path / "r").write_bytes(data)
    with pytest.raises(InputError, match=message):
        read_replies(tmp_path / "r")
