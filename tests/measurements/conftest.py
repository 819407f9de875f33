import pytest

from iccgen.measurements import read_measurements


@pytest.fixture(scope="session")
def read(tmp_path_factory):
    """Read texts or bytes as the files file0, file1 and so on."""
    folder = tmp_path_factory.mktemp("measurements")

    def read(*contents, **options):
        paths = [folder / f"file{number}" for number in range(len(contents))]
        for path, content in zip(paths, contents):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_measurements(*paths, **options)

    return read
