"""The stages in a row: from a request to a lock on disk, and from a lock to an image with a status."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from gpuenv.certify import Outcome, Plan, examine
from gpuenv.engine import Engine, NoEngineError, connect
from gpuenv.errors import HostError, RefusedError
from gpuenv.image import build_image, default_name
from gpuenv.lock import Additions, Lock, Sources, lock_additions, lock_stack, read_lock, write_lock
from gpuenv.lock.lockfile import back_up, require_replaceable
from gpuenv.lock.model import FORMAT
from gpuenv.lock.python.solve import IndexUnreachableError
from gpuenv.lock.staleness import addition_changes, installs_the_same, request_digest, why_stale
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver import Request, command_for, resolve
from gpuenv.stack import Stack


@contextmanager
def engine_if_any() -> Iterator[Engine | NoEngineError]:
    """Locking and rendering go on without an engine, so its absence is handed over rather than raised."""
    with ExitStack() as cleanup:
        engine: Engine | NoEngineError
        try:
            engine = cleanup.enter_context(connect())
        except NoEngineError as absence:
            engine = absence
        yield engine


def choose_stack(request: Request, earlier: Lock | None = None, base_image: str | None = None) -> Stack:
    """A project keeps its lock's stack until it asks for another, whatever newer matrices would choose."""
    if earlier and earlier.request == request_digest(request, base_image):
        return earlier.stack
    stack = resolve(request)
    return stack.model_copy(update={"base_image": base_image or stack.base_image})


def keep_lock(
    request: Request,
    path: Path,
    *,
    additions: Additions | None = None,
    base_image: str | None = None,
    upgrade: bool = False,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
) -> Lock:
    """Resolves and locks into `path`. A lock of the same stack there keeps its pins, unless `upgrade` is set."""
    earlier = read_lock(path) if path.exists() and not upgrade else None
    if upgrade:
        require_replaceable(path)
    stack = choose_stack(request, earlier, base_image)
    kept = earlier if earlier and installs_the_same(earlier.stack, stack) else None
    if kept:
        changes = addition_changes(kept.additions, additions)
        state = f"locks this stack, but {changes}" if changes else "already locks this stack"
        progress.note(f"{path} {state}. Its pins are kept; --upgrade moves them on.")
        lock = kept.model_copy(update={"stack": stack.model_copy(update={"recipe": kept.stack.recipe})})
    else:
        try:
            lock = lock_stack(stack, base_image=base_image, sources=sources, engine=engine, progress=progress)
        except IndexUnreachableError as error:
            raise _with_an_alternative(error, request, stack) from error
    if additions:
        lock = lock_additions(lock, additions, keep_pins=bool(kept), sources=sources, engine=engine, progress=progress)
    else:
        lock = lock.stack_alone()
    lock = lock.model_copy(update={"format": FORMAT, "request": request_digest(request, base_image)})
    if earlier and earlier.format < FORMAT and _only_wording_differs(earlier, lock):
        return earlier
    if path.exists() and not (kept and set(kept.files()) <= set(lock.files())):
        progress.note(f"{path} is replaced. The one before is now {back_up(path)}.")
    if lock != earlier:
        write_lock(lock, path)
    return lock


def _only_wording_differs(earlier: Lock, lock: Lock) -> bool:
    """If so, a lock of an earlier format stays as it is: rewriting it would change the digest that its image has."""
    stack = lock.stack.model_copy(update={"evidence": earlier.stack.evidence})
    same_stack = stack.without_wording() == earlier.stack.without_wording() and stack.gpus == earlier.stack.gpus
    as_earlier = {"format": earlier.format, "stack": earlier.stack, "request": earlier.request and lock.request}
    return same_stack and lock.model_copy(update=as_earlier) == earlier


def current_lock(
    request: Request, path: Path, *, additions: Additions | None = None, base_image: str | None = None
) -> Lock:
    """The lock in `path`, which must be of just this stack and these additions. Nothing is solved or written."""
    if not path.exists():
        raise RefusedError(f"There is no {path}.", "Run `gpuenv lock`, and keep the lock in version control.")
    lock = read_lock(path)
    if not (request.framework and request.gpus):
        resolve(request)  # It says which of the two is lacking.
    if changes := why_stale(lock, request, additions, base_image):
        raise RefusedError(f"{path} is out of date: {changes}.", "Run `gpuenv lock`, and commit the result.")
    return lock


def _with_an_alternative(error: HostError, request: Request, stack: Stack) -> HostError:
    if not stack.recipe.torch_backend:
        return error
    mirror = "set GPUENV_TORCH_INDEX to a mirror of PyTorch's own index"
    try:
        other = resolve(request.model_copy(update={"usual_index_only": True}))
    except RefusedError:
        return HostError(error.message, f"No build on your usual index fits, so check the network, or {mirror}.")
    best = f"The best stack on your usual index is {other.package} {other.version} with CUDA {other.cuda}"
    return HostError(error.message, f"{best}:\n  {command_for(other)}\nOr {mirror}.")


def build(
    lock: Lock,
    engine: Engine,
    *,
    name: str | None = None,
    plan: Plan | None = None,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    progress: Progress = SILENT,
) -> Outcome:
    """Builds and audits the image, then certifies it on a fitting GPU, or else rehearses it."""
    name = name or default_name(lock.stack, lock.additions)
    image = build_image(lock, engine, name, project_folder=project_folder, sources=sources, progress=progress)
    outcome = examine(engine, image.id, name=name, plan=plan, sources=sources, progress=progress)
    if not ((named := engine.find_image(name)) and named.id == image.id):
        progress.note(f"{name} was taken from this image meanwhile, so it goes by its ID.")
        name = image.id
    return outcome.model_copy(update={"image": name, "stack": lock.stack})
