"""A connected engine. Builds go through its CLI, since the SDK has no BuildKit; all else goes through the SDK."""

import os
import re
import secrets
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from docker import APIClient
from docker.errors import NotFound
from docker.types import LogConfig
from docker.utils import parse_repository_tag

from gpuenv.engine.cli import EngineCli
from gpuenv.engine.container import Container, ContainerSpec, gpu_choice_variables
from gpuenv.engine.container_options import NO_GPU, ContainerOptions
from gpuenv.engine.errors import EngineRefusalError, engine_call, failed_step_output
from gpuenv.engine.orphans import container_name
from gpuenv.engine.store import store_folder, uses_containerd
from gpuenv.errors import HostError, InputError
from gpuenv.image_identity import ImageContent
from gpuenv.progress import SILENT, Progress
from gpuenv.system.disk_space import DiskFullError
from gpuenv.system.process import run_tool
from gpuenv.system.tempfiles import temporary_folder

_SHARED_MEMORY_BYTES = 1 << 30
_IMAGE_ID = re.compile(r"sha256:[0-9a-f]{64}")
_IMAGE_GONE_HINT = (
    "If it had one, build or pull it again. An image that has lost its last name goes at the next prune, "
    "and with Docker's containerd store as soon as `docker build` takes that name."
)


@dataclass(frozen=True)
class ImageInfo:
    """An image in an engine, as `docker image inspect` describes it."""

    id: str
    """Its ID in this engine."""
    size: int
    """In bytes, as the engine reports it."""
    diff_ids: tuple[str, ...]
    """The digests of its uncompressed layers."""
    config: Mapping[str, Any]
    """The `config` object of the OCI image configuration: Env, Cmd, Labels and so on."""
    repo_digests: tuple[str, ...]
    """Where registries hold it, each as REPOSITORY@DIGEST."""
    architecture: str
    """Such as amd64."""

    @property
    def content(self) -> ImageContent:
        """What identifies it in any registry or engine: its uncompressed layers and how it runs."""
        return ImageContent.of(self.diff_ids, self.config)

    @property
    def labels(self) -> Mapping[str, str]:
        """Its labels, by name."""
        return self.config.get("Labels") or {}

    @property
    def env(self) -> Mapping[str, str]:
        """Its environment variables, by name."""
        return dict(entry.partition("=")[::2] for entry in self.config.get("Env") or ())


