import pytest
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from evaluator.edits import EditRules, apply_reply, write_change
from tests.edits.replies import FORMATS

pytestmark = pytest.mark.parametrize("format", FORMATS)
seeded = settings(derandomize=True, deadline=None, max_examples=50, database=None)

AWKWARD = [
    *("", " ", "\t", "\f", "}", "    pass", "pass", "pass  ", "a\u2028b", "é寸📐", "a.py"),
    *("```", "```sh", "````", "~~~", "  ```", "=======", "=====", '"""', "..."),
    *("-- a", "++ b", "-- a/a.py", "++ b/a.py", "--- a/x", "+++ b/x", "@@ -1 +1 @@", "\\ x"),
    *("<think>", "</think>", "*** End Patch", "*** Begin Patch", "*** End of File"),
]
PATHS = ["a.py", "pkg/a.py", "a/b.rs", "b.rs", "b/a.py", "NOTES.md", "my notes.txt", "run", "é.js"]
line = st.sampled_from(AWKWARD) | st.text("ab -+<>=`\t", max_size=5)
lines = st.lists(line, max_size=12)
text = lines.map(lambda found: "".join(f"{item}\n" for item in found))
files = st.dictionaries(st.sampled_from(PATHS), text, min_size=1, max_size=3)


def written(before, after, format):
    try:
        return write_change(before, after, format)
    except ValueError as error:
        if "spare `=======`" in str(error):
            reject()
        raise


@st.composite
def changes(draw):
    before = draw(files)
    after = {}
    for path, old in before.items():
        kept = old.split("\n")[:-1]
        for _ in range(draw(st.integers(0, 3))):
            at = draw(st.integers(0, len(kept)))
            kept[at : at + draw(st.integers(0, 2))] = draw(st.lists(line, max_size=2))
        after[path] = "".join(f"{item}\n" for item in kept)
    return before, after | draw(st.just({}) | files)


@seeded
@given(changes())
def test_a_written_change_gives_the_target_without_repairs(format, change):
    before, after = change
    result = apply_reply(before, written(before, after, format), format)
    assert (result.status, result.files, result.repairs) == ("applied", after, ())


@seeded
@given(files, files)
def test_a_file_is_deleted_where_the_format_can_and_emptied_elsewhere(format, before, after):
    result = apply_reply(before, written(before, after, format), format)
    emptied = {} if format in ("udiff", "patch") else dict.fromkeys(before, "")
    assert result.files == emptied | after


@seeded
@given(changes())
def test_a_bom_and_crlf_survive_any_change(format, change):
    def windows(found):
        return {p: "\ufeff" + f"top\n{found[p]}".replace("\n", "\r\n") for p in change[0]}

    before, after = map(windows, change)
    assert apply_reply(before, written(before, after, format), format).files == after


NOISE = [
    *AWKWARD,
    *("<<<<<<< SEARCH", ">>>>>>> REPLACE", "@@", "@@ -0,0 +1 @@", "--- /dev/null", "+++ /dev/null"),
    *("*** Add File: x", "*** Update File: a.py", "*** Delete File: a.py", "*** Move to: a.py/x"),
    *("../x.py", ".git/x", "\0.py", "\ud800.py", "+\ud800", "\\ No newline at end of file"),
    *("diff --git a/a.py b/b.rs", "new file mode 1", "+x", "-pass", "\r", "```diff", "<?php"),
]
rules = st.builds(EditRules, truncated=st.booleans(), strict=st.booleans(), lenient=st.booleans())


@settings(seeded, max_examples=100)
@given(changes(), st.data(), rules)
def test_a_damaged_reply_never_raises_or_half_applies(format, change, data, rules):
    before, after = change
    reply = written(before, after, format).split("\n")
    for _ in range(data.draw(st.integers(1, 4))):
        at = data.draw(st.integers(0, len(reply)))
        noise = data.draw(st.lists(st.sampled_from(NOISE) | st.text(max_size=4), max_size=2))
        reply[at : at + data.draw(st.integers(0, 2))] = noise
    given_files = dict(before)
    result = apply_reply(given_files, "\n".join(reply), format, rules)
    assert given_files == before
    if result.status != "applied":
        assert result.error.encode()
        assert rules.lenient or result.files == before
    for path, content in result.files.items():
        assert (path + content).encode()
        assert not {"..", ".git", ""} & set(path.split("/"))
        assert not any(other.startswith(f"{path}/") for other in result.files)


@seeded
@given(changes(), st.data())
def test_a_reply_that_was_cut_off_changes_all_of_the_given_files_or_none(format, change, data):
    before, after = change
    after = {path: after[path] for path in before}
    reply = written(before, after, format)
    cut = reply[: data.draw(st.integers(0, len(reply)))]
    result = apply_reply(before, cut, format, EditRules(truncated=True))
    if "cut_in_file" in result.repairs:
        assert (format, len(before)) == ("whole", 1)
    else:
        assert result.files in (before, after)
