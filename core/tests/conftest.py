import pytest

from bea.testing import harness


@pytest.fixture
async def her():
    async with harness() as running:
        yield running
