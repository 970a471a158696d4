"""Fixtures. A test that needs `backend`, even through another, runs once on each back end."""

import contextlib

import pytest

import capturing
import harness
from faulty import FaultyDaemon


def pytest_generate_tests(metafunc):
    if "backend" in metafunc.fixturenames:
        metafunc.parametrize("backend", harness.backends(), scope="session")


@pytest.fixture(autouse=True)
def exact_oracle():
    with harness.keeping_tiny_floats():
        yield


@pytest.fixture(scope="session")
def shared_daemons():
    with contextlib.ExitStack() as stack:
        yield stack, {}


@pytest.fixture
def daemon(backend, shared_daemons):
    """A daemon with the default configuration, which other tests use before and after this one."""
    stack, running = shared_daemons
    if backend not in running or not running[backend].path.exists():
        running[backend] = stack.enter_context(harness.Daemon(backend))
    shared = running[backend]
    yield shared
    shared.close_clients()
    if shared.process.poll() is not None:
        running.pop(backend).stop()
        return
    with shared.connect() as operator:  # alarms, tuning and references would reach the next test
        status = operator.command("status", stream="*[!0-9]*")
        for name in status["streams"]:
            operator.ask({"op": "forget", "stream": name})
        for name in status["references"]:
            operator.command("forget", name=name)


@pytest.fixture
def client(daemon):
    return daemon.connect()


@pytest.fixture
def closing():
    """Closes what it is given when the test ends, and returns it."""
    with contextlib.ExitStack() as stack:
        yield stack.enter_context


@pytest.fixture
def start_daemon(backend, closing):
    """Starts a daemon for this test alone; it takes the flags and options of harness.Daemon."""
    return lambda *flags, **options: closing(harness.Daemon(backend, *flags, **options))


@pytest.fixture
def start_faulty(backend, closing, tmp_path):
    return lambda *flags, **options: closing(FaultyDaemon(backend, tmp_path / "gate", *flags, **options))


@pytest.fixture
def network(closing, tmp_path):
    capturing.need_capture()
    return closing(capturing.Network(tmp_path))


@pytest.fixture
def own_daemon(network, closing):
    """For framestat-capture, whose tests don't depend on the back end."""
    return closing(harness.Daemon("cpu", "--threads", "2"))
