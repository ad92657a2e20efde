import pytest

from evaluator.edits import apply_reply, write_change
from tests.edits.replies import ADDED, FORMATS, GOOD, ONE, creating

pytestmark = pytest.mark.parametrize("format", FORMATS)


@pytest.mark.parametrize(
    "shape",
    [
        "<think>\n{draft}</think>{good}",
        "<THINKING>{draft}Done.</THINKING>\n{good}",
        '{draft}That\'s "wrong".</think>\n{good}',
        "Sure. <think>no</think>\n{good}<think>\n{draft}</think>\nDone.",
        "<think>\n```python\nx = (\n</think>\n{good}",
        "<think>\n<<<<<<< SEARCH\nno, wait\n</think>\n{good}",
        "<think>\n```\n</think>\n```\n{draft}</think>\n{good}",
        "<think>\nI end with `</think>` later.\n{draft}</think>\n{good}",
        "I need no <think> section.\n{good}",
        "{good}I dropped the `</think>` tag.\n",
    ],
)
def test_only_the_answer_is_applied(format, shape):
    reply = shape.format(draft=creating("draft.py", format), good=GOOD[format])
    result = apply_reply(ONE, reply, format)
    assert (result.files, result.repairs) == ({"calc.py": ADDED}, ()), result.error


@pytest.mark.parametrize("shape", ["<think>\n{}", "<think>\n{}</think>", "{}</think>\nNo idea."])
def test_reasoning_alone_is_no_edit(format, shape):
    result = apply_reply(ONE, shape.format(GOOD[format]), format)
    assert (result.status, result.files) == ("no_edit", ONE)


@pytest.mark.parametrize("text", ["<think>\n", "</think>\n", "a = '<think>x</think>'\n"])
def test_a_tag_inside_an_edit_is_content(format, text):
    reply = "<think>Easy.</think>\n" + write_change(ONE, {"calc.py": text}, format)
    assert apply_reply(ONE, reply, format).files == {"calc.py": text}
