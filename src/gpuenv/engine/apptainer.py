"""Apptainer's image files: writing one from an engine's image, and opening one so that jobs can run in it."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from gpuenv._compat import keep_released_names
from gpuenv.engine.apptainer_job import COLOUR_CODE, NV, ApptainerJob, clean_environment, export_commands
from gpuenv.engine.client import Engine, ImageInfo
from gpuenv.engine.container import ContainerSpec, GpuAccess
from gpuenv.engine.errors import engine_call
from gpuenv.engine.min_versions import require_recent
from gpuenv.errors import HostError, InputError, RefusedError
from gpuenv.progress import SILENT, Progress
from gpuenv.system.files import atomic_write, sha256_of
from gpuenv.system.process import ToolResult, run_tool
from gpuenv.system.tempfiles import temporary_folder

_MAGIC, _MAGIC_OFFSET = b"SIF_MAGIC", 32
_ENV_SCRIPT = ".singularity.d/env/10-docker2singularity.sh"


@dataclass(frozen=True)
class OpenSif:
    """A private, unpacked copy of a SIF file. What is read, what runs and what was hashed are the same bytes."""

    root: Path
    sha256: str
    size: int
    name = "apptainer"

    @property
    def image(self) -> ImageInfo:
        """The file as an image. It is identified by its hash and has no layers, so no engine's image equals it."""
        digest = f"sha256:{self.sha256}"
        return ImageInfo(digest, self.size, (), {"Cmd": [self.name, digest]}, (), "amd64")

    @contextmanager
    def container(self, spec: ContainerSpec) -> Iterator[ApptainerJob]:
        """Yield a job that is not yet started. Its files are removed afterwards."""
        with temporary_folder(self.root.parent) as folder:
            yield ApptainerJob(_program(), self.root, folder, spec)

    def env(self) -> dict[str, str]:
        """Return the image's environment variables. Scripts set them, so this has to run it."""
        with self.container(ContainerSpec("", ("/bin/sh", "-c", "cat /proc/self/environ >/gpuenv-env/all"))) as job:
            job.put({}, ("/gpuenv-env",))
            ended = job.run(120)
            raw = b"".join(content.read(1 << 20) for _, content in job.files("/gpuenv-env"))
        if ended.status:
            raise InputError(f"The image cannot run /bin/sh and cat: {ended.output[-300:]}", "Use an image with both.")
        return dict(entry.partition("=")[::2] for entry in raw.decode(errors="replace").split("\0") if entry)


def gpu_access_methods(root: Path = Path("/")) -> list[GpuAccess]:
    """Return Apptainer's way to reach the GPUs, or nothing if this host has no driver."""
    return [NV] if (root / "dev/nvidiactl").exists() or (root / "dev/dxg").exists() else []


def require_sif(path: Path) -> None:
    """Raise InputError unless the file is an Apptainer image."""
    try:
        with path.open("rb") as file:
            start = file.read(_MAGIC_OFFSET + len(_MAGIC))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.", "Check the path.") from error
    if start[_MAGIC_OFFSET:] != _MAGIC:
        raise InputError(f"{path} is not an Apptainer image.", "`gpuenv export apptainer` writes one.")


@contextmanager
def open_sif(path: Path, progress: Progress = SILENT) -> Iterator[OpenSif]:
    """Unpack a SIF file into a temporary folder, for the length of the block."""
    require_sif(path)
    with _work_folder() as folder:
        with progress.step(f"Unpack {path}"):
            # The user's file may be replaced at any time.
            copy = shutil.copyfile(path, folder / "image.sif")
            opened = OpenSif(folder / "root", sha256_of(copy), copy.stat().st_size)
            _require_one_file_system(_run_apptainer(f"read {path}", "sif", "list", copy), path)
            _run_apptainer(f"unpack {path}", "build", "--sandbox", opened.root, copy)
            copy.unlink()
        yield opened


def write_sif(engine: Engine, image: ImageInfo, path: Path, env: Mapping[str, str], progress: Progress) -> None:
    """Convert an engine's image to a SIF file. `env` is added to the image's own variables."""
    with _work_folder() as folder:
        saved, root = folder / "image.tar", folder / "root"
        with (
            progress.step(f"Copy the image from {engine.name}"),
            engine_call("save the image"),
            saved.open("wb") as file,
        ):
            file.writelines(engine.api.get_image(image.id))
        with progress.step("Unpack it"):
            _run_apptainer("unpack the image", "build", "--disable-cache", "--sandbox", root, f"docker-archive:{saved}")
            saved.unlink()
        # Apptainer's own script lets the shell expand the values, and one stray backquote loses them all, even PATH.
        script = root / _ENV_SCRIPT
        if script.resolve() != script:
            raise RefusedError(
                f"In the image, /{_ENV_SCRIPT} is reached through a symbolic link.", "Remove that link from the image."
            )
        script.write_text(f"#!/bin/sh\n{export_commands({**env, **image.env})}", encoding="utf-8")
        with progress.step(f"Compress it into {path}"), atomic_write(path.absolute()) as temporary:
            _run_apptainer(f"write {path}", "build", temporary, root)


def _require_one_file_system(listing: ToolResult, path: Path) -> None:
    systems = re.findall(r"\|FS \((.*)\)", "\n".join(listing.lines))
    if len(systems) != 1 or not systems[0].endswith("System/amd64"):
        raise RefusedError(
            f"{path} is not one file system for amd64: it holds {', '.join(systems) or 'none'}.",
            "An overlay can change what runs, so use a file without one: `gpuenv export apptainer` writes those.",
        )


@contextmanager
def _work_folder() -> Iterator[Path]:
    """Check Apptainer's version, and yield a temporary folder. Clusters set APPTAINER_TMPDIR to a large disk."""
    require_recent("apptainer", run_tool([_program(), "--version"]).tail(1))
    parent = os.environ.get("APPTAINER_TMPDIR")
    with temporary_folder(Path(parent) if parent else None) as folder:
        yield folder.resolve()


def _program() -> str:
    if program := shutil.which("apptainer"):
        return program
    raise HostError(
        "There is no `apptainer` program on PATH.",
        "On a cluster, try `module load apptainer`. Elsewhere on Linux, install it: conda-forge has it.",
    )


def _run_apptainer(action: str, *arguments: str | Path) -> ToolResult:
    result = run_tool([_program(), *arguments], clean_environment())
    if result.status:
        raise HostError(
            f"Apptainer could not {action}:\n{COLOUR_CODE.sub('', result.tail(4))}",
            "Check that the file is complete, that Apptainer works for this user, and that APPTAINER_TMPDIR has space.",
        )
    return result


keep_released_names(__name__)
