import asyncio

import pytest

from evaluator.errors import InputError
from evaluator.runs import suite_cache
from tests.suites.trees import write_exercise


def test_a_suite_is_loaded_again_only_once_it_has_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(suite_cache, "_LOOK_SECONDS", 0.001)
    looks, look = [], suite_cache.version_of
    monkeypatch.setattr(suite_cache, "version_of", lambda s: looks.append(s) or look(s))

    async def scenario():
        cache, source = suite_cache.SuiteCache(), str(tmp_path)
        with pytest.raises(InputError):
            await cache.suite(source)
        write_exercise(tmp_path)
        first = await cache.suite(source)
        while len(looks) < 6:
            await asyncio.sleep(0.005)
        assert await cache.suite(source) is first
        (tmp_path / ".docs/instructions.md").write_text("Sum.\n")
        while (await cache.suite(source)).exercises[0].instructions != "Sum.\n":
            await asyncio.sleep(0.005)

    asyncio.run(asyncio.wait_for(scenario(), 60))
