import os

# gRPC reads this as it loads, and its fork handlers crash child processes.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
os.environ.setdefault("GRPC_VERBOSITY", "NONE")

import pytest

NEEDS = ("toolchain", "browser", "ray")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only tests that need nothing installed")


def needs_nothing(test):
    return not any(map(test.get_closest_marker, NEEDS))


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        config.hook.pytest_deselected(items=[each for each in items if not needs_nothing(each)])
        items[:] = filter(needs_nothing, items)


@pytest.fixture(autouse=True)
def no_unmarked_toolchain(request, monkeypatch):
    """Keeps the marks true: the product refuses this value when it looks for a toolchain."""
    if needs_nothing(request.node):
        monkeypatch.setenv("EVALUATOR_TOOLCHAINS", "only for a test with pytest.mark.toolchain")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """No test touches the user's own runs."""
    folder = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("EVALUATOR_HOME", str(folder))
    return folder


@pytest.fixture
def address(home, monkeypatch):
    """A service in this process, so that litellm is loaded once for all the tests."""
    from evaluator.service.in_process import local_service
    from evaluator.service.server import ServerOptions

    monkeypatch.setenv("EVALUATOR_RETRY_SECONDS", "0.01")
    with local_service(ServerOptions(home)) as address:
        yield address


@pytest.fixture
def client(address):
    from evaluator_client import Client

    with Client(address) as client:
        yield client
