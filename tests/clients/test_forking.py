"""gRPC can hang in the child of a process that has used it, so a reward must know when it has."""

import subprocess
import sys

PROGRAM = """
import asyncio, os
from evaluator_client import AsyncClient
from evaluator_client.connection import inherited_grpc

async def use():
    async with AsyncClient("127.0.0.1:1"):
        pass

asyncio.run(use())
if not os.fork():
    print("child", inherited_grpc(), flush=True)
    os._exit(0)
os.wait()
print("parent", inherited_grpc())
"""


def test_a_child_knows_that_its_parent_used_the_asyncio_client():
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM], text=True, timeout=60)
    assert printed.splitlines() == ["child True", "parent False"]
