"""Fetches one commit of a git repository into the cache, as plain files."""

import re
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock

from evaluator import folders
from evaluator.digest import digest
from evaluator.errors import InputError, SetupError
from evaluator.git_command import GitError, run_git
from evaluator.suites.sources import URL_HOST

_PROTOCOLS = ("https", "http", "ssh", "git", "file")
_COMMIT = re.compile(r"[0-9a-f]{40}")
_REVISION = re.compile(r"\w[\w./+~^-]*")
_LOGIN = re.compile(r"(?<=://)[^/\s]*@")
_PASSWORD = re.compile(r"(?:[\w+.-]+://)?[^/:\[]*(:(?!\d*/)(?:[^/]*|.*?)(?=@))", re.DOTALL)
_BYTES_AS_COMMITTED = "* -text -eol -filter -ident -working-tree-encoding\n"


@dataclass(frozen=True)
class Remote:
    url: str = field(repr=False)
    revision: str

    @classmethod
    def parse(cls, source: str) -> "Remote":
        """Split `URL@REV`. An `@` before the URL's path belongs to a login."""
        host = URL_HOST.match(source)
        url, revision = source, "HEAD"
        if "://" in source and "/" in _password(source):
            raise InputError(
                f"The password for {without_password(source)} holds a slash. Write it as %2F.",
                "suite",
            )
        local = source.startswith("file://") and Path(source.removeprefix("file://")).is_dir()
        if host and "@" in source[host.end() :] and not local:
            url, _, revision = source.rpartition("@")
        scheme, has_scheme, _ = url.partition("://")
        if has_scheme and scheme not in _PROTOCOLS:
            raise InputError(
                f"A suite's URL cannot start with {scheme}://. Use {', '.join(_PROTOCOLS)}.",
                "suite",
            )
        if not _REVISION.fullmatch(revision):
            raise InputError(
                f"{revision!r} is not a revision. Put a branch, tag or commit after the @.", "suite"
            )
        return cls(url.rstrip("/"), revision)

    @property
    def public_url(self) -> str:
        """Without a password or token, which must reach neither the store nor a message."""
        url = without_password(self.url) if "://" in self.url else self.url
        return _LOGIN.sub("", url).partition("?")[0] if url.startswith("http") else url

    @property
    def name(self) -> str:
        last = re.split("[/:]", self.public_url.removesuffix(".git").rstrip("/"))[-1]
        return last.strip(".") or "suite"


def without_password(address: str) -> str:
    return address.replace(f"{_password(address)}@", "@", 1)


def _password(address: str) -> str:
    """With its colon. Empty if there is none."""
    found = _PASSWORD.match(address)
    return found[1] if found else ""


def clone(remote: Remote) -> tuple[Path, str]:
    """The folder of files and their commit. A full commit that is cached needs no network."""
    home = folders.cache() / "suites" / digest(remote.public_url)[:16]
    commit = remote.revision
    if not (_COMMIT.fullmatch(commit) and (home / commit).is_dir()):
        try:
            commit = _download(remote, home)
        except OSError as error:
            raise SetupError(
                f"Cannot write to {home}: {error.strerror}. Set EVALUATOR_CACHE to another folder."
            ) from error
    return home / commit / remote.name, commit


def _download(remote: Remote, home: Path) -> str:
    if not shutil.which("git"):
        raise SetupError("A suite from a URL needs git. Install it, or give a folder.")
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        if _COMMIT.fullmatch(remote.revision) and (home / remote.revision).is_dir():
            return remote.revision
        for abandoned in home.glob("partial-*"):
            shutil.rmtree(abandoned, ignore_errors=True)
        with tempfile.TemporaryDirectory(prefix="partial-", dir=home) as scratch:
            repository, files = Path(scratch, "git"), Path(scratch, "commit", remote.name)
            (repository / "info").mkdir(parents=True)
            (repository / "info/attributes").write_text(_BYTES_AS_COMMITTED)
            git_for(remote, repository, "init", "--bare", "--template=")
            commit = _fetch(remote, repository)
            if not (home / commit).is_dir():
                files.mkdir(parents=True)
                git_for(remote, repository, f"--work-tree={files}", "read-tree", "-um", commit)
                # One rename publishes it, so a kill never leaves half a suite.
                files.parent.rename(home / commit)
            return commit


def _fetch(remote: Remote, repository: Path) -> str:
    fetch = ("fetch", "--quiet", "--no-tags", "--no-recurse-submodules")
    try:
        git_for(remote, repository, *fetch, "--depth=1", "--", remote.url, remote.revision)
        wanted = "FETCH_HEAD"
    except InputError:
        if remote.revision == "HEAD":
            raise
        # Servers don't look up short commits, and some serve no shallow history.
        refs = ("+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*")
        git_for(remote, repository, *fetch, "--", remote.url, *refs)
        wanted = remote.revision
    try:
        return git_for(remote, repository, "rev-parse", "--verify", f"{wanted}^{{commit}}")
    except InputError as error:
        raise InputError(
            f"{remote.public_url} has no branch, tag or commit {remote.revision}.", "suite"
        ) from error


def git_for(remote: Remote, repository: Path, *arguments: str) -> str:
    env = {"GIT_DIR": str(repository), "GIT_ALLOW_PROTOCOL": ":".join(_PROTOCOLS)}
    try:
        return run_git(repository, *arguments, env=env).decode(errors="replace").strip()
    except GitError as error:
        # Over ssh, git takes a password for a part of the user's or the host's name.
        said = _LOGIN.sub("", str(error)).replace(_password(remote.url), "")
        said = said.replace("".join(remote.url.partition("?")[1:]), "")
        raise InputError(
            f"Cannot fetch {remote.public_url}: {said}. "
            "Check the URL and your access, or give the folder of a clone.",
            "suite",
        ) from None
