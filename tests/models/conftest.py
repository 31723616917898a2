import pytest
from threadpoolctl import threadpool_limits


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """On problems this small, the references' threads only wait for each other."""
    with threadpool_limits(1):
        yield
