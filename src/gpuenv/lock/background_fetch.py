"""Downloads that run beside the work on the files that have arrived."""

import threading
from collections.abc import Iterable, Sequence
from typing import Self

from gpuenv.download.downloader import Downloader
from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.context import Context
from gpuenv.lock.fetch_files import fetch_in_order
from gpuenv.lock.model import Lock
from gpuenv.system.threads import lower_priority


class BackgroundFetch:
    """Downloads files, in their order, for the time of a `with` block. Threads may share it."""

    def __init__(self, lock: Lock, files: Sequence[LockedFile], context: Context) -> None:
        self.files = files
        self._downloader = Downloader(context.sources)
        self._thread = threading.Thread(target=self._fetch, args=(lock, context))
        self._changed = threading.Condition()
        self._pending = {file.sha256 for file in files}
        self._error: BaseException | None = None

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._downloader.cancel()
        self._thread.join()

    def wait_for(self, files: Iterable[LockedFile]) -> None:
        """Return once the cache has these of its files. Raise the error of any download that has failed."""
        wanted = {file.sha256 for file in files}
        with self._changed:
            self._changed.wait_for(lambda: self._error or self._pending.isdisjoint(wanted))
        if self._error:
            raise self._error

    def _fetch(self, lock: Lock, context: Context) -> None:
        lower_priority()
        try:
            fetch_in_order(lock, self.files, context, self._downloader, self._arrived)
        except BaseException as error:
            with self._changed:
                self._error = error
                self._changed.notify_all()

    def _arrived(self, file: LockedFile) -> None:
        with self._changed:
            self._pending.discard(file.sha256)
            self._changed.notify_all()
