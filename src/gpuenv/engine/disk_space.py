"""Checking that an engine's store has space for an image."""

from gpuenv.engine.client import Engine
from gpuenv.image_layout import LOCK_LABEL
from gpuenv.progress import Progress
from gpuenv.system.disk_space import DiskFullError, describe_space_shortage


def require_store_space(engine: Engine, packed_size: int, progress: Progress) -> None:
    """Raise DiskFullError if the store has less space than the image's compressed files, its least possible size.

    If the image may share layers with one that is there, this is only a note. A remote store cannot be measured.
    """
    store = engine.local_store()
    if not (shortage := store and describe_space_shortage(store, packed_size, "The image needs at least")):
        return
    if not engine.images_labelled(LOCK_LABEL):
        raise DiskFullError(shortage, engine.how_to_free_space)
    progress.note(f"{shortage} It fits only if it shares layers with an image that {engine.name} has.")
