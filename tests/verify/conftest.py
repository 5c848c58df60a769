import pytest

from tlu.sim.verify import icarus


@pytest.fixture
def needs_icarus():
    if not icarus.is_installed():
        pytest.skip(icarus.HOW_TO_INSTALL)
