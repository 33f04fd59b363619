"""Making a Debian base from its locked packages, with mmdebstrap and no network."""

import os
import shutil
import subprocess
from pathlib import Path

from gpuenv.download.blob_store import cache_mutex, cached_path
from gpuenv.errors import HostError
from gpuenv.image_layout import EPOCH
from gpuenv.lock.deb.mmdebstrap import default_sources, mmdebstrap
from gpuenv.lock.model import BootstrappedBase
from gpuenv.model import digest_of
from gpuenv.progress import SILENT, Progress
from gpuenv.system.files import matches_checksum, write_with_checksum
from gpuenv.system.paths import CacheFolder
from gpuenv.system.process import run_tool
from gpuenv.system.tempfiles import temporary_folder

_OPTIONS = (
    "--variant=apt",
    "--architectures=amd64",
    "--format=tar",
    '--setup-hook=for d in bin sbin lib lib64; do mkdir -p "$1/usr/$d" && ln -sfn "usr/$d" "$1/$d"; done',
    "--dpkgopt=path-exclude=/usr/share/doc/*",
    "--dpkgopt=path-include=/usr/share/doc/*/copyright",
    "--dpkgopt=path-exclude=/usr/share/man/*/*",
    "--dpkgopt=path-exclude=/usr/share/info/*",
    "--dpkgopt=path-exclude=/usr/share/locale/*",
    # mmdebstrap copies these two in from the host.
    '--customize-hook=rm -f "$1/etc/resolv.conf" "$1/etc/hostname"',
)


def bootstrapped_tar(base: BootstrappedBase, progress: Progress = SILENT) -> Path:
    """Return a tar file of the base's file system, which is made once for each list of packages."""
    key = digest_of([_OPTIONS, *(package.sha256 for package in base.packages)]).removeprefix("sha256:")
    archive = CacheFolder.BASES.path / f"{key}.tar"
    with cache_mutex(key):
        if not matches_checksum(archive):
            with progress.step(f"Bootstrap Debian {base.suite}"), write_with_checksum(archive) as scratch:
                _bootstrap(base, scratch, progress)
    return archive


def _bootstrap(base: BootstrappedBase, archive: Path, progress: Progress) -> None:
    with temporary_folder() as repository:
        (repository / "sources.list").write_text(default_sources(base.suite))
        _write_repository(base, repository)
        # Its chroot goes here, to be cleaned up if it is killed. Without root, it writes as another user.
        (temporary := repository / "tmp").mkdir()
        temporary.chmod(0o1777)
        command = [
            mmdebstrap(),
            *_OPTIONS,
            f"--include={','.join(package.name for package in base.packages)}",
            f"--customize-hook=upload {repository}/sources.list /etc/apt/sources.list",
            base.suite,
            str(archive),
            f"deb [trusted=yes] copy://{repository} ./",
        ]
        finished = run_tool(
            command, {**os.environ, "SOURCE_DATE_EPOCH": str(EPOCH), "TMPDIR": str(temporary)}, progress
        )
    if finished.status:
        raise HostError(
            f"mmdebstrap could not make the base:\n{finished.tail()}",
            "It needs root, or user namespaces (the uidmap package). Or name a base image that you can reach.",
            settings=("base_image",),
        )


def _write_repository(base: BootstrappedBase, folder: Path) -> None:
    entries = []
    for package in base.packages:
        path = shutil.copyfile(cached_path(package.sha256), folder / package.file_name)
        control = subprocess.run(["dpkg-deb", "--field", path], capture_output=True, text=True, check=True).stdout
        entries.append(f"{control}Filename: ./{path.name}\nSize: {path.stat().st_size}\nSHA256: {package.sha256}\n")
    (folder / "Packages").write_text("\n".join(entries))
    (folder / "Release").write_text(f"Codename: {base.suite}\nArchitectures: amd64\n")
    # Without root, mmdebstrap reads these as another user.
    for path in (folder, *folder.iterdir()):
        path.chmod(0o755)
