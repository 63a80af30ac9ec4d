import pytest

from doorward.store.home import Home


@pytest.fixture
def place(home):
    return Home(home)


@pytest.fixture
def store(place):
    with place.store() as store:
        yield store
