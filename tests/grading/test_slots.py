"""Who may start a test run, on a clock that the test turns."""

import asyncio
from types import SimpleNamespace

import pytest

from evaluator.grading import slots


class Machine:
    def __init__(self):
        self.slots, self.now, self.running, self.tasks = slots.Slots(2), 0, [], {}

    async def start(self, *names, **how):
        """A name's first letter is its queue."""

        async def run(name):
            async with self.slots.take(name[0], **how):
                self.running.append(name)
                try:
                    await asyncio.Future()
                finally:
                    self.running.remove(name)

        self.tasks |= {name: asyncio.create_task(run(name)) for name in names}
        await self.after(0)

    async def end(self, *names):
        for name in names:
            self.tasks.pop(name).cancel()
        await self.after(0)

    async def after(self, seconds):
        self.now += seconds
        self.slots._serve()
        for _ in range(5):
            await asyncio.sleep(0)


@pytest.fixture
async def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(slots, "time", SimpleNamespace(monotonic=lambda: machine.now))
    yield machine
    await machine.end(*machine.tasks)


async def test_a_newcomer_starts_at_once_among_the_loops_of_eight_callers(machine):
    await machine.start(*(f"{queue}{n}" for queue in "abcdefgh" for n in range(9)), overdue_after=5)
    for _ in range(60):
        await machine.after(1)
    assert len(machine.running) <= 6 + 8
    await machine.start("new")
    assert "new" in machine.running


async def test_one_more_starts_beside_brief_runs_unless_they_prove_long(machine):
    await machine.start("a1", "a2", "a3", "a4", "a5", brief=True)
    assert machine.running == ["a1", "a2", "a3"]
    await machine.after(0.2)
    await machine.end("a1")
    assert machine.running == ["a2", "a3"]


async def test_runs_that_are_long_by_nature_keep_to_the_slots(machine):
    await machine.start("a1", "a2", "a3", overdue_after=60)
    await machine.after(59)
    assert machine.running == ["a1", "a2"]
    await machine.after(2)
    assert machine.running == ["a1", "a2", "a3"]


async def test_a_run_alone_waits_for_all_but_the_overdue_and_keeps_the_others_out(machine):
    await machine.start("a1", overdue_after=5)
    await machine.after(6)
    await machine.start("a2", overdue_after=5)
    await machine.start("a!", alone=True)
    await machine.start("a3")
    assert machine.running == ["a1", "a2"]
    await machine.end("a2")
    await machine.after(100)
    assert machine.running == ["a1", "a!"]
    await machine.end("a!")
    assert machine.running == ["a1", "a3"]
