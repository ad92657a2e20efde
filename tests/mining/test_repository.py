from evaluator.mining.repository import Repository
from tests.mining.repositories import commit


def test_a_folder_below_the_top_is_a_project_of_its_own(tmp_path):
    commit(tmp_path, "Start", {"app/a.py": "1", "other/b.py": "2"})
    ours = commit(tmp_path, "Ours", {"app/a.py": "3", "other/b.py": "4"})
    commit(tmp_path, "Theirs", {"other/b.py": "5"})
    repository = Repository(str(tmp_path / "app"), None)
    newest, _ = repository.history()
    assert (newest.id, repository.changed_paths(newest)) == (ours, ["a.py"])
    assert repository.files(ours) == {"a.py": b"3"}


def test_a_link_becomes_a_copy_unless_it_leads_out_or_in_a_circle(tmp_path):
    links = {"file": "data/a", "folder": "data", "chain": "file", "out": "../x", "loop": "loop"}
    for name, target in links.items():
        (tmp_path / name).symlink_to(target)
    tip = commit(tmp_path, "Start", {"data/a": "1"})
    files = Repository(str(tmp_path), None).files(tip)
    assert files == dict.fromkeys(["data/a", "file", "folder/a", "chain"], b"1")
