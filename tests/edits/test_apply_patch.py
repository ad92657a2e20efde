"""Where `apply-patch` puts a hunk: where Codex's tool of that name does."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evaluator.edits import EditRules, apply_reply
from tests.edits.replies import patch

TWO = "def f():\n    return 0\n\ndef g():\n    x = 1\n    return 0\n"
IN_G = TWO.removesuffix("0\n") + "2\n"
RETURN = "-    return 0\n+    return 2\n"


def applied(text, body, format="apply-patch", strict=False):
    return apply_reply({"calc.py": text}, patch(body), format, EditRules(strict=strict))


@pytest.mark.parametrize(
    ("before", "body", "after", "repair"),
    [
        (TWO, f"@@\n-    x = 1\n+    x = 3\n@@\n{RETURN}", IN_G.replace("1", "3"), ""),
        (TWO, f"@@\n{RETURN}@@\n{RETURN}", TWO.replace("0", "2"), ""),
        (
            TWO,
            f"@@\n+def h():\n+    return 0\n@@\n{RETURN}*** End of File\n",
            f"{IN_G}def h():\n    return 0\n",
            "",
        ),
        (TWO, f"@@ def g():\n{RETURN} \n", IN_G, ""),
        (TWO, "@@ def g():\n     return 0\n \n+y = 1\n", f"{TWO}\ny = 1\n", ""),
        (TWO, f"@@ def g\n{RETURN}", IN_G, "loose_anchor"),
        (TWO, f"@@ def g():\n def g():\n     x = 1\n{RETURN}", IN_G, "loose_anchor"),
        (TWO, f"@@ -5,2 +5,2 @@\n     x = 1\n{RETURN}", IN_G, "loose_anchor"),
        (TWO, f"@@\n x = 1\n{RETURN}", IN_G, "loose_match"),
        (TWO, "@@ def g():\n-return 0\n+return 2\n", IN_G, "indent_shift"),
        (
            "a \u2013 \u201cb\u201d\nc\n",
            ' a - "b"\n-c\n',
            "a \u2013 \u201cb\u201d\n",
            "loose_match",
        ),
    ],
)
def test_a_hunk_is_placed(before, body, after, repair):
    result = applied(before, body)
    assert (result.files["calc.py"], result.repairs) == (after, (repair,) * bool(repair))


@pytest.mark.parametrize("format", ["patch", "apply-patch"])
def test_a_hunk_never_lands_above_its_anchor(format):
    body = f"@@ def g():\n{RETURN}"
    refused = applied(IN_G, body, format)
    assert (refused.fault, refused.files["calc.py"]) == ("no_match", IN_G)
    assert "not below" in refused.error
    assert applied(TWO.removesuffix("\n") + " \n", body, format).files["calc.py"] == IN_G
    assert applied(IN_G, f"@@ def h():\n{RETURN}", format).fault == "no_match"


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        ("@@\n-    x = 1\n@@\n-def f():\n", "no_match"),
        ("@@\n-    x = 1\n*** End of File\n", "no_match"),
        (f"@@ -6 +6 @@\n{RETURN}", "several_matches"),
        ("@@ -0,0 +1 @@\n+import x\n", "bad_syntax"),
    ],
)
def test_what_codex_refuses_is_not_guessed_at(body, fault):
    assert applied(TWO, body).fault == fault


@pytest.mark.parametrize(
    ("body", "told"),
    [(RETURN, "the first of 2 matches, at line 2"), ("@@ def f():\n+x\n", "the end of the file")],
)
def test_the_model_is_told_of_a_place_that_it_may_not_have_meant(body, told):
    assert told in applied(TWO, body).tool_calls[0].result


LINES = st.lists(st.sampled_from("abc"), max_size=2)


@settings(derandomize=True, deadline=None, database=None, max_examples=300)
@given(
    st.lists(st.sampled_from("abc"), min_size=1, max_size=9),
    st.lists(st.tuples(st.sampled_from(["", "", "a"]), LINES, LINES), min_size=1, max_size=3),
)
def test_strictly_each_hunk_takes_the_first_match_below_its_anchor_and_the_last(lines, hunks):
    """Here a line is a letter, so the rule can be stated with `str.index`."""
    body, text, done, rest, end = "", "".join(lines), "", 0, ""
    for anchor, old, new in hunks:
        rows = [*(f"-{line}" for line in old), *(f"+{line}" for line in new or ["z"])]
        body += "\n".join([f"@@ {anchor}", *rows, ""])
    try:
        for anchor, old, new in hunks:
            below = text.index(anchor, rest) + len(anchor)
            start = text.index("".join(old), below)
            done += text[rest:start] + "".join(new or "z") * bool(old)
            end += "".join(new or "z") * (not old)
            rest = start + len(old)
        wanted = "applied", done + text[rest:] + end
    except ValueError:
        wanted = "malformed", text
    result = applied("\n".join([*lines, ""]), body, strict=True)
    assert (result.status, result.files["calc.py"].replace("\n", "")) == wanted
