"""Rebuilds Verified's Django tasks on Django's source releases, for want of its large repository.

    python benchmarks/swebench_django.py FOLDER Django-3.2.tar.gz...

A task is kept if its two patches can be taken back from the release of its version. This writes
the repository FOLDER/django, to name in an `insteadOf` rule, and FOLDER/tasks.jsonl, for
`swebench_verdicts.py --suite FOLDER/tasks.jsonl --only 'django*'`.
"""

import json
import re
import sys
import tarfile
from contextlib import suppress
from pathlib import Path

from evaluator.git_command import GitError, run_git
from evaluator.suites.swebench import verified_rows


def main(folder: Path, releases: list[Path]) -> None:
    (repository := folder / "django").mkdir(parents=True)
    who = ("-c", "user.name=evaluator", "-c", "user.email=evaluator@localhost")

    def git(*words: str, stdin: str = "") -> str:
        return run_git(repository, *who, *words, stdin=stdin.encode()).decode().strip()

    git("init")
    with (folder / "tasks.jsonl").open("w") as output:
        for release in releases:
            with tarfile.open(release) as archive:
                archive.extractall(folder, filter="data")
            git("read-tree", "--empty")
            git(f"--work-tree={folder / release.name.removesuffix('.tar.gz')}", "add", "-Af", ".")
            tree, version = git("write-tree"), re.findall(r"\d+\.\d+", release.name)[0]
            for row in verified_rows():
                if (row["repo"], row["version"]) == ("django/django", version):
                    git("read-tree", tree)
                    with suppress(GitError):
                        git("apply", "--cached", "-R", stdin=row["patch"] + row["test_patch"])
                        base = git("commit-tree", "-m", row["instance_id"], git("write-tree"))
                        git("branch", row["instance_id"], base)
                        print(json.dumps(row | {"base_commit": base}), file=output)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), [Path(each) for each in sys.argv[2:]])
