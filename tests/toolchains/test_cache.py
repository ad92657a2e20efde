import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

from evaluator.errors import BrokenExerciseError, SetupError
from evaluator.toolchains import BuildEnvironment, Toolchain, ToolchainResolver, cache, run_on_host
from tests.product import eventually

pytestmark = pytest.mark.toolchain

MAKER = """
import pathlib, sys, time
from evaluator.toolchains import cache
def make(folder):
    with open(f"{folder}.log", "a") as log: log.write("made\\n")
    (folder / "half").touch()
    time.sleep(float(sys.argv[2]))
print(cache.make_once(pathlib.Path(sys.argv[1]), make))
"""


def maker(folder, seconds):
    command = [sys.executable, "-c", MAKER, folder, str(seconds)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def test_two_processes_make_a_folder_once(tmp_path):
    makers = [maker(tmp_path / "tool", 0.5) for _ in "ab"]
    assert len({each.communicate()[0] for each in makers}) == 1
    assert (tmp_path / "tool.log").read_text() == "made\n"


def test_what_a_killed_process_left_is_made_anew(tmp_path):
    folder = tmp_path / "tool"
    with maker(folder, 600) as killed:
        eventually((folder / "half").exists)
        killed.kill()
    assert cache.build_id(folder) is None
    cache.make_once(folder, lambda fresh: (fresh / "all").touch())
    assert {path.name for path in folder.iterdir()} == {"all", ".whole"}


@pytest.mark.parametrize(
    ("program", "minimum", "pinned", "version"),
    [("sh", (1,), False, "1.0"), ("sh", (2,), True, "4.4.1"), ("no-such-tool", (), True, "4.4.1")],
)
def test_a_pinned_toolchain_stands_in_for_a_missing_or_old_one(program, minimum, pinned, version):
    probe = "case $(command -v make) in */shelf/*) make --version;; *) echo 1.0;; esac"
    found = ToolchainResolver().toolchain(Toolchain("make", program, ("make=4.4",), probe, minimum))
    assert (found.pinned, found.version) == (pinned, version)


def test_a_toolchain_whose_folder_is_the_home_is_not_shown_to_a_sandbox(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/tool").touch(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"), prepend=":")
    monkeypatch.setattr(Path, "home", lambda: tmp_path)
    with pytest.raises(SetupError, match="does not work"):
        ToolchainResolver().toolchain(Toolchain("tool", "tool", (), "echo 1.0"))


def test_packages_come_from_conda_forge_alone():
    with pytest.raises(SetupError, match="write conda-forge packages as"):
        ToolchainResolver().packages(("elsewhere::tool",))


@pytest.mark.parametrize("package", ["make=99", "make>>>4"])
def test_a_package_that_does_not_exist_is_not_blamed_on_the_network(package):
    with pytest.raises(SetupError, match=r"from conda-forge: (?!error).* Check the names and"):
        ToolchainResolver().packages((package,))


def fetch(tmp_path, *command):
    def download(folder):
        run_on_host("a package", *command, cwd=folder, env={})

    BuildEnvironment(ToolchainResolver()).fetch("test", str(tmp_path), "a package", download)


def test_a_failed_download_spoils_an_exercise_but_a_missing_tool_stops_the_run(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("EVALUATOR_CACHE", str(tmp_path))
    with pytest.raises(BrokenExerciseError, match="No space left"):
        fetch(tmp_path, "sh", "-c", "echo No space left on device; exit 1")
    with pytest.raises(SetupError, match="evaluator doctor"):
        fetch(tmp_path, "no-such-package-manager")


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
def test_a_download_that_fails_on_a_full_disk_is_blamed_on_the_disk(tmp_path, monkeypatch, code):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setenv("EVALUATOR_CACHE", str(tmp_path))
    monkeypatch.setattr(os, "posix_fallocate", refuse)
    with pytest.raises(SetupError) as raised:
        fetch(tmp_path, "false")
    assert raised.value.__cause__.errno == code
