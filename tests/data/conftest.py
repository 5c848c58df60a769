import os
from pathlib import Path

import pytest


@pytest.fixture
def shared_data():
    """The folder of public data files, which the project does not hold."""
    folder = os.environ.get("TLU_TEST_DATA")
    if not folder:
        pytest.skip("set TLU_TEST_DATA to the folder of public data files")
    return Path(folder)


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text or bytes to a scratch file, and give its path."""
    path = tmp_path_factory.mktemp("data") / "rows"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save
