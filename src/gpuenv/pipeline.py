"""The stages in order: from a request to a lock on disk, and from a lock to a tested and published image."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gpuenv.certify import Outcome, Plan, examine
from gpuenv.engine import Engine, NoEngineError, connect
from gpuenv.engine.discovery import engine_or_none
from gpuenv.errors import HostError, RefusedError
from gpuenv.image import build_image, default_name
from gpuenv.lock import Additions, Lock, Sources, lock_additions, lock_stack, read_lock, write_lock
from gpuenv.lock.choose_stack import StackChoice, choose_for_packages, needs_another_stack
from gpuenv.lock.compare import same_pins
from gpuenv.lock.context import Context
from gpuenv.lock.lockfile import back_up, require_replaceable
from gpuenv.lock.model import FORMAT, PYTHON_FIELDS
from gpuenv.lock.python.backend_metadata import BackendReader
from gpuenv.lock.python.source_packages import read_source_packages
from gpuenv.lock.python.trial_solve import TrialSolver
from gpuenv.lock.python.uv_output import IndexUnreachableError
from gpuenv.lock.staleness import addition_changes, is_current_in_old_format, request_digest, still_serves, why_stale
from gpuenv.lock.system_packages.upgrade import upgrade_apt as upgrade_debs
from gpuenv.matrix import Framework, Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver import Request, command_for, expand_auto, resolve
from gpuenv.stack import Stack

if TYPE_CHECKING:
    from gpuenv.publish import Publication, SigningKey


class StaleLockError(RefusedError):
    """A lock that must be up to date, and is not."""

    def __init__(self, path: Path, changes: str) -> None:
        super().__init__(f"{path} is out of date: {changes}.", "Run `gpuenv lock`, and commit the result.")


class NotCertifiedError(RefusedError):
    """A refusal to publish an image that no GPU has certified."""


@dataclass(frozen=True)
class Destination:
    """A repository to publish to, with the key to sign with."""

    repository: str
    """The repository, as HOST/NAME."""
    key: "SigningKey"
    """The private key."""


@contextmanager
def engine_if_any() -> Iterator[Engine | NoEngineError]:
    """Connect to a container engine, or yield the error that says why none answers.

    Locking and rendering work without an engine, so the error is not raised.
    """
    with ExitStack() as cleanup:
        engine: Engine | NoEngineError
        try:
            engine = cleanup.enter_context(connect())
        except NoEngineError as error:
            engine = error
        yield engine


@contextmanager
def optional_engine() -> Iterator[Engine | None]:
    """Connect to a container engine, or yield None if none answers."""
    with engine_if_any() as connection:
        yield engine_or_none(connection)


def choose_stack(
    request: Request, earlier: Lock | None = None, base_image: str | None = None, *, matrix: Matrix | None = None
) -> Stack:
    """Resolve the request, or return the stack of `earlier` if that lock was made for the same request.

    So a project keeps its stack until it asks for another, whatever newer matrices would choose.
    """
    request = expand_auto(request, matrix)
    if earlier and earlier.request == request_digest(request, base_image, matrix=matrix):
        return earlier.stack
    stack = resolve(request, matrix)
    return stack.model_copy(update={"base_image": base_image or stack.base_image})


def keep_lock(
    request: Request,
    path: Path,
    *,
    additions: Additions | None = None,
    base_image: str | None = None,
    upgrade: bool = False,
    upgrade_apt: bool = False,
    project_folder: Path = Path(),
    code_folder: Path | None = None,
    on_stack: Callable[[Stack], None] | None = None,
    sources: Sources | None = None,
    engine: Engine | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Lock:
    """Choose the stack that the request and the added packages allow, and write the lock to `path`.

    If `path` already locks the same stack, its pins are kept, unless `upgrade` is set. `upgrade_apt` renews only
    Debian's. `on_stack` is called with the stack before the slow part. `lock_additions` explains the two folders.
    """
    earlier = read_lock(path) if path.exists() and not upgrade else None
    if upgrade:
        require_replaceable(path)
    sources = replace(sources or Sources(), memory={})
    request, context = expand_auto(request, matrix), Context.of(sources, engine, progress, matrix)
    if earlier and not upgrade_apt and is_current_in_old_format(earlier, request, additions, base_image, matrix):
        if on_stack:
            on_stack(earlier.stack)
        progress.note(f"{path} already locks this stack. Keeping the locked versions. Use --upgrade to update them.")
        return earlier
    choice = _choose(request, additions or Additions(), earlier, base_image, project_folder, context)
    stack = choice.stack.model_copy(update={"base_image": base_image or choice.stack.base_image})
    if on_stack:
        on_stack(stack)
    reusable = earlier if earlier and still_serves(earlier.stack, stack) else None
    if reusable:
        changes = addition_changes(reusable.additions, additions)
        state = f"locks this stack, but {changes}" if changes else "already locks this stack"
        kept = "Keeping the locked versions" + ", apart from Debian's" * upgrade_apt
        progress.note(f"{path} {state}. {kept}. Use --upgrade to update them.")
        lock = reusable.model_copy(update={"stack": stack.model_copy(update={"recipe": reusable.stack.recipe})})
        if upgrade_apt:
            lock = upgrade_debs(lock, sources=sources, engine=engine, progress=progress, matrix=matrix)
    else:
        try:
            lock = lock_stack(
                stack, base_image=base_image, sources=sources, engine=engine, progress=progress, matrix=matrix
            )
        except IndexUnreachableError as error:
            raise _with_an_alternative(error, request, stack, matrix) from error
    if additions:
        lock = lock_additions(
            lock,
            additions,
            keep_pins=bool(reusable),
            project_folder=project_folder,
            code_folder=code_folder,
            released_before=choice.released_before,
            sources=sources,
            engine=engine,
            progress=progress,
            matrix=matrix,
        )
    else:
        lock = lock.stack_alone()
    # The format decides whether a failed import fails the image, so it changes only with what is asked for.
    is_as_before = earlier and reusable and earlier.format >= 3 and earlier.additions == lock.additions
    identity = {"format": earlier.format if earlier and is_as_before else FORMAT}
    lock = lock.model_copy(update={**identity, "request": request_digest(request, base_image, matrix=matrix)})
    if earlier and earlier.format < 3 and _only_wording_differs(earlier, lock):
        return earlier
    if path.exists() and not (reusable and set(reusable.files()) <= set(lock.files())):
        progress.note(f"{path} is replaced. The old one is saved as {back_up(path)}.")
    if lock != earlier:
        write_lock(lock, path)
    return lock


def _choose(
    request: Request, additions: Additions, earlier: Lock | None, base_image: str | None, folder: Path, context: Context
) -> StackChoice:
    """Keep the earlier lock's stack while it serves what is asked for. Otherwise, let the packages choose."""
    matrix = context.matrix
    is_same_request = earlier and earlier.request == request_digest(request, base_image, matrix=matrix)
    if earlier and earlier.has_locked(additions, *PYTHON_FIELDS):
        stack = (
            choose_stack(request, earlier, base_image, matrix=matrix) if is_same_request or request.framework else None
        )
        if stack and still_serves(earlier.stack, stack):
            return StackChoice(stack)
    solver, kept_stack = None, earlier.stack if earlier and is_same_request else None
    if (additions.pip or additions.local) and request.gpus:
        kept = earlier.as_solved().pip if earlier and is_same_request else ()
        pins = {file.name: file.version.partition("+")[0] for file in kept if not file.url}
        backend = BackendReader(
            additions, earlier, context.without_notes(), partial(_likely_stack, request, kept_stack, context)
        )
        solver = TrialSolver(additions, read_source_packages(folder, backend), pins, context, backend)
    if earlier and is_same_request and not (solver and needs_another_stack(earlier.stack, request, solver)):
        return StackChoice(earlier.stack)
    return choose_for_packages(request, solver, context)


