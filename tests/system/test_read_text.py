import subprocess
import sys

import pytest

from gpuenv.errors import InputError
from gpuenv.system.files import read_text

# Left to guess, charset-normalizer misreads most of these.
SHORT_TEXTS = [
    "",
    "a",
    "3.9",
    "torch~=2.1.0\n# TODO!!\n",
    "# \u00a9\nsix\n",
    "# \U0001f680\njax\n",
    "# coding: latin-1\n\u00e9",
]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("text", SHORT_TEXTS)
def test_a_short_file_is_read_exactly(tmp_path, text, encoding):
    (tmp_path / "file").write_text(text, encoding, newline="\r\n")
    assert read_text(tmp_path / "file") == text


def test_big_endian_utf_16_is_read(tmp_path):
    (tmp_path / "file").write_text("\ufeffjax", "utf-16-be")
    assert read_text(tmp_path / "file") == "jax"


@pytest.mark.parametrize(
    ("content", "line"),
    [(b"six\n# caf\xe9\n", 2), (b"six\n\n# caf\xc3", 3)],
    ids=["Latin-1", "half a character"],
)
def test_another_encoding_is_refused_with_its_line(tmp_path, content, line):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(InputError, match=f"line {line}: this is not UTF-8"):
        read_text(tmp_path / "file")


@pytest.mark.parametrize("command", ["resolve", "check"])
def test_reading_the_packaged_matrices_needs_no_detector(command):
    arguments = [command, "--framework", "pytorch", "--gpu", "t4"]
    result = subprocess.run([sys.executable, "-X", "importtime", "-m", "gpuenv", *arguments], capture_output=True)
    assert b"gpuenv.matrix.loader" in result.stderr
    assert b"charset_normalizer" not in result.stderr
