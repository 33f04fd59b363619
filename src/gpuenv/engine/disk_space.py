"""Whether an engine's store can take an image."""

from gpuenv.engine.client import Engine
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.progress import Progress
from gpuenv.system.disk_space import DiskFullError, describe_space_shortage


def require_store_space(engine: Engine, packed_size: int, progress: Progress) -> None:
    """An image is no smaller than its packed files. A store on another host cannot be measured."""
    store = engine.local_store()
    if not (lack := store and describe_space_shortage(store, packed_size, "The image needs at least")):
        return
    if not engine.images_labelled(LOCK_LABEL):
        raise DiskFullError(lack, engine.how_to_free_space)
    progress.note(f"{lack} It fits only if it shares layers with an image that {engine.name} has.")
