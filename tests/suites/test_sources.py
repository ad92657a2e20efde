import pytest

from evaluator.errors import InputError
from evaluator.suites import SourceKind, bundled_suites, load_suite, source_kind
from tests.suites.trees import write_exercise


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("starter", SourceKind.BUNDLED),
        ("polyglot", SourceKind.PUBLIC),
        ("./starter", SourceKind.FOLDER),
        ("tasks@2", SourceKind.FOLDER),
        ("--upload-pack=x@y:z", SourceKind.FOLDER),
        ("https://example.org/a/b@v1", SourceKind.GIT),
        ("ssh://git@example.org/a/b", SourceKind.GIT),
        ("git@example.org:a/b.git", SourceKind.GIT),
        ("file:///a/b", SourceKind.GIT),
    ],
)
def test_the_kind_of_a_source_is_told_by_its_text(source, kind):
    assert source_kind(source) is kind


def test_a_relative_folder_loads_again_from_elsewhere(tmp_path, monkeypatch):
    write_exercise(tmp_path / "мои tasks/add")
    monkeypatch.chdir(tmp_path)
    suite = load_suite("мои tasks/")
    monkeypatch.chdir(tmp_path.parent)
    assert suite.name == "мои tasks"
    assert load_suite(suite.source) == suite


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("startr", "Did you mean starter?"),
        ("polygot", "Did you mean polyglot?"),
        ("work/taks", "Did you mean work/tasks?"),
        ("no/such/place", "Give a folder, a git URL or one of: polyglot"),
        ("work/tasks/add/add.py", "line 1: not a JSON object"),
        ("work/empty", "No exercises in"),
        ("", "is not a suite"),
        ("a\0\nb", "is not a suite"),
        ("x" * 300, "File name too long"),
    ],
)
def test_a_wrong_source_gets_one_line(tmp_path, monkeypatch, source, message):
    write_exercise(tmp_path / "work/tasks/add")
    (tmp_path / "work/empty").mkdir()
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError) as caught:
        load_suite(source)
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)
    assert caught.value.field == "suite"


def test_the_starter_has_clamp_and_one_more_exercise_in_six_languages():
    assert "starter" in bundled_suites()
    exercises = load_suite("starter").exercises
    for language in ("cpp", "go", "java", "javascript", "python", "rust"):
        names = [each.name for each in exercises if each.language == language]
        assert (len(names), names[0]) == (2, "clamp")
    for each in exercises:
        assert each.reference.keys() == each.stub.keys()
        assert each.reference != each.stub
