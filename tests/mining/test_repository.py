"""What is read from git: a commit's files as a checkout has them, and its history as changes."""

from evaluator.mining.history import changes
from evaluator.mining.repository import Repository
from evaluator.tree import Executable, Link
from tests.mining.repositories import commit, git, merge


def test_a_folder_below_the_top_is_a_project_of_its_own(tmp_path):
    commit(tmp_path, "Start", {"app/a.py": "1", "other/b.py": "2"})
    ours = commit(tmp_path, "Ours", {"app/a.py": "3", "other/b.py": "4"})
    commit(tmp_path, "Theirs", {"other/b.py": "5"})
    repository = Repository(str(tmp_path / "app"), None)
    newest, _ = filter(repository.is_ours, repository.history().values())
    assert (newest.id, repository.changed_paths(newest)) == (ours, ["a.py"])
    assert repository.files(ours) == {"a.py": b"3"}


def test_links_and_modes_are_kept_but_for_a_link_that_leads_out(tmp_path):
    for name, target in {"file": "data/a", "folder": "data", "out": "../x", "top": "/etc"}.items():
        (tmp_path / name).symlink_to(target)
    (tmp_path / "run").touch(0o755)
    tip = commit(tmp_path, "Start", {"data/a": ""})
    repository = Repository(str(tmp_path), None)
    files = repository.files(tip)
    links = {"file": Link(b"data/a"), "folder": Link(b"data")}
    assert files == {"data/a": b"", "run": Executable(b""), **links}
    assert [path for path, _ in repository.omissions(tip, files)] == ["out", "top"]


def test_attributes_are_applied_as_a_checkout_applies_them_and_no_filter_is_run(tmp_path):
    repo, clone = tmp_path / "repo", tmp_path / "clone"
    attributes = "*.http text eol=crlf\n*.id ident\n*.big filter=mark eol=crlf\nraw.http -text\n"
    files = {f"app/{name}": "$Id$\nb\n" for name in ("a.http", "raw.http", "a.id", "a.py", "a.big")}
    tip = commit(repo, "Start", {".gitattributes": attributes, **files})
    git(tmp_path, "clone", "-q", str(repo), str(clone))
    git(repo, "config", "filter.mark.smudge", f"touch {tmp_path}/ran; cat")
    git(repo, "config", "core.autocrlf", "true")
    index = (repo / ".git/index").read_bytes()
    checkout = {path.name: path.read_bytes() for path in (clone / "app").iterdir()}
    assert checkout["a.http"] == b"$Id$\r\nb\r\n"
    assert Repository(str(repo / "app"), None).files(tip) == checkout | {"a.big": b"$Id$\nb\n"}
    assert not (tmp_path / "ran").exists()
    assert (repo / ".git/index").read_bytes() == index


def test_a_branch_is_one_change_and_a_line_of_development_is_its_changes(tmp_path):
    def work(*names):
        for name in names:
            commit(tmp_path, name, {name: ""})

    work("start")
    git(tmp_path, "switch", "-qc", "integration")
    work("alone")
    git(tmp_path, "switch", "-qc", "inner")
    work("inner1", "inner2")
    merge(tmp_path, "inner", "Merge pull request #1 from a/inner", into="integration")
    git(tmp_path, "switch", "-qc", "feature", "main")
    work("feature1")
    git(tmp_path, "switch", "-q", "main")
    work("meanwhile")
    merge(tmp_path, "main", "Merge branch 'main' into feature", into="feature")
    work("feature2")
    merge(tmp_path, "feature", "Merge pull request #2 from a/feature")
    merge(tmp_path, "integration", "Release")

    def listed(divide):
        found = changes(Repository(str(tmp_path), None).history(), divide)
        return [[each.subject[-9:] for each in (*c.merged, c.commit)] for c in found]

    assert listed(lambda _: False) == [
        ["inner1", "inner2", "m a/inner"],
        ["alone"],
        ["feature1", "o feature", "feature2", "a/feature"],
        ["meanwhile"],
        ["start"],
    ]
    whole = [subjects[-1] for subjects in listed(lambda _: True)]
    assert whole[:4] == ["inner2", "inner1", "alone", "feature2"]
