import pytest

import gravec


@pytest.fixture
def write(tmp_path):
    """Makes a file from bytes, or from text in which ' / ' ends a line."""

    def write(content, name="edges.txt"):
        text = isinstance(content, str)
        path = tmp_path / name
        path.write_bytes((content.replace(" / ", "\n") + "\n").encode() if text else content)
        return path

    return write


@pytest.fixture
def read(write):
    return lambda content, name="edges.txt", **options: gravec.read(write(content, name), **options)
