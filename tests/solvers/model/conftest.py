import pytest


@pytest.fixture(autouse=True)
def short_backoff(monkeypatch):
    monkeypatch.setenv("EVALUATOR_RETRY_SECONDS", "0.001")