@dataclass(frozen=True)
class Engine:
    """A connection to Docker or Podman. `connect` makes one."""

    name: str
    """docker or podman."""
    version: str
    """The engine's release."""
    is_local: bool
    """Whether it is reached through a socket on this machine."""
    api: APIClient
    """The Docker SDK's client, which also serves Podman."""
    cli: EngineCli
    """The engine's command line, which builds Dockerfiles."""
    address: str = ""
    """What tells it from this user's other engines, such as its URL."""

    @property
    def how_to_free_space(self) -> str:
        """The hint for an error about its full disk."""
        return f"Free some space in its store: `{self.name} system df` shows what takes it."

    def find_image(self, name: str) -> ImageInfo | None:
        """Return the image of this name or ID, or None if the engine has none."""
        with engine_call(f"inspect {name}"):
            try:
                details = self.api.inspect_image(name)
            except NotFound:
                return None
        return ImageInfo(
            id=details["Id"],
            size=details["Size"],
            diff_ids=tuple(details["RootFS"].get("Layers") or ()),
            config=details.get("Config") or {},
            repo_digests=tuple(details.get("RepoDigests") or ()),
            architecture=details["Architecture"],
        )

    def image(self, name: str) -> ImageInfo:
        """Return the image of this name or ID. Raises InputError if the engine has none."""
        image = self.find_image(name)
        if not image:
            hint = _IMAGE_GONE_HINT if _IMAGE_ID.fullmatch(name) else f"`{self.name} images` lists those it has."
            raise InputError(f"{self.name} has no image named {name}.", hint)
        return image

    def images_labelled(self, label: str) -> list[str]:
        """Return the IDs of the images that have a label, given as NAME or NAME=VALUE."""
        with engine_call("list its images"):
            return [image["Id"] for image in self.api.images(filters={"label": label})]

    def names_starting(self, prefix: str) -> list[str]:
        """Return the image names that begin with `prefix`, which includes the colon before the tag."""
        with engine_call("list its images"):
            images = self.api.images(filters={"reference": f"{prefix}*"})
        return [name for image in images for name in image.get("RepoTags") or () if name.startswith(prefix)]

    def overlay_folders(self, image_id: str) -> list[Path]:
        """Return an image's layer folders on the engine's host, top first. Empty unless it stores layers that way."""
        with engine_call(f"inspect {image_id}"):
            storage = self.api.inspect_image(image_id).get("GraphDriver") or {}
        folders = storage.get("Data") or {}
        if storage.get("Name") not in ("overlay", "overlay2") or not folders.get("UpperDir"):
            return []
        return [Path(folder) for folder in (folders["UpperDir"], *folders.get("LowerDir", "").split(":")) if folder]

    def save_image(self, image_id: str) -> Iterator[bytes]:
        """Yield the archive that `docker save` would write, in chunks."""
        with engine_call(f"save {image_id}"):
            yield from self.api.get_image(image_id)

    def load_image(self, archive: Iterable[bytes], what: str) -> list[dict[str, Any]]:
        """Load an archive as `docker load` would, and return the engine's events, which may report a failure."""
        with engine_call(f"load {what}"):
            return list(self.api.load_image(archive) or ())

    def local_store(self) -> Path | None:
        """Return the folder that holds its images, or None if that is not on this host."""
        info = self.info()
        # A socket here may lead into a virtual machine, as Docker Desktop's does.
        if not (self.is_local and os.path.isdir(info["DockerRootDir"])):  # noqa: PTH112 (never raises)
            return None
        folder = store_folder(info)
        return folder if os.path.isdir(folder) else None  # noqa: PTH112

    def remove_image(self, name: str) -> None:
        """Remove an image's name, and the image with its last name. A missing image is no error."""
        with engine_call(f"remove {name}"), suppress(NotFound):
            self.api.remove_image(name)

    def build(
        self, context: Path, tag: str, progress: Progress = SILENT, *, afresh: bool = False, target: str | None = None
    ) -> ImageInfo:
        """Build the folder's Dockerfile with no network, and return that image, even if `tag` has moved on since.

        With `afresh`, no step is taken from the engine's cache. `target` is the stage to end with.
        """
        if self.cli.drawback:
            progress.note(self.cli.drawback)
        options = [*(["--no-cache"] if afresh else ()), *([f"--target={target}"] if target else ())]
        if self.name == "docker" and uses_containerd(self.info()):
            return self._build_then_name(context, tag, options, progress)
        with temporary_folder() as folder:
            id_file = folder / "id"
            self._run_build(context, tag, [*options, f"--iidfile={id_file}"], progress)
            return self._built_image(id_file.read_text().strip() if id_file.exists() else "")

    def _build_then_name(self, context: Path, tag: str, options: list[str], progress: Progress) -> ImageInfo:
        """Build under a temporary name and then tag the image, as Docker's containerd store needs.

        There, --iidfile may hold a digest that names no image. And a build deletes the image whose last name it takes,
        whereas tagging keeps that image.
        """
        temporary_name = f"localhost/gpuenv/building:{secrets.token_hex(6)}"
        try:
            self._run_build(context, temporary_name, options, progress)
            image = self._built_image(temporary_name)
            with engine_call(f"name an image {tag}"):
                self.api.tag(image.id, *parse_repository_tag(tag))
        finally:
            with suppress(HostError):  # An engine that has died must not hide the first error.
                self.remove_image(temporary_name)
        return self._built_image(image.id)

    def _built_image(self, name: str) -> ImageInfo:
        if not (image := name and self.find_image(name)):
            raise HostError(
                f"The build succeeded, but {self.name} does not have its image.",
                "Use the engine's default builder, remove no images meanwhile, and run the same command again.",
            )
        return image

    def _run_build(self, context: Path, tag: str, options: list[str], progress: Progress) -> None:
        command = [*self.cli.build_command(context, tag), *options]
        on_this_host = self.name == "podman" and "--remote" not in command
        try:
            result = run_tool(command, self.cli.env, progress, kept_lines=5000, builds_in_containers=on_this_host)
        except DiskFullError as error:
            raise DiskFullError(error.message, self.how_to_free_space) from error
        if result.status:
            self._require_alive("build the image")
            output = replace(result, lines=failed_step_output(result.lines)).tail()
            raise HostError(
                f"{self.name} could not build the image:\n{output}",
                "Fix the cause above and run the same command again. Verbose output has the whole log.",
                settings=("verbose",),
            )

    @contextmanager
    def container(self, spec: ContainerSpec) -> Iterator[Container]:
        """Yield a container that is not yet started. It is removed afterwards, whatever happens."""
        with container_name(self.api, self.address) as reservation:
            try:
                created = self._create(reservation.name, spec)
            except EngineRefusalError as error:
                reservation.may_yet_appear = False
                if _IMAGE_ID.fullmatch(spec.image) and not self.find_image(spec.image):
                    raise EngineRefusalError(error.message, _IMAGE_GONE_HINT) from error
                raise
            reservation.may_yet_appear = False
            yield Container(self.api, created)
            # An engine that shuts down kills its containers first, and that is no fault of their image.
            self._require_alive("run a container")

    def info(self) -> Mapping[str, Any]:
        """Return the engine's description of itself, as `docker info` shows it."""
        with engine_call("describe itself"):
            return dict(self.api.info())

    def _require_alive(self, action: str) -> None:
        self.api.close()  # It takes no new connection while it shuts down, but still answers on old ones.
        with engine_call(action):
            self.api.ping()

    def _create(self, name: str, spec: ContainerSpec) -> str:
        gpu = spec.gpu or NO_GPU
        env = dict(spec.env)
        if spec.gpu and self.is_local:
            env = gpu_choice_variables() | env
        if library_dirs := gpu.library_dirs + spec.library_dirs:
            image_env = self.image(spec.image).env
            env = gpu.variables(image_env) | env
            env["LD_LIBRARY_PATH"] = ":".join(filter(None, [image_env.get("LD_LIBRARY_PATH"), *library_dirs]))
        options = ContainerOptions(
            self.cli, gpu, "host" if spec.host_network else "none", disable_selinux=bool(spec.gpu)
        )
        host_config = self.api.create_host_config(
            shm_size=_SHARED_MEMORY_BYTES, log_config=LogConfig(type="none"), **options.host_config()
        )
        with engine_call("create a container"):
            created = self.api.create_container(
                spec.image,
                name=name,
                entrypoint=[spec.command[0]],
                command=list(spec.command[1:]),
                environment={**env, **options.env},
                host_config=host_config,
                # A first process ignores SIGTERM, and Podman would wait ten seconds for it at each forced removal.
                stop_signal="SIGKILL",
                use_config_proxy=spec.host_network,
            )
        return str(created["Id"])