def _likely_stack(request: Request, kept: Stack | None, context: Context, framework: Framework) -> Stack:
    """Return the stack that a project gets unless its packages, which are still being read, ask for another."""
    named = request.model_copy(update={"framework": request.framework or framework.name})
    return kept or choose_for_packages(named, None, context.silent()).stack


def _only_wording_differs(earlier: Lock, lock: Lock) -> bool:
    """Tell whether two locks differ only in format and wording.

    If so, the older file is left alone: rewriting it would change the digest that its image has.
    """
    stack = lock.stack.model_copy(update={"evidence": earlier.stack.evidence})
    same_stack = stack.without_wording() == earlier.stack.without_wording() and stack.gpus == earlier.stack.gpus
    same_request = earlier.request in (None, lock.request)
    return same_stack and same_request and same_pins(lock, earlier)


def current_lock(
    request: Request,
    path: Path,
    *,
    additions: Additions | None = None,
    base_image: str | None = None,
    matrix: Matrix | None = None,
) -> Lock:
    """Return the lock in `path`, without solving or writing anything.

    Raises RefusedError unless it locks exactly this request and these additions.
    """
    if not path.exists():
        raise RefusedError(f"There is no {path}.", "Run `gpuenv lock`, and keep the lock in version control.")
    lock = read_lock(path)
    if not (request.gpus and (request.framework or (additions and (additions.pip or additions.local)))):
        resolve(request, matrix)  # Its error says which of the two is missing.
    if changes := why_stale(lock, expand_auto(request, matrix), additions, base_image, matrix=matrix):
        raise StaleLockError(path, changes)
    return lock


