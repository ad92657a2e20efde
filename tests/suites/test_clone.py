import os
import shutil
import subprocess
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from evaluator.errors import InputError
from evaluator.suites import load_suite
from evaluator.suites.public import PUBLIC_SUITES
from tests.suites.trees import PYTHON, write, write_exercise

LOAD = (
    "import sys; from evaluator.suites import load_suite; "
    "print(load_suite(sys.argv[1]).source[-40:])"
)


def git(repo, *arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", "-C", repo, *identity, *arguments], text=True).strip()


def commit(repo, instructions):
    write(repo, {"add/.docs/instructions.md": instructions})
    git(repo, "add", ".")
    git(repo, "commit", "-qm", instructions)
    return git(repo, "rev-parse", "HEAD")


def configure(tmp_path, key, value):
    git(tmp_path, "config", "--global", key, value)


def script(path, body):
    write(path.parent, {path.name: f"#!/bin/sh\n{body}\n"})
    path.chmod(0o755)
    return str(path)


@pytest.fixture(autouse=True)
def own_cache_and_settings(tmp_path, monkeypatch):
    monkeypatch.setenv("EVALUATOR_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture
def repo(tmp_path):
    repo = write_exercise(tmp_path / "me@work/tasks.git/add").parent
    git(repo, "init", "-qb", "main")
    commit(repo, "First")
    return repo


def test_a_revision_is_a_branch_a_tag_or_a_commit(repo):
    first = git(repo, "rev-parse", "HEAD")
    git(repo, "tag", "-am", "Tag", "v1")
    git(repo, "branch", "old/one")
    commit(repo, "Second")
    for revision in (first, first[:8], "v1", "old/one"):
        suite = load_suite(f"file://{repo}@{revision}")
        assert (suite.name, suite.source[-40:]) == ("tasks", first)
        assert suite.exercises[0].instructions == "First\n"


def test_a_url_follows_its_branch_while_a_source_stays_put_even_offline(repo):
    first = load_suite(f"file://{repo}")
    second = commit(repo, "Second")
    assert load_suite(f"file://{repo}").source[-40:] == second
    shutil.rmtree(repo)
    assert load_suite(first.source) == first


@pytest.mark.parametrize(
    "url", ["https://example.org/a/b", "git@example.org:a/b", "ssh://git@example.org/a/b"]
)
def test_each_form_of_url_takes_a_revision(repo, tmp_path, url):
    configure(tmp_path, f"url.file://{repo}.insteadOf", url)
    pinned = f"{url}@{git(repo, 'rev-parse', 'HEAD')}"
    assert load_suite(url).source == load_suite(f"{url}@main").source == pinned


@pytest.mark.parametrize("name", PUBLIC_SUITES)
def test_a_public_suite_is_a_pinned_commit(repo, monkeypatch, name):
    pinned = git(repo, "rev-parse", "HEAD")
    first = load_suite(str(repo))
    local = replace(PUBLIC_SUITES[name], url=f"file://{repo}", commit=pinned)
    monkeypatch.setitem(PUBLIC_SUITES, name, local)
    commit(repo, "Second")
    suite = load_suite(name)
    assert (suite.name, suite.exercises) == (name, first.exercises)
    assert load_suite(suite.source) == suite


def test_hooks_and_line_ending_settings_have_no_effect(repo, tmp_path, monkeypatch):
    write(repo, {".gitattributes": "* text eol=crlf\n"})
    commit(repo, "Second")
    for hook in ("post-checkout", "post-index-change", "reference-transaction"):
        script(tmp_path / "hooks" / hook, f"touch {tmp_path}/ran")
    configure(tmp_path, "core.hooksPath", str(tmp_path / "hooks"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "ran"))
    assert load_suite(f"file://{repo}").exercises[0].stub == {"add.py": PYTHON["add.py"]}
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("file://{}@nope", "has no branch, tag or commit nope"),
        ("file://{}@" + "a" * 40, "has no branch, tag or commit aaaa"),
        ("file://{}@--depth=2", "is not a revision"),
        ("file://{}@", "is not a revision"),
        ("file://{}/gone@main", "Cannot fetch .*does not appear to be a git repository"),
        ("htps://{}", "cannot start with htps://"),
    ],
)
def test_a_wrong_url_gets_one_line(repo, source, message):
    with pytest.raises(InputError, match=rf"^.*{message}.*\Z"):
        load_suite(source.format(repo))


class WantsLogin(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.end_headers()


@pytest.mark.parametrize("login", ["", "me:secret@"])
def test_a_private_repository_neither_prompts_nor_shows_the_password(tmp_path, monkeypatch, login):
    monkeypatch.setenv("GIT_ASKPASS", script(tmp_path / "ask", f"touch {tmp_path}/asked"))
    with HTTPServer(("127.0.0.1", 0), WantsLogin) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        with pytest.raises(InputError, match="Cannot fetch") as caught:
            load_suite(f"http://{login}127.0.0.1:{server.server_port}/tasks")
        server.shutdown()
    assert "secret" not in str(caught.value)
    assert not (tmp_path / "asked").exists()


def test_two_processes_clone_at_once(repo):
    command = [sys.executable, "-c", LOAD, f"file://{repo}"]
    processes = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    printed = [process.communicate()[0].strip() for process in processes]
    assert printed == [git(repo, "rev-parse", "HEAD")] * 2


def test_a_kill_halfway_leaves_nothing_in_the_way(repo, tmp_path):
    body = f'case "$*" in *read-tree*) kill -9 $PPID; exit;; esac; exec {shutil.which("git")} "$@"'
    script(tmp_path / "bin/git", body)
    source = f"file://{repo}@{git(repo, 'rev-parse', 'HEAD')}"
    env = os.environ | {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}"}
    assert subprocess.run([sys.executable, "-c", LOAD, source], env=env).returncode == -9
    assert load_suite(source).exercises[0].id == "python/add"
    assert not list(tmp_path.glob("cache/suites/*/partial-*"))
