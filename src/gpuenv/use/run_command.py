"""Running the user's own command in an image, as if it ran in the current folder of this host."""

import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from gpuenv.audit import Inventory, inspect_image
from gpuenv.certify.store import known_failure
from gpuenv.engine import Engine, Mount
from gpuenv.engine.container import gpu_choice_variables
from gpuenv.engine.interactive import SessionSpec, has_bridge, session
from gpuenv.errors import HostError
from gpuenv.lock import Sources
from gpuenv.lock.driver_stubs import driver_stubs
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.text import shortened
from gpuenv.use.account import HOME, Account
from gpuenv.use.default_image import image_in, project_folder
from gpuenv.use.editable import PROJECT_VARIABLE, prepare_project
from gpuenv.use.gpu_check import find_gpu_access

WORKSPACE = "/workspace"
JIT_CACHE = {"CUDA_CACHE_MAXSIZE": str(4 << 30)}
"""The driver's maximum. A smaller cache cannot hold a framework, which is then compiled at each start."""
NO_USER_SITE = {"PYTHONNOUSERSITE": "1"}
"""HOME outlasts the container, and a package installed there would change what every image imports."""
_STUBS = "/gpuenv-stubs"
_NOT_STARTED = (125, 126, 127)
"""The exit statuses of a program that is not found or not executable. Podman with no init gives 125."""


def run(
    engine: Engine,
    image: str | None = None,
    command: Sequence[str] = (),
    *,
    env: Mapping[str, str] | None = None,
    ports: Mapping[int, int] | None = None,
    mounts: Sequence[Mount] = (),
    cpu: bool = False,
    check: bool = True,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> int:
    """Run a command in an image, by default that of the current folder's project, and return its exit status.

    It uses this process's stdin, stdout and stderr. `ports` maps this host's ports to the container's. Raises
    RefusedError if the image fits none of the GPUs.
    """
    project = Path() if image else project_folder()
    image = image or image_in(project, engine, progress, matrix)
    shared = project.absolute()
    if project != Path():
        progress.note(f"This folder is inside the project {shared}, so all of that is shared.")
    if not engine.is_local:
        raise HostError(
            f"The {engine.name} engine is on another machine, which does not share this folder.",
            "Copy the project there and use `gpuenv run` on that machine, or unset DOCKER_HOST and the context.",
        )
    info, account, ports = engine.image(image), Account.own(), ports or {}
    if failure := known_failure(info.content):
        progress.note(f"{image} failed when it was last tested, so do not trust its results. {shortened(failure, 300)}")
    inventory = inspect_image(engine, info.id, progress, matrix=matrix)
    host_network = _needs_host_network(engine, info.id, ports, progress)
    gpu = None if cpu else find_gpu_access(engine, info.id, inventory, progress, check, matrix=matrix)
    stubs = {} if gpu else _stubs(inventory, progress, matrix=matrix)
    host = engine.info()

    variables = {name: value for name, value in JIT_CACHE.items() if name not in info.env}
    variables |= {"HOME": HOME, "USER": account.name, "LOGNAME": account.name}
    variables |= NO_USER_SITE
    variables |= {PROJECT_VARIABLE: WORKSPACE} if prepare_project(inventory.lock, shared, progress, matrix) else {}
    variables |= gpu.variables(info.env) if gpu else {}
    variables |= gpu_choice_variables()
    variables |= env or {}
    if library_dirs := gpu.library_dirs if gpu else (_STUBS,) if stubs else ():
        inherited = {**info.env, **variables}.get("LD_LIBRARY_PATH")
        variables["LD_LIBRARY_PATH"] = ":".join(filter(None, [inherited, *library_dirs]))
    default_mounts = (Mount(str(shared), WORKSPACE, True), Mount(str(account.lasting_home()), HOME, True))
    # Data loaders pass batches through /dev/shm. Half of the memory is what Linux itself allows there.
    options = (f"--shm-size={host['MemTotal'] // 2}", *account.options(engine.name, host))
    start = str(PurePosixPath(WORKSPACE, Path.cwd().relative_to(shared)))
    spec = SessionSpec(
        info.id, tuple(command), start, variables, (*default_mounts, *mounts), gpu, ports, host_network, options
    )
    with session(engine, spec) as started:
        files = {f"{_STUBS}/{name}": content for name, content in stubs.items()}
        started.container.put(files | account.tables(started.container))
        status = started.attach()
    if status in _NOT_STARTED and command and command[0].endswith(".py"):
        progress.note(f"If {command[0]} did not start, put its interpreter first: python {shlex.join(command)}")
    return status


def _needs_host_network(engine: Engine, image: str, ports: Mapping[int, int], progress: Progress) -> bool:
    if has_bridge(engine, image):
        return False
    if moved := [f"{outer}:{inner}" for outer, inner in ports.items() if outer != inner]:
        raise HostError(
            f"{engine.name} has no bridge network here, so it cannot map the port {moved[0]}.",
            "The container shares this host's network instead. Have the program listen on the port that you want.",
        )
    exposed = " Its ports are this host's, so have it listen on 127.0.0.1 only." if ports else ""
    progress.note(f"{engine.name} has no bridge network here, so the container shares this host's.{exposed}")
    return True


def _stubs(inventory: Inventory, progress: Progress, matrix: Matrix | None) -> dict[str, bytes]:
    try:
        return driver_stubs(inventory.lock, Sources(), progress, matrix=matrix)
    except HostError as error:
        progress.note(f"There are no stubs of the driver, so a framework that links to it will not start. {error}")
        return {}
