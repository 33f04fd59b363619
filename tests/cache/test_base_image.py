"""Docker's containerd store reports a load as done whatever the layers hold."""

import json
import secrets

import pytest

from gpuenv.cache.base_image import SavedBase, restore_base
from gpuenv.download.blob_store import store_blob
from gpuenv.errors import HostError, InputError
from gpuenv.image_identity import ImageContent
from gpuenv.lock import LocalBase
from gpuenv.model import digest_of_bytes
from support.images import tar_of, unique_tag


def saved_base(named_layer, stored_layer):
    """Its configuration names one layer, and it holds the other."""
    diff_ids = [digest_of_bytes(named_layer)]
    config = {"architecture": "amd64", "os": "linux", "config": {}, "rootfs": {"type": "layers", "diff_ids": diff_ids}}
    saved = SavedBase(config=store_blob([json.dumps(config).encode()]), layers=(store_blob([stored_layer]),))
    return saved, LocalBase(image=unique_tag(), digest=ImageContent.of(diff_ids, {}).digest)


def test_a_layer_that_is_not_the_bases_own_is_refused(each_engine):
    saved, base = saved_base(tar_of({"file": secrets.token_hex()}), tar_of({"file": "other"}))
    with pytest.raises(InputError, match="not the lock's"):
        restore_base(saved, base, each_engine)
    assert not each_engine.find_image(base.image)


def test_a_base_that_the_engine_cannot_unpack_is_not_kept(each_engine):
    layer = secrets.token_hex(1024).encode()
    saved, base = saved_base(layer, layer)
    with pytest.raises(HostError, match="could not load the base image"):
        restore_base(saved, base, each_engine)
    assert not each_engine.find_image(base.image)
    assert not each_engine.find_image(f"localhost/gpuenv-base:{base.digest[7:23]}")
