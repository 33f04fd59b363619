"""Checking whether a lock still matches its project's request."""

from packaging.requirements import Requirement

from gpuenv.lock.model import Additions, LocalPackage, Lock
from gpuenv.lock.python.overrides import PYTHON, left_out
from gpuenv.matrix import Matrix
from gpuenv.model import digest_of
from gpuenv.resolver import Request, resolve
from gpuenv.resolver.auto_gpu import expand_auto
from gpuenv.resolver.locked_stack import unmet_requirements
from gpuenv.stack import Stack
from gpuenv.text import some_of


def request_digest(request: Request, base_image: str | None, *, matrix: Matrix | None = None) -> str:
    """Return the digest that a lock records of the request and base image that chose its stack."""
    return digest_of([expand_auto(request, matrix).model_dump(mode="json", exclude_defaults=True), base_image])


def why_stale(
    lock: Lock, request: Request, additions: Additions | None, base_image: str | None, *, matrix: Matrix | None = None
) -> str:
    """Say how the lock differs from what is asked for, or return an empty string if it is up to date.

    A request with no framework or no GPUs accepts any. `matrix` defaults to the built-in matrices.
    """
    reasons = (
        _stack_changes(lock, request, base_image, matrix),
        addition_changes(lock.additions, _as_formerly_read(additions, lock)),
    )
    return "; ".join(filter(None, reasons))


def _stack_changes(lock: Lock, request: Request, base_image: str | None, matrix: Matrix | None) -> str:
    locked, request = lock.stack, expand_auto(request, matrix)
    if lock.request == request_digest(request, base_image, matrix=matrix):
        return ""
    if not (lock.format >= 3 and lock.request and request.framework and request.gpus):
        # An earlier release recorded no request, or worded it otherwise. Resolving would judge by today's matrices.
        unmet = ", ".join(unmet_requirements(locked, request, base_image, matrix=matrix))
        return unmet and f"it locks {_summary(locked)}, and you ask for {unmet}"
    requested = resolve(request, matrix)
    requested = requested.model_copy(update={"base_image": base_image or requested.base_image})
    if still_serves(locked, requested) and set(locked.gpus) == set(requested.gpus):
        return ""
    if (
        lock.additions
        and lock.additions.pip
        and not any(unmet_requirements(locked, request, base_image, matrix=matrix))
    ):
        # The packages have a say in the stack, so only a solve would tell which one the new settings give.
        return f"it locks {_summary(locked)}, which other settings chose"
    return f"it locks {_summary(locked)}, and you ask for {_summary(requested)}"


def _summary(stack: Stack) -> str:
    gpus = ", ".join(gpu.name for gpu in stack.gpus)
    return f"{stack.package} {stack.version} (CUDA {stack.cuda}, Python {stack.python}, {stack.base_image}, {gpus})"


def addition_changes(before: Additions | None, now: Additions | None) -> str:
    """Say which additions are new and which are gone, or return an empty string if none is."""
    old, new = _descriptions(before or Additions()), _descriptions(now or Additions())
    added = [f"{entry} is new" for entry in new if entry not in old]
    return some_of(added + [f"{entry} is gone" for entry in old if entry not in new], 6)


def _descriptions(additions: Additions) -> list[str]:
    return [
        *additions.pip,
        *(f"the constraint {constraint}" for constraint in additions.constraints),
        *(f"Debian's {package}" for package in additions.apt),
        *(f"{name}={value}" for name, value in additions.env.items()),
        *(f"{name}={value} for builds" for name, value in additions.build_env.items()),
        *(f"the file {name}" for name in additions.files),
        *(["devel"] if additions.devel else []),
        *(f"the local package {_local(package)}" for package in additions.local),
        *(f"-e for {name}" for name in additions.editable),
        *(f"conda-forge's {package}" for package in additions.conda),
        *([f"compiler: {additions.compiler}".lower()] if additions.compiler is not None else []),
        *([f"as_of {additions.as_of}"] if additions.as_of else []),
        *(f"the override {name}: {value}" for name, value in additions.overrides.items()),
        *(f"the import of {module}" for module in additions.imports),
        *(f"skipping the import of {name}" for name in additions.skip_imports),
    ]


def _local(package: LocalPackage) -> str:
    extras = f"[{','.join(package.extras)}]" if package.extras else ""
    return f"{package.path}{extras} with metadata {digest_of([package.metadata_digest, package.build_digest])[-8:]}"


def _as_formerly_read(additions: Additions | None, lock: Lock) -> Additions | None:
    """Leave out what gpuenv 0.1 did not read from a project's files, as far as its lock meets that anyway."""
    if not (additions and lock.additions and lock.format < 3):
        return additions
    versions = {file.name: file.version for file in lock.pip}

    def is_met(text: str) -> bool:
        bound = Requirement(text)
        return not bound.url and (bound.name not in versions or bound.specifier.contains(versions[bound.name], True))

    constraints = tuple(
        text for text in additions.constraints if text in lock.additions.constraints or not is_met(text)
    )
    overrides = {
        name: text
        for name, text in additions.overrides.items()
        if name in left_out(additions.overrides) or name == PYTHON or not is_met(text)
    }
    return additions.model_copy(update={"editable": (), "constraints": constraints, "overrides": overrides})


def is_current_in_old_format(
    lock: Lock, request: Request, additions: Additions | None, base_image: str | None, matrix: Matrix | None
) -> bool:
    """Tell whether gpuenv 0.1 made this lock for the same project. It then stays, whatever would be solved today."""
    formerly = request.model_copy(update={"alongside": (), "pythons": (), "preferred_cuda": None})
    is_same_request = lock.request in (None, request_digest(formerly, base_image, matrix=matrix))
    is_of_a_project = lock.format < 3 and lock.additions and additions and request.framework and request.gpus
    return bool(is_of_a_project and is_same_request) and not why_stale(
        lock, request, additions, base_image, matrix=matrix
    )


def still_serves(locked: Stack, requested: Stack) -> bool:
    """Tell whether a locked stack installs what is requested.

    It may also pin packages that newer matrices only constrain.
    """
    surplus = set(locked.recipe.pip) - set(requested.recipe.pip)

    def without_surplus(stack: Stack) -> object:
        # The pin of a library that is not asked for becomes a constraint.
        lists = {name: set(getattr(stack.recipe, name)) - surplus for name in ("pip", "constraints")}
        return dict(stack.recipe) | lists, stack.python, stack.base_image

    return surplus <= set(requested.recipe.constraints) and without_surplus(locked) == without_surplus(requested)
