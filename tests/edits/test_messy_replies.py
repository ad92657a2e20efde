from textwrap import indent

import pytest

from evaluator.edits import apply_reply
from tests.edits.replies import ADDED, CALC, HUNK, ONE, TWO, block, diff, fence, patch, udiff, whole

HEADER = "--- a/calc.py\n+++ b/calc.py\n"
BARE = f"{HEADER}@@ -1,2 +1,2 @@\n{HUNK}"
USAGE = fence("print(add(1, 2))\n", "python")

FORGIVEN = [
    ("diff", diff().replace("\n", "\r\n"), "crlf"),
    ("diff", diff().replace("=======", "====="), "marker_length"),
    ("diff", diff().replace("REPLACE", "REPLACE  "), "marker_spaces"),
    ("diff", diff().replace("```", "~~~"), "odd_fence"),
    ("diff", diff().replace("```", "````"), "odd_fence"),
    ("diff", diff().removesuffix("```\n"), "unclosed_fence"),
    ("diff", f"calc.py\n{block()}", "no_fence"),
    ("diff", diff(name="b/calc.py"), "path_prefix"),
    ("diff", "1. Fill it in:\n\n" + indent(diff(), "   "), "marker_spaces"),
    (
        "diff",
        diff("def add(a, b): \n    pass\n", "def add(a, b): \n    return a + b\n"),
        "trailing_whitespace",
    ),
    (
        "diff",
        diff("  def add(a, b):\n      pass\n", "  def add(a, b):\n      return a + b\n"),
        "indent_shift",
    ),
    ("diff", fence(block(), "python:calc.py"), "decorated_name"),
    ("diff", fence(f"# calc.py\n{block()}", "python"), "decorated_name"),
    ("diff", f"The stub:\n{USAGE}\ncalc.py\n\n{fence(block())}\n{USAGE}", ""),
    ("diff", "\ufeff" + diff(), ""),
    ("diff-fenced", diff(), ""),
    ("udiff", udiff(f"@@ -1,9 +1,12 @@\n{HUNK}"), "hunk_counts"),
    ("udiff", udiff(f"@@ -40,2 +40,2 @@\n{HUNK}"), ""),
    ("udiff", udiff(f"@@ -1,2 +1,2 @@\n{HUNK}\n\n"), ""),
    ("udiff", udiff(HUNK), "hunk_counts"),
    ("udiff", udiff(f"@@ -1,5 +1,5 @@\n{HUNK}\n\n def sub(a, b):\n"), "blank_line"),
    ("udiff", udiff("@@ def add(a, b):\n-    pass\n+    return a + b\n"), "hunk_counts"),
    ("udiff", udiff().removesuffix("```\n"), "unclosed_fence"),
    ("udiff", f"Here:\n\n{BARE}\n- add works\n+ sub is next\n", "no_fence"),
    ("udiff", f"{BARE}That is all.\n", "no_fence"),
    ("udiff", indent(udiff(), "  "), ""),
    ("udiff", "**calc.py**\n" + fence(f"@@ -1,2 +1,2 @@\n{HUNK}", "diff"), "decorated_name"),
    ("udiff", udiff().replace("a/calc.py", "calc.py.orig\t2024-01-01").replace("b/c", "c"), ""),
    ("udiff", udiff() + "Check:\n" + fence("pytest \\\n--quiet\n", "sh"), ""),
    ("udiff", udiff() + "\n--- Notes ---\n-   It adds.\n-1 works too.\n", ""),
    ("udiff", udiff(f"@@ ... @@\n{HUNK}") + "\n-   **add** works\n", "hunk_counts"),
    ("diff", diff("", "", name="pkg/text.py")[:-4] + diff(), "no_fence"),
    ("whole", f"calc.py\n\n{ADDED}", "no_fence"),
    ("patch", patch(HUNK), ""),
    ("patch", patch(f"@@ -1,2 +1,2 @@\n{HUNK}@@\n"), ""),
    ("patch", patch("@@ def add\n-    pass\n+    return a + b\n"), ""),
    ("patch", patch(header="*** Update File: `calc.py`"), "decorated_name"),
    ("patch", patch().replace("End Patch", "End Patch ***"), "marker_spaces"),
    ("patch", "apply_patch <<'EOF'\n" + patch() + "EOF\n", ""),
    ("patch", patch(indent(ADDED, "+", bool), "*** Add File: calc.py"), "overwrite"),
    ("whole", whole("x = 1\n") + "No, rather:\n\n" + whole(), ""),
    ("whole", whole() + "Output:\n" + fence("3\n") + fence("3\n", "text"), ""),
    ("whole", whole() + "### calc.py\n" + fence("python calc.py\n", "bash"), ""),
    ("whole", fence(ADDED, 'python title="calc.py"'), "decorated_name"),
    ("whole", fence(f"calc.py\n{ADDED}", "python"), "decorated_name"),
    ("whole", whole().replace("pass\n```", "pass```"), "unclosed_fence"),
    ("whole", "- The file:\n" + indent(whole(), "  "), ""),
    ("whole", whole().replace("calc.py\n", "calc.py: "), "decorated_name odd_fence"),
]