def _with_an_alternative(error: HostError, request: Request, stack: Stack, matrix: Matrix | None) -> HostError:
    """Return the error about PyTorch's own index, with a stack that does not need that index."""
    if not stack.recipe.torch_backend:
        return error
    mirror = "set GPUENV_TORCH_INDEX to a mirror of PyTorch's own index"
    try:
        other = resolve(request.model_copy(update={"usual_index_only": True}), matrix)
    except RefusedError:
        return HostError(
            error.message, f"No build on PyPI or your default index fits, so check the network, or {mirror}."
        )
    best = f"The best stack on PyPI or your default index is {other.package} {other.version} with CUDA {other.cuda}"
    return HostError(error.message, f"{best}:\n  {command_for(other, matrix)}\nOr {mirror}.")


def build(
    lock: Lock,
    engine: Engine,
    *,
    name: str | None = None,
    plan: Plan | None = None,
    project_folder: Path = Path(),
    sources: Sources | None = None,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
    use_dockerfile: bool = False,
) -> Outcome:
    """Build and audit the image, then certify it on a fitting GPU, or else rehearse it on the CPU."""
    name = name or default_name(lock.stack, lock.additions, matrix=matrix)
    image = build_image(
        lock,
        engine,
        name,
        project_folder=project_folder,
        sources=sources,
        progress=progress,
        matrix=matrix,
        use_dockerfile=use_dockerfile,
    )
    outcome = examine(engine, image.id, name=name, plan=plan, sources=sources, progress=progress, matrix=matrix)
    if not ((named := engine.find_image(name)) and named.id == image.id):
        progress.note(f"{name} has moved to another image meanwhile, so this one goes by its ID.")
        name = image.id
    return outcome.model_copy(update={"image": name, "stack": lock.stack})


def open_destination(
    repository: str, key_file: Path | None = None, ask_password: Callable[[], str] | None = None
) -> Destination:
    """Load the signing key and check that the repository accepts pushes, so that neither fails after a long build."""
    from gpuenv.publish import check_destination, load_signing_key

    key = load_signing_key(key_file, ask_password)
    check_destination(repository)
    return Destination(repository, key)


def publish_if_certified(
    engine: Engine,
    outcome: Outcome,
    destination: Destination,
    *,
    record_failure: bool = False,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> "Publication":
    """Publish the image of a build or a certification. Raises NotCertifiedError if it is not certified.

    With `record_failure`, a failed run on a GPU is published too, so that it overrides an earlier pass. `publish`
    refuses it if there is no such pass.
    """
    from gpuenv.publish import publish

    repository = destination.repository
    if outcome.status != "certified" and not (record_failure and outcome.certificates):
        raise NotCertifiedError(
            f"Nothing was pushed: the image is {outcome.status}, not certified.",
            "Run this on a host with the GPU. "
            f"Or copy the image there: gpuenv publish --candidate {outcome.image} {repository}",
        )
    return publish(
        engine, outcome.image_id, repository, destination.key, name=outcome.image, progress=progress, matrix=matrix
    )
