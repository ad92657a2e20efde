import asyncio
import threading
from contextvars import ContextVar

import pytest

from evaluator import threads
from evaluator.threads import in_thread


async def test_no_work_waits_for_a_thread():
    all_there = threading.Barrier(50, timeout=30)
    places = await asyncio.gather(*(in_thread(all_there.wait) for _ in range(50)))
    assert sorted(places) == list(range(50))


async def test_a_thread_is_used_again_with_each_callers_context():
    said = ContextVar("said")
    seen = []
    for word in ("one", "two"):
        said.set(word)
        seen.append(await in_thread(lambda: (said.get(), threading.current_thread())))
    assert [word for word, _ in seen] == ["one", "two"] and seen[0][1] is seen[1][1]


async def test_an_idle_thread_ends(monkeypatch):
    monkeypatch.setattr(threads, "_IDLE_SECONDS", 0.001)
    thread = await in_thread(threading.current_thread)
    await asyncio.to_thread(thread.join, 30)
    assert not thread.is_alive()
    assert await in_thread(lambda: 1) == 1


async def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        await in_thread(lambda: 1 / 0)
