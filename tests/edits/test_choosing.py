"""Which block is the answer, and when a comment stands for dropped code."""

import pytest

from evaluator.edits import apply_reply, write_change
from tests.edits.replies import CALC, FORMATS, ONE, fence, whole

SOURCES = {
    "a.py": ("def f():\n    return N\n", "from a import f\n\ndef main():\n    f()\n"),
    "a.go": ("package a\n\nfunc (t T) F() int { return N }\n", "package a\n\nfunc TestF() {}\n"),
    "a.rs": ("pub fn f() -> u8 { N }\n", "fn main() { f(); }\n"),
    "a.js": ("export const f = () => N;\n", "import { f } from './a';\nconst x = f();\n"),
    "A.java": ("public class A { int n = N; }\n", "class Main { A a; }\n"),
    "a.php": ("<?php\nfunction f() { return N; }\n", "<?php\necho f();\n"),
    "a.cpp": ("namespace a {\nint f() { return N; }\n}\n", "int main() { a::f(); }\n"),
    "a.tpp": ("template <class T>\nT f() { return N; }\n", "int main() { f<int>(); }\n"),
    "a.rb": ("def f\n  N\nend\n", "puts f\n"),
}


@pytest.mark.parametrize("path", SOURCES)
@pytest.mark.parametrize("has_stub", [True, False])
def test_the_last_whole_answer_is_the_file(path, has_stub):
    source, usage = SOURCES[path]
    stub, draft, answer = (source.replace("N", n) for n in "012")
    blocks = [stub, draft, answer, stub, usage] if has_stub else [draft, answer, usage]
    reply = "".join(f"Then:\n{fence(each, path.partition('.')[2])}" for each in blocks)
    assert apply_reply({path: stub * has_stub}, reply, "whole").files == {path: answer}


def test_with_no_whole_answer_the_first_block_is_the_file():
    reply = fence("def add():\n    pass\n", "py") + fence("def sub():\n    pass\n", "py")
    assert apply_reply(ONE, reply, "whole").files == {"calc.py": "def add():\n    pass\n"}


def marked(comment, format="whole"):
    after = {"calc.py": f"def add(a, b):\n    return a + b\n{comment}\n"}
    return apply_reply(ONE, write_change(ONE, after, format), format).placeholder


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(
    "comment",
    [
        "# ... rest unchanged ...",
        "// ...",
        "/* … existing code … */",
        "# Rest of the file remains the same",
        "// (other methods omitted for brevity)",
        "void drain() { /* unchanged */ }",
        "# rest of the code",
    ],
)
def test_a_comment_for_dropped_code_is_marked(format, comment):
    assert marked(comment, format)


@pytest.mark.parametrize(
    "comment",
    ["# Leave the remaining characters unchanged", "# 1, 2, 3, ...", "x = ...", "# the rest"],
)
def test_an_ordinary_comment_is_not_marked(comment):
    assert not marked(comment)


def test_a_comment_is_not_marked_if_nothing_was_dropped_or_the_file_had_it():
    comment = "# ... existing code ...\n"
    assert not apply_reply(ONE, whole(CALC + comment), "whole").placeholder
    assert not apply_reply({"calc.py": CALC + comment}, whole(comment), "whole").placeholder
