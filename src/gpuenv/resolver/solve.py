"""`resolve`: the best stack for a framework on some GPUs, or the reason why there is none."""

from dataclasses import replace

from gpuenv._compat import keep_released_names
from gpuenv.errors import RefusedError
from gpuenv.matrix import Driver, Matrix, builtin
from gpuenv.matrix.fields import MatrixModel
from gpuenv.matrix.versions import number
from gpuenv.resolver.auto_gpu import expand_auto
from gpuenv.resolver.no_solution import no_solution_reason, raise_no_solution
from gpuenv.resolver.request import Request
from gpuenv.resolver.search import read_search
from gpuenv.resolver.several_frameworks import best_stack, raise_no_stack, read_searches
from gpuenv.stack import Stack


class SkippedBuild(MatrixModel):
    """A build that was not chosen, with the reason."""

    version: str
    variant: str
    cuda: str
    cudnn: str | None
    reason: str


class Resolution(MatrixModel):
    """The result of `explain`."""

    stack: Stack
    """The stack that was chosen."""
    passed_over: tuple[SkippedBuild, ...]
    """The builds that would have been preferred, each with why it was not."""
    for_older_driver: Stack | None
    """With no driver given, the best stack for one below this stack's floor."""


def resolve(request: Request, matrix: Matrix | None = None) -> Stack:
    """Return the best stack for a framework on some GPUs.

    Raise RefusedError, with the reason and what would work, if none fits. Raise InputError for a bad request.
    """
    searches = read_searches(request, matrix or builtin())
    return best_stack(searches) or raise_no_stack(searches)


def stack_or_reason(request: Request, matrix: Matrix | None = None) -> Stack | str:
    """Return the best stack, or the reason why none fits.

    It suits many requests, since it skips the search for what would work, which is by far the slowest part of
    `resolve`.
    """
    try:
        search = read_search(request, matrix or builtin())
    except RefusedError as refusal:
        return refusal.message
    return search.best() or no_solution_reason(search)


def explain(request: Request, matrix: Matrix | None = None) -> Resolution:
    """Resolve a request, and also return the builds that were skipped and the best stack for an older driver."""
    search = read_search(request, matrix or builtin())
    stack = search.best() or raise_no_solution(search)
    chosen = search.fitting[0]
    skipped = []
    for judged in search.trials[: search.trials.index(chosen)]:
        candidate, build = judged.candidate, judged.candidate.build
        flaws = (flaw.message for flaw in judged.flaws if flaw.severity == "risky")
        reason = judged.refusal or next(flaws, "Its architectures are recalled, not checked.")
        skipped.append(
            SkippedBuild(
                version=build.version, variant=build.variant, cuda=candidate.cuda, cudnn=candidate.cudnn, reason=reason
            )
        )
    older = None if search.driver else replace(search, driver=Driver(str(number(stack.min_driver)[0] - 1))).best()
    return Resolution(stack=stack, passed_over=tuple(skipped), for_older_driver=older)


def stacks_for(
    gpus: tuple[str, ...], driver: str | None = None, matrix: Matrix | None = None
) -> dict[str, Stack | str]:
    """Return, for each framework, its best stack on these GPUs or the reason why it has none."""
    matrix = matrix or builtin()
    request = expand_auto(Request(gpus=gpus, driver=driver), matrix)
    answers: dict[str, Stack | str] = {}
    for name in matrix.framework_names:
        search = read_search(request.model_copy(update={"framework": name}), matrix)
        answers[name] = search.best() or no_solution_reason(search)
    return answers


keep_released_names(__name__)
