import json
from types import SimpleNamespace

import pytest

from gpuenv.engine.archives import IncompleteArchiveError, save_image
from gpuenv.system.tar import TarMember, tar_chunks


def saving(files):
    manifest = json.dumps([{"Config": "blobs/config", "Layers": ["blobs/layer"]}]).encode()
    members = [TarMember(name, content) for name, content in (files | {"manifest.json": manifest}).items()]
    return SimpleNamespace(name="docker", save_image=lambda _: tar_chunks(members))


def test_an_archive_that_lacks_a_file_of_its_manifest_is_an_error():
    whole = {"blobs/config": b"{}", "blobs/layer": b"files"}
    assert save_image(saving(whole), "id", b"".join) == (b"{}", [b"files"])
    for kept in whole:
        with pytest.raises(IncompleteArchiveError):
            save_image(saving({kept: whole[kept]}), "id", b"".join)
