"""Small git repositories, made commit by commit."""

import os
import subprocess

from evaluator.mining import MiningRequest, mine


def git(folder, *words, date="2025-06-01"):
    env = {"PATH": os.environ["PATH"], "GIT_CONFIG_NOSYSTEM": "1"}
    for who in ("GIT_AUTHOR", "GIT_COMMITTER"):
        env |= {f"{who}_NAME": "a", f"{who}_EMAIL": "a@localhost", f"{who}_DATE": f"{date}T12:00Z"}
    return subprocess.check_output(["git", *words], cwd=folder, env=env, text=True).strip()


def commit(folder, message, files, date="2025-06-01"):
    """None deletes a file. Gives the commit's id."""
    folder.mkdir(exist_ok=True)
    git(folder, "init", "-q", "-b", "main")
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            (folder / path).unlink()
        else:
            (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", message, date=date)
    return git(folder, "rev-parse", "HEAD")


async def findings_of(repository, output, **options):
    request = MiningRequest(str(repository), output, **options)
    return [each async for each in mine(request)]
