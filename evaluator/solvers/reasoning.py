"""What a reply says once its reasoning is left out."""

from evaluator.edits.reasoning import read_answer


def answer_of(text: str) -> str:
    """The part that is parsed for edits. Empty if the reasoning never ends."""
    return "\n".join(read_answer(text).lines).strip()
