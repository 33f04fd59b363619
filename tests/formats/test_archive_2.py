from pathlib import Path

from gpuenv.cache import load_archive
from gpuenv.download.blob_store import cached_path
from gpuenv.image.cuda_stages import cuda_stages
from gpuenv.image.wheel_cache import cached_wheels
from gpuenv.matrix import builtin


def test_its_compiled_wheel_is_there_for_the_next_build():
    lock = load_archive(Path(__file__).with_name("archive-2.tar")).lock
    (wheel,) = cached_wheels(cuda_stages(lock, builtin()), {}).values()
    assert (wheel.file, cached_path(wheel.sha256).read_bytes()) == ("ops-1-py3-none-any.whl", b"compiled")