@pytest.mark.parametrize(("format", "reply", "repairs"), FORGIVEN)
def test_a_slip_is_forgiven_and_named(format, reply, repairs):
    result = apply_reply(TWO, reply, format)
    assert result.files == TWO | {"calc.py": ADDED}, result.error
    assert sorted(result.repairs) == repairs.split()


@pytest.mark.parametrize(
    "name",
    [
        *("File: calc.py", "**File:** `calc.py`", "### 1. `calc.py`", "- calc.py", "[calc.py]"),
        *("calc.py (updated):", "**`calc.py`**:", "<!-- calc.py -->", "__calc.py__", '"calc.py"'),
        *("Filename: calc.py", "Updated `calc.py`:", "> calc.py", "// calc.py"),
    ],
)
@pytest.mark.parametrize(("format", "write"), [("diff", diff), ("whole", whole)])
def test_decoration_is_not_part_of_a_name(name, format, write):
    result = apply_reply(TWO, write(name=name), format)
    assert (result.files, result.repairs) == (TWO | {"calc.py": ADDED}, ("decorated_name",))


@pytest.mark.parametrize(
    "prose",
    ["Solution", "## Code", "e.g.", "Node.js", "Python 3.11", "**Input/Output:**", "`list.sort`"],
)
@pytest.mark.parametrize(("format", "write"), [("diff", diff), ("whole", whole)])
def test_prose_above_a_fence_creates_no_file(prose, format, write):
    result = apply_reply(ONE, write(name=prose), format)
    assert (result.files, result.repairs) == ({"calc.py": ADDED}, ("missing_name",))


REFUSED = [
    ("diff", fence(block()), "no_file_name"),
    ("diff", diff() + "Now in text.py:\n" + fence(block("    pass\n", "    1\n")), "no_file_name"),
    ("diff", diff(name="calk.py"), "no_such_file"),
    ("diff", diff() + diff().replace("<<<<<<<", "<<<<"), "bad_syntax"),
    ("diff", diff() + diff().replace("<<<<<<< SEARCH\n", ""), "bad_syntax"),
    ("diff", diff().replace("=======\n", ""), "bad_syntax"),
    ("diff", diff().replace(">>>>>>> REPLACE\n", "") + diff(), "bad_syntax"),
    ("diff", diff() + "calc.py\n```\n<<<<<<< SEA", "cut_off"),
    ("diff", diff("def add(a, b):\n\tpass\n", "x\n"), "no_match"),
    ("diff", diff("  def add(a, b):\n", "def plus(a, b):\n"), "no_match"),
    ("diff", diff("", "x = '\ud800'\n"), "bad_syntax"),
    ("udiff", udiff(f"@@ ... @@\n{HUNK}def sub(a, b):\n-    pass\n+    1\n"), "bad_syntax"),
    ("udiff", f"{BARE}\ndef sub(a, b):\n-    pass\n+    1\n", "bad_syntax"),
    ("udiff", udiff("@@ ... @@\n+import math\n"), "bad_syntax"),
    ("udiff", udiff("@@ -50,0 +51 @@\n+import math\n"), "no_match"),
    ("udiff", udiff(""), "bad_syntax"),
    ("udiff", f"```diff\n{HEADER}@@ -1,3 +1,5 @@\n def add(a, b):\n-    pass\n+    ret", "cut_off"),
    ("udiff", f"```diff\n{HEADER}@@ ... @@\n def add(a, b):\n-    pass\n", "cut_off"),
    ("udiff", fence(HUNK, "diff"), "no_file_name"),
    ("udiff", udiff().replace("b/calc.py", "b/pkg/text.py"), "bad_path"),
    ("udiff", fence("--- a/calc.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-other\n"), "no_match"),
    ("patch", patch().replace("*** Begin Patch\n", ""), "bad_syntax"),
    ("patch", patch(f"*** Move to: pkg/text.py\n@@\n{HUNK}"), "bad_path"),
    ("patch", patch("", "*** Delete File: gone.py"), "no_such_file"),
    ("patch", patch("x = 1\n", "*** Add File: new.py"), "bad_syntax"),
    ("patch", patch("@@\n+import math\n"), "bad_syntax"),
    ("patch", patch("@@ def mul(a, b):\n-    pass\n+    1\n"), "no_match"),
    ("patch", patch(f"@@ def sub(a, b):\n{HUNK}"), "no_match"),
    ("patch", patch("@@ def\n-    pass\n+    1\n"), "several_matches"),
    ("patch", patch(f"@@\n{HUNK}*** Rename File: x.py\n"), "bad_syntax"),
    ("whole", fence(ADDED, "python"), "no_file_name"),
    ("whole", whole() + "And the other:\n" + fence("def shout(s):\n    1\n"), "no_file_name"),
    ("whole", whole().removesuffix("```\n") + whole("x = 1\n", "pkg/text.py"), "bad_syntax"),
    ("whole", "calc.py\n```python\n", "cut_off"),
    ("whole", diff(), "bad_syntax"),
    ("whole", whole()[:-4] + whole("x = 1\n", "pkg/text.py") + fence("3\n"), "bad_syntax"),
    ("diff", diff() + "pkg/text.py\n```python\n", "cut_off"),
    ("whole", f"calc.py\n{udiff()}", "bad_syntax"),
    ("whole", whole("# Use\n\n```\nmake\n```\n", "A.md", "md"), "bad_syntax"),
]


