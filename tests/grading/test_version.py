import shutil

import pytest

from evaluator.grading import grader_version, version


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    target = tmp_path_factory.mktemp("copy") / "evaluator"
    return shutil.copytree(version._PACKAGE, target, ignore=shutil.ignore_patterns("__pycache__"))


def version_of(package):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(version, "_PACKAGE", package)
        patch.setattr(version, "worker_version", version.worker_version.__wrapped__)
        return grader_version.__wrapped__()


def test_the_version_does_not_depend_on_where_it_is_installed(copy):
    assert version_of(copy) == grader_version()


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("exercise.py", True),
        ("verdict.py", True),
        ("edits/whole.py", True),
        ("suites/flat.py", True),
        ("grading/flags/__init__.py", True),
        ("a_new_folder/rules.toml", True),
        ("cli/app.py", False),
        ("analysis/report/page.js", False),
        ("prompts/task.j2", False),
        ("edits/__pycache__/whole.pyc", False),
    ],
)
def test_the_version_changes_with_what_decides_a_verdict(copy, path, counts):
    before, file = version_of(copy), copy / path
    old = file.read_bytes() if file.exists() else None
    file.parent.mkdir(exist_ok=True)
    file.write_text("changed")
    after = version_of(copy)
    file.unlink() if old is None else file.write_bytes(old)
    assert (after != before) == counts
