"""A connected engine. Builds go through its CLI, since the SDK has no BuildKit; all else goes through the SDK."""

import os
import re
import secrets
from collections.abc import Iterator, Mapping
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
from gpuenv.engine.errors import EngineRefusalError, engine_call
from gpuenv.engine.orphans import container_name
from gpuenv.engine.store import store_folder, uses_containerd
from gpuenv.errors import HostError, InputError
from gpuenv.image_identity import ImageContent
from gpuenv.progress import SILENT, Progress
from gpuenv.system.disk_space import DiskFullError
from gpuenv.system.process import run_tool
from gpuenv.system.tempfiles import temporary_folder

_SHARED_MEMORY_BYTES = 1 << 30
_STEP_ECHO = re.compile(r"RUN --mount|/bin/sh -c |^-+$|^#\d+ sha256:")
_IMAGE_ID = re.compile(r"sha256:[0-9a-f]{64}")
_IF_IT_IS_GONE = (
    "If it had one, build or pull it again. An image that has lost its last name goes at the next prune, "
    "and with Docker's containerd store as soon as `docker build` takes that name."
)


@dataclass(frozen=True)
class ImageInfo:
    id: str
    size: int
    diff_ids: tuple[str, ...]
    config: Mapping[str, Any]
    """The `config` object of the OCI image configuration: Env, Cmd, Labels and so on."""
    repo_digests: tuple[str, ...]
    architecture: str

    @property
    def content(self) -> ImageContent:
        return ImageContent.of(self.diff_ids, self.config)

    @property
    def labels(self) -> Mapping[str, str]:
        return self.config.get("Labels") or {}

    @property
    def env(self) -> Mapping[str, str]:
        return dict(entry.partition("=")[::2] for entry in self.config.get("Env") or ())


@dataclass(frozen=True)
class Engine:
    name: str
    """docker or podman."""
    version: str
    is_local: bool
    """Whether it is reached through a socket on this machine."""
    api: APIClient
    cli: EngineCli
    address: str = ""
    """Tells it from this user's other engines."""

    @property
    def how_to_free_space(self) -> str:
        return f"Free some space in its store: `{self.name} system df` shows what takes it."

    def find_image(self, name: str) -> ImageInfo | None:
        with engine_call(f"inspect {name}"):
            try:
                found = self.api.inspect_image(name)
            except NotFound:
                return None
        return ImageInfo(
            id=found["Id"],
            size=found["Size"],
            diff_ids=tuple(found["RootFS"].get("Layers") or ()),
            config=found.get("Config") or {},
            repo_digests=tuple(found.get("RepoDigests") or ()),
            architecture=found["Architecture"],
        )

    def image(self, name: str) -> ImageInfo:
        found = self.find_image(name)
        if not found:
            hint = _IF_IT_IS_GONE if _IMAGE_ID.fullmatch(name) else f"`{self.name} images` lists those it has."
            raise InputError(f"{self.name} has no image named {name}.", hint)
        return found

    def images_labelled(self, label: str) -> list[str]:
        """Their IDs."""
        with engine_call("list its images"):
            return [image["Id"] for image in self.api.images(filters={"label": label})]

    def local_store(self) -> Path | None:
        """The folder of its images, where that is on this host."""
        info = self.info()
        # A socket here may lead into a virtual machine, as Docker Desktop's does.
        if not (self.is_local and os.path.isdir(info["DockerRootDir"])):  # noqa: PTH112 (never raises)
            return None
        folder = store_folder(info)
        return folder if os.path.isdir(folder) else None  # noqa: PTH112

    def remove_image(self, name: str) -> None:
        with engine_call(f"remove {name}"), suppress(NotFound):
            self.api.remove_image(name)

    def build(self, context: Path, tag: str, progress: Progress = SILENT, *, afresh: bool = False) -> ImageInfo:
        """Builds the folder's Dockerfile with no network, and returns that image, even if `tag` has moved on since.

        `afresh`: no step is taken from the engine's cache.
        """
        if self.cli.drawback:
            progress.note(self.cli.drawback)
        options = ["--no-cache"] if afresh else []
        if self.name == "docker" and uses_containerd(self.info()):
            return self._build_then_name(context, tag, options, progress)
        with temporary_folder() as folder:
            id_file = folder / "id"
            self._run_build(context, tag, [*options, f"--iidfile={id_file}"], progress)
            return self._built(id_file.read_text().strip() if id_file.exists() else "")

    def _build_then_name(self, context: Path, tag: str, options: list[str], progress: Progress) -> ImageInfo:
        """With the containerd store, --iidfile may hold a digest that names no image.

        And there a build deletes the image whose last name it takes, whereas naming an image keeps the other.
        """
        own_name = f"localhost/gpuenv/building:{secrets.token_hex(6)}"
        try:
            self._run_build(context, own_name, options, progress)
            image = self._built(own_name)
            with engine_call(f"name an image {tag}"):
                self.api.tag(image.id, *parse_repository_tag(tag))
        finally:
            with suppress(HostError):  # An engine that has died must not hide the first error.
                self.remove_image(own_name)
        return self._built(image.id)

    def _built(self, name: str) -> ImageInfo:
        if not (image := name and self.find_image(name)):
            raise HostError(
                f"The build ended well, but {self.name} does not have its image.",
                "Use the engine's default builder, remove no images meanwhile, and run the same command again.",
            )
        return image

    def _run_build(self, context: Path, tag: str, options: list[str], progress: Progress) -> None:
        command = [*self.cli.build_command(context, tag), *options]
        on_this_host = self.name == "podman" and "--remote" not in command
        try:
            finished = run_tool(command, self.cli.env, progress, builds_in_containers=on_this_host)
        except DiskFullError as error:
            raise DiskFullError(error.message, self.how_to_free_space) from error
        if finished.status:
            self._require_alive("build the image")
            # Both engines repeat the failed step's whole text several times, which would bury its output.
            own_output = [line[:300] for line in finished.lines if not _STEP_ECHO.search(line)]
            raise HostError(
                f"{self.name} could not build the image:\n{replace(finished, lines=tuple(own_output)).tail()}",
                "Mend the cause above and run the same command again. --verbose shows the whole log.",
            )

    @contextmanager
    def container(self, spec: ContainerSpec) -> Iterator[Container]:
        """A container that is not yet started, and is removed whatever happens."""
        with container_name(self.api, self.address) as claim:
            try:
                created = self._create(claim.name, spec)
            except EngineRefusalError as error:
                claim.may_yet_appear = False
                if _IMAGE_ID.fullmatch(spec.image) and not self.find_image(spec.image):
                    raise EngineRefusalError(error.message, _IF_IT_IS_GONE) from error
                raise
            claim.may_yet_appear = False
            yield Container(self.api, created)
            # An engine that shuts down kills its containers first, and that is no fault of their image.
            self._require_alive("run a container")

    def info(self) -> Mapping[str, Any]:
        with engine_call("describe itself"):
            return dict(self.api.info())

    def _require_alive(self, doing: str) -> None:
        self.api.close()  # It takes no new connection while it shuts down, but still answers on old ones.
        with engine_call(doing):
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
