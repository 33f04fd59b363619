"""Keeping apt's package lists in the cache, so that one download serves many solves."""

import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from gpuenv.download.blob_store import cache_mutex
from gpuenv.model import digest_of
from gpuenv.system.disk_space import reporting_full_disk
from gpuenv.system.files import sha256_of
from gpuenv.system.paths import CacheFolder

MAX_AGE_SECONDS = 600


@dataclass(frozen=True)
class AptLists:
    """A folder of apt's lists."""

    folder: Path
    is_fresh: bool
    """Whether they are recent enough to use without `apt-get update`."""

    def mark_as_updated(self) -> None:
        (self.folder / "checksum").write_text(_checksum(self.folder))


@contextmanager
def cached_lists(apt_files: Mapping[str, bytes], max_age_seconds: float) -> Iterator[AptLists]:
    """Yield the lists for these sources and keys. No other thread or process uses them meanwhile."""
    key = digest_of({path: sha256(content).hexdigest() for path, content in apt_files.items()}).removeprefix("sha256:")
    folder = CacheFolder.APT.path / key
    with cache_mutex(f"apt-{key}"):
        age = _age_if_intact(folder)
        with reporting_full_disk(folder.parent):
            if age is None:  # apt trusts the lists that it finds, even if some are damaged or pruned.
                shutil.rmtree(folder, ignore_errors=True)
            (folder / "lists").mkdir(parents=True, exist_ok=True)
        yield AptLists(folder, age is not None and 0 <= age < max_age_seconds)


def _age_if_intact(folder: Path) -> float | None:
    with suppress(OSError):
        if (folder / "checksum").read_bytes() == _checksum(folder).encode():
            return time.time() - (folder / "checksum").stat().st_mtime
    return None


def _checksum(folder: Path) -> str:
    return digest_of({path.name: sha256_of(path) for path in sorted(folder.glob("lists/*_*"))})
