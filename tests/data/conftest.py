import pytest


@pytest.fixture(scope="session")
def save(tmp_path_factory):
    """Write text or bytes to a scratch file, and give its path."""
    path = tmp_path_factory.mktemp("data") / "rows"

    def save(content):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return str(path)

    return save
