import pytest

from gravec.kernels import pool


@pytest.fixture(autouse=True)
def serial_blas():
    """On a busy machine, BLAS threads make the small dense references a hundred times slower."""
    with pool.serial_blas():
        yield
