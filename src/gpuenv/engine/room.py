"""Whether an engine's store can take an image."""

import shutil

from gpuenv.engine.client import Engine
from gpuenv.faults.disk import DiskFullError
from gpuenv.layout import LOCK_LABEL
from gpuenv.progress import Progress, format_size


def require_store_room(engine: Engine, packed_size: int, progress: Progress) -> None:
    """An image is no smaller than its packed files. A store on another host cannot be measured."""
    store = engine.local_store()
    if not store or packed_size <= (free := shutil.disk_usage(store).free):
        return
    lack = f"The image needs at least {format_size(packed_size)}, and {store} has {format_size(free)} free."
    if not engine.images_labelled(LOCK_LABEL):
        raise DiskFullError(lack, engine.how_to_free_space)
    progress.note(f"{lack} It fits only if it shares layers with an image that {engine.name} has.")
