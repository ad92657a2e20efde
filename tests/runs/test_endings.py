import asyncio

import pytest

from evaluator.runs.endings import Endings


class Table:
    def __init__(self, faults=0):
        self.writes, self.faults = [], faults

    async def end(self, run, ended):
        await asyncio.sleep(0)
        if self.faults:
            self.faults -= 1
            raise RuntimeError
        self.writes.append([trial for trial, _ in ended])


async def test_trials_that_end_together_are_stored_once_and_together():
    table = Table()
    endings = Endings(table, None)

    async def end(trial):
        await endings.store((trial, None))
        assert any(trial in write for write in table.writes)

    await asyncio.gather(*map(end, range(20)))
    assert [trial for write in table.writes for trial in write] == list(range(20))
    assert len(table.writes) <= 2


async def test_a_write_that_fails_is_reported_and_loses_no_trial():
    table = Table(faults=1)
    endings = Endings(table, None)
    with pytest.raises(RuntimeError):
        await endings.store(("first", None))
    await endings.store(("second", None))
    assert table.writes == [["first", "second"]]
