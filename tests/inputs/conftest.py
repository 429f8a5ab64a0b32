import pytest


@pytest.fixture
def file(tmp_path):
    """Write a file byte for byte, line ends included."""

    def write(content, name="data.txt"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
