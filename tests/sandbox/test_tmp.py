"""Under Landlock, code that uses /tmp by that name gets one of its own."""

import os
import uuid
from pathlib import Path

import pytest

from evaluator.grading import Grader
from evaluator.sandbox import SandboxChoice
from evaluator.spec import GradeOptions
from tests.product import starter
from tests.sandbox.test_containment import inside, python, succeeding

KINDS = ["landlock-tmp", "landlock-ordinary-abi4-tmp"]
WRITERS = {
    "python/clamp": "{code}\nopen('{path}', 'w').write('x'); assert open('{path}').read() == 'x'",
    "go/clamp": (
        '{package}\nimport "os"\n{rest}\n'
        'func init() {{ if os.WriteFile("{path}", nil, 0o600) != nil {{ panic("no") }} }}\n'
    ),
}


@pytest.mark.toolchain
@pytest.mark.parametrize("name", WRITERS)
async def test_a_correct_solution_that_writes_there_passes(name):
    exercise, path = starter(name), f"/tmp/{uuid.uuid4().hex}"
    [(file, code)] = exercise.reference.items()
    before, _, rest = code.partition("package clamp\n")
    text = WRITERS[name].format(code=code, path=path, package=f"{before}package clamp", rest=rest)
    grader = Grader(sandbox=SandboxChoice.LANDLOCK)
    verdict = await grader.grade(exercise, {file: text}, GradeOptions())
    assert verdict.status == "passed", verdict.output
    assert not Path(path).exists()


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_a_folder_like_any_other(kind):
    script = """set -e; mkdir -p /tmp/a/b $TMPDIR/c/d; cp given.txt /tmp/a/b/f; mv /tmp/a/b/f /tmp/g
        printf '#!/bin/sh\\ncat /tmp/link' >/tmp/run; chmod +x /tmp/run; ln -s /tmp/g /tmp/link
        /tmp/run; cd /tmp/a; ls; rm -r /tmp/a; test ! -e /tmp/a; """
    script += python("""
        import socket, threading
        server = socket.create_server("/tmp/socket", family=socket.AF_UNIX)
        socket.socket(socket.AF_UNIX).connect("/tmp/socket")
        threading.Thread(target=lambda: print(open("/tmp/g").read())).start()
    """)
    assert inside(kind, script) == {"code": 0, "output": "givenb\ngiven\n", "left": ""}


@pytest.mark.parametrize("kind", KINDS)
def test_the_hosts_is_out_of_reach(kind):
    planted = Path("/tmp", uuid.uuid4().hex)
    planted.write_text("planted")
    try:
        planted.chmod(0o666)
        ways = [f"open('{planted}')", f"open('/usr/..{planted}')", f"os.unlink('/usr/..{planted}')"]
        ways += [f"os.symlink('/', 'top'); open('top{planted}', 'a')"]
        assert succeeding(kind, *ways) == []
        assert os.fspath(planted.name) not in inside(kind, "ls /tmp")["output"]
    finally:
        planted.unlink()


@pytest.mark.parametrize("kind", KINDS)
def test_the_limits_hold(kind):
    assert inside(kind, "cat /dev/zero >/tmp/big", disk_mb=8) == {"limit": "disk_limit"}
    assert inside(kind, "kill -STOP $$", seconds=0.3) == {"limit": "timeout"}