@pytest.mark.parametrize(("format", "reply", "fault"), REFUSED, ids=range(len(REFUSED)))
def test_a_reply_whose_intent_is_unsure_is_refused(format, reply, fault):
    result = apply_reply(TWO, reply, format)
    assert (result.status, result.fault, result.files) == ("malformed", fault, TWO), result.error


SUBTRACTS = CALC.removesuffix("pass\n") + "return a - b\n"
SECOND = "-    pass\n+    return a - b\n"
PLACED = [
    ("udiff", udiff(f"@@ -0,0 +1 @@\n+import x\n@@ -6 +7 @@\n{SECOND}"), f"import x\n{SUBTRACTS}"),
    ("udiff", udiff(f"@@ -6 +6 @@\n{SECOND}@@ -0,0 +1 @@\n+import x\n"), f"import x\n{SUBTRACTS}"),
    ("udiff", udiff("@@ -6,0 +7 @@\n+x = 1\n"), f"{CALC}x = 1\n"),
    ("udiff", udiff("@@ -1,0 +2 @@\n+    1\n"), CALC.replace(":\n", ":\n    1\n", 1)),
    ("udiff", udiff("@@ -6 +6 @@\n-    pass\n+    pass\n\\ No newline\n"), CALC[:-1]),
    ("udiff", fence(HUNK, "diff"), ADDED),
    ("patch", patch(f"@@\n{SECOND}*** End of File\n"), SUBTRACTS),
    ("patch", patch("@@\n+x = 1\n*** End of File\n"), f"{CALC}x = 1\n"),
    ("patch", patch(f"@@ def add(a, b):\n{HUNK}"), ADDED),
    ("patch", patch(f"@@ -1,2 +1,2 @@\n{HUNK}"), ADDED),
    ("diff", diff("", "x = 1\n"), f"{CALC}x = 1\n"),
    ("diff", diff("def add(a, b):\n", "def add(a, b):\n"), CALC),
    (
        "diff",
        diff("def add(a, b):\n", "Heading\n=======\nB\n"),
        CALC.replace("def add(a, b):", "Heading\n=======\nB"),
    ),
    ("whole", fence("pip install x\n") + fence(ADDED, "py") + USAGE, ADDED),
    ("whole", "It printed:\n" + fence("None\n") + "Fixed:\n" + fence(ADDED), ADDED),
]


@pytest.mark.parametrize(("format", "reply", "text"), PLACED)
def test_an_edit_lands_where_the_reply_points(format, reply, text):
    result = apply_reply(ONE, reply, format)
    assert (result.status, result.files) == ("applied", {"calc.py": text}), result.error


def test_nested_anchors_pick_a_method_of_one_class():
    text = "class A:\n    def f(self):\n        pass\nclass B:\n    def f(self):\n        pass\n"
    reply = patch("@@ class B:\n@@     def f(self):\n-        pass\n+        1\n")
    after = apply_reply({"calc.py": text}, reply, "patch").files["calc.py"]
    assert after == text.removesuffix("pass\n") + "1\n"


def test_git_headers_alone_rename_create_and_delete():
    reply = fence(
        "diff --git a/calc.py b/sums.py\nrename from calc.py\nrename to sums.py\n"
        "diff --git a/pkg/text.py b/pkg/text.py\ndeleted file mode 100644\n"
        "diff --git a/new.py b/new.py\nnew file mode 100644\n"
    )
    assert apply_reply(TWO, reply, "udiff").files == {"sums.py": CALC, "new.py": ""}


def test_search_may_hold_an_underline_of_the_file():
    reply = diff("Use\n=======\nold\n", "Use\n=======\nnew\n", name="a.md")
    assert apply_reply({"a.md": "Use\n=======\nold\nend\n"}, reply, "diff").files == {
        "a.md": "Use\n=======\nnew\nend\n"
    }


def test_two_equally_good_dividers_are_refused():
    reply = diff("Use\n=======\n", "new\n", name="a.md")
    assert apply_reply({"a.md": "Use\n=======\nold\n"}, reply, "diff").fault == "several_matches"


def test_mixed_line_ends_stay_on_untouched_lines():
    reply = diff("a\nb\nc\n", "a\nB\nc\n")
    after = apply_reply({"calc.py": "a\r\nb\nc\nd"}, reply, "diff").files
    assert after == {"calc.py": "a\r\nB\nc\nd"}


@pytest.mark.parametrize("format", ["diff", "udiff", "patch"])
def test_a_plain_listing_is_no_edit_in_the_other_formats(format):
    assert apply_reply(ONE, whole(), format).status == "no_edit"
