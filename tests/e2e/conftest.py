import pytest

from service.store.house import HouseStore
from tests.forks.process import stop_server


@pytest.fixture(scope="session", autouse=True)
def fork_server_ends_with_the_session():
    yield
    stop_server()


@pytest.fixture(autouse=True)
def no_wait_for_other_processes(monkeypatch):
    """No command in pytest's process changes a house that another process has cached."""
    monkeypatch.setattr(HouseStore, "wait_until_known", lambda _: None)
