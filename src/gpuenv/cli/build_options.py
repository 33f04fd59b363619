"""What `build`, `lock` and `render` begin with: read the project and the options, then read or make the lock."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gpuenv.cli.format_stack import describe_stack, make_request
from gpuenv.cli.output import tell
from gpuenv.errors import GpuenvError, HostError, InputError, RefusedError
from gpuenv.progress import Progress

if TYPE_CHECKING:
    from gpuenv.engine import Engine
    from gpuenv.lock import Lock, Sources
    from gpuenv.project import Inputs, Project, Settings

ProjectPath = Annotated[
    Path | None, Option("--project", metavar="PATH", help="A gpuenv.yaml, or its folder. Default: this folder's.")
]
Pip = Annotated[list[str] | None, Option("--pip", metavar="REQUIREMENT", help="A Python package to add. Repeatable.")]
Requirements = Annotated[
    list[Path] | None,
    Option("--requirements", "-r", metavar="FILE", help="A requirements.txt or pyproject.toml. Repeatable."),
]
Apt = Annotated[list[str] | None, Option("--apt", metavar="PACKAGE", help="A Debian package to add. Repeatable.")]
Devel = Annotated[bool, Option("--devel", help="Keep compilers in the image, as torch.compile needs, and nvcc.")]
BaseImage = Annotated[str | None, Option("--base-image", metavar="IMAGE", help="Another base, with glibc.")]
FromLock = Annotated[Path | None, Option("--lock", metavar="FILE", help="Use this lock as it is, and resolve nothing.")]
Locked = Annotated[bool, Option("--locked", help="Fail if the lock is missing or out of date, and never change it.")]
Upgrade = Annotated[bool, Option("--upgrade", help="Lock afresh, and keep no pin of the lock file.")]
Offline = Annotated[bool, Option("--offline", help="Use only the cache, --find-links and the engine's own images.")]
FindLinks = Annotated[
    list[Path] | None, Option("--find-links", metavar="DIR", help="A folder of package files. Repeatable.")
]


def settings_of(given: Mapping[str, Any]) -> "Settings":
    """Those of a command's parameters that gpuenv.yaml has a key for."""
    from gpuenv.project import Settings

    values = {name: value for name, value in given.items() if name in Settings.model_fields and value}
    lists = {
        "gpus": tuple(given.get("gpu") or ()),
        "pip": tuple(given.get("pip") or ()),
        "requirements": tuple(map(str, given.get("requirements") or ())),
        "apt": tuple(filter(None, " ".join(given.get("apt") or ()).replace(",", " ").lower().split(" "))),
    }
    return Settings().model_copy(update=values | lists)


def project_of(
    options: "Settings", path: Path | None, lock_file: Path | None = None, locked: bool = False
) -> "Project":
    """The project file with the options on top. With --lock, the project that this lock belongs to, if any.

    `locked` asks whether the lock is the project's, so the project then applies to any.
    """
    from gpuenv.project import Project, find_project
    from gpuenv.project.locks import is_lock_of

    if lock_file and (path or options.model_dump(exclude_defaults=True)):
        raise InputError("--lock fixes all that is in the image, so no option may choose it too.", "Leave one out.")
    if lock_file:
        beside = find_project(lock_file.parent) if lock_file.is_file() else None
        if beside and not locked and not is_lock_of(beside, lock_file):
            tell(f"{lock_file} is not a lock of {beside.path}, so that file's `scripts` and `image` are not used.")
            return Project()
        return beside or Project()
    project = find_project(path)
    if path and not project:
        raise InputError(f"{path} has no gpuenv.yaml.", "Run `gpuenv init` there.")
    return (project or Project()).overridden(options)


@dataclass(frozen=True)
class Job:
    lock: "Lock"
    path: Path
    project_folder: Path
    sources: "Sources"
    progress: Progress
    engine: "Engine | None"
    no_engine: HostError | None

    def render(self, folder: Path) -> None:
        from gpuenv.image import render
        from gpuenv.lock.staleness import note_changed_inputs

        note_changed_inputs(self.lock, self.sources, self.progress, self.engine)
        context: dict[str, Any] = {"sources": self.sources, "engine": self.engine, "progress": self.progress}
        render(self.lock, folder, project_folder=self.project_folder, **context)


@contextmanager
def locked_job(
    project: "Project",
    *,
    given: Path | None = None,
    output: Path | None = None,
    locked: bool = False,
    upgrade: bool = False,
    offline: bool = False,
    find_links: Sequence[Path] | None = None,
    verbose: bool = False,
) -> Iterator[Job]:
    """Shows the stack, looks for an engine, and reads or makes the lock."""
    from gpuenv import pipeline
    from gpuenv.cli.progress import TerminalProgress
    from gpuenv.lock import Sources, read_lock
    from gpuenv.project import read_inputs

    if upgrade and (given or locked):
        raise InputError(
            f"--upgrade changes the lock, and {'--lock' if given else '--locked'} keeps it.", "Leave one out."
        )
    path, base_image, progress = (
        given or output or project.lock_path,
        project.settings.base_image,
        TerminalProgress(verbose),
    )
    inputs = read_inputs(project, Sources(offline, tuple(find_links or ())), progress, upgrade=upgrade)
    if given:
        lock: Lock | None = _given_lock(given, project, inputs, locked, progress)
    else:
        asked = inputs.request
        request = make_request(
            asked.framework, asked.gpus, asked.driver, asked.cuda, asked.cudnn, asked.python, asked.allow_ptx
        )
        lock = (
            pipeline.current_lock(request, path, additions=inputs.additions, base_image=base_image) if locked else None
        )
    earlier = read_lock(path) if not (lock or upgrade) and path.exists() else None
    tell(describe_stack(lock.stack if lock else pipeline.choose_stack(request, earlier, base_image)) + "\n")
    with pipeline.engine_if_any() as found:
        engine, no_engine = (None, found) if isinstance(found, HostError) else (found, None)
        lock = lock or pipeline.keep_lock(
            request,
            path,
            additions=inputs.additions,
            base_image=base_image,
            upgrade=upgrade,
            sources=inputs.sources,
            engine=engine,
            progress=progress,
        )
        yield Job(lock, path, given.parent if given else project.folder, inputs.sources, progress, engine, no_engine)


def _given_lock(path: Path, project: "Project", inputs: "Inputs", must_be_current: bool, progress: Progress) -> "Lock":
    from gpuenv.lock import read_lock
    from gpuenv.lock.staleness import why_stale

    lock = read_lock(path)
    try:
        changes = project.path and why_stale(lock, inputs.request, inputs.additions, project.settings.base_image)
    except GpuenvError as error:
        if must_be_current:
            raise
        progress.note(f"{path} is used as it is, and cannot be compared with {project.path}: {error.message}")
        return lock
    if changes and must_be_current:
        raise RefusedError(f"{path} is out of date: {changes}.", "Run `gpuenv lock`, and commit the result.")
    if changes:
        progress.note(f"{path} is used as it is, though {project.path} differs from it: {changes}.")
    return lock
