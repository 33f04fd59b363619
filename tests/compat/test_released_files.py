from importlib import import_module

import pytest


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_sniff_encoding_needs_no_byte_order_mark(encoding):
    saved = "torch\n".encode(encoding)
    assert saved.decode(import_module("gpuenv.files").sniff_encoding(saved)) == "torch\n"
