"""The tar writer gives the bytes that the standard library's would."""

import io
import tarfile

import pytest

from gpuenv.system.tar import TarMember, tar_chunks, write_members


@pytest.mark.parametrize("tar_format", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT], ids=["GNU", "PAX"])
@pytest.mark.parametrize("size", [0, 1, 512, 8704, 8705, (1 << 20) + 1])
@pytest.mark.parametrize("name", ["file", "é" * 200], ids=["short name", "long name"])
def test_the_bytes_are_those_of_tarfile(tmp_path, tar_format, size, name):
    content, expected, header = b"x" * size, io.BytesIO(), tarfile.TarInfo(name)
    header.size = size
    with tarfile.open(fileobj=expected, mode="w", format=tar_format, encoding="utf-8") as archive:
        archive.addfile(header, io.BytesIO(content))
    (tmp_path / "source").write_bytes(content)
    for source in (content, tmp_path / "source"):
        write_members([TarMember(name, source)], tmp_path / "archive", tar_format)
        assert (tmp_path / "archive").read_bytes() == expected.getvalue()


@pytest.mark.parametrize(("size", "blocks"), [(0, 3), (1, 4), (512, 4)])
def test_a_stream_has_no_empty_chunk_and_stops_at_the_end_marker(size, blocks):
    chunks = list(tar_chunks([TarMember("file", b"x" * size)]))
    assert all(chunks)  # An empty chunk would end an HTTP upload.
    assert sum(map(len, chunks)) == blocks * tarfile.BLOCKSIZE


def test_a_file_that_shrinks_after_its_header_is_an_error(tmp_path):
    (tmp_path / "source").write_bytes(b"long")
    chunks = tar_chunks([TarMember("file", tmp_path / "source")])
    next(chunks)
    (tmp_path / "source").write_bytes(b"l")
    with pytest.raises(OSError, match="became shorter"):
        list(chunks)
