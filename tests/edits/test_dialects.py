import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator.edits import apply_reply, write_change
from evaluator.edits.dialects import DIALECTS, TAG
from evaluator.edits.reasoning import answer_of
from tests.edits.replies import ADDED, FORMATS, GOOD, ONE, creating
from tests.edits.test_cases import CASES

TAGS = [
    *((f"<{n}>", f"</{n}>") for n in ("think", "thinking", "thought", "seed:think", "mm:think")),
    ("◁think▷", "◁/think▷"),
    ("[THINK]", "[/THINK]"),
    ("<|channel>thought\n", "<channel|>"),
    ("<|START_THINKING|>", "<|END_THINKING|>"),
    ("<|begin_of_thought|>", "<|end_of_thought|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"),
    ("analysis", "assistantfinal"),
]
TOKENS = ["<|im_end|>", "</s>", "<|eot_id|>", "<end_of_turn>", "<\uff5cend▁of▁sentence\uff5c>"]
every_format = pytest.mark.parametrize("format", FORMATS)


def test_every_dialect_has_a_sample():
    assert {TAG.match(end).lastgroup for _, end in TAGS} == {f"closes_{n}" for n in DIALECTS}


@pytest.mark.parametrize(("opens", "closes"), TAGS)
@settings(derandomize=True, deadline=None, max_examples=60, database=None)
@given(
    case=st.sampled_from(CASES),
    opened=st.booleans(),
    doubt=st.sampled_from(["", "\n", "\nThat won't do.", '\nNot `x`, nor "y"', "\nUse `x`"]),
    gap=st.sampled_from(["", "\n", "\n\n"]),
)
def test_reasoning_with_a_wrong_draft_changes_no_result(opens, closes, case, opened, doubt, gap):
    files, reply, format = case["files"], case["reply"], case["format"]
    draft = creating("draft.py", format).rstrip("\n")
    wrapped = f"{opens * opened}Try this.\n{draft}{doubt}{closes}{gap}{reply}"
    assert apply_reply(files, wrapped, format) == apply_reply(files, reply, format)
    assert answer_of(wrapped) == answer_of(reply)


@every_format
@pytest.mark.parametrize(("opens", "closes"), TAGS)
def test_unclosed_reasoning_is_no_edit_and_a_tag_in_an_edit_is_content(format, opens, closes):
    assert apply_reply(ONE, f"{opens}Try this.\n{GOOD[format]}", format).status == "no_edit"
    after = {"calc.py": f"{opens}\nx\n{closes}\n<|im_end|>\n"}
    assert apply_reply(ONE, write_change(ONE, after, format), format).files == after


@every_format
@pytest.mark.parametrize("token", TOKENS)
@pytest.mark.parametrize("shape", ["{0}{1}", "{0}\n{1}\n", "<|begin_of_box|>{0}{1}{1}"])
def test_a_control_token_around_an_edit_is_dropped(format, token, shape):
    reply = shape.format(GOOD[format].rstrip("\n"), token)
    result = apply_reply(ONE, reply, format)
    assert (result.files, result.repairs) == ({"calc.py": ADDED}, ("control_token",))
    assert answer_of(reply) == GOOD[format].strip()


def test_unfenced_source_keeps_its_own_tokens_and_tags():
    source = f'{ADDED}CHAT = """\n<|im_end|>\n"""\nEND = "a</think>b"\n'
    assert apply_reply(ONE, f"{source}</s>", "whole").files == {"calc.py": source}
