"""The fewest images that give each pair of a framework and a GPU the versions that it would get alone."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gpuenv._compat import keep_released_names
from gpuenv.fleet.model import Exclusion, Fleet, FleetFramework, FleetGpu
from gpuenv.image_identity import stack_tag
from gpuenv.matrix import Matrix, builtin
from gpuenv.matrix.versions import number
from gpuenv.model import Model, digest_of
from gpuenv.resolver.addon_rules import newest_allowed
from gpuenv.resolver.locked_stack import install_digest
from gpuenv.resolver.request import request_for
from gpuenv.resolver.solve import stack_or_reason
from gpuenv.stack import Stack, Target


class FleetImage(Model):
    """An image that a fleet needs, with the GPUs that it serves."""

    name: str
    """It is derived from what the image installs, so adding or removing a GPU does not change it."""
    stack: Stack
    base_image: str | None
    """As the fleet file names it. None means the stack's default."""
    gpus: tuple[FleetGpu, ...]
    pip: tuple[str, ...] = ()
    """The requirements that it has on top of the stack."""

    @property
    def tag(self) -> str:
        """Its name in the engine."""
        return f"localhost/gpuenv/fleet:{self.name}"


class UnservedPair(Model):
    """A framework and a GPU that get no image, with the reason."""

    framework: str
    gpu: str
    reason: str


@dataclass(frozen=True)
class Cover:
    """A fleet's images, and the pairs that get none."""

    images: tuple[FleetImage, ...]
    impossible: tuple[UnservedPair, ...]
    excluded: tuple[UnservedPair, ...]
    unused_exclusions: tuple[Exclusion, ...] = ()


@dataclass(frozen=True)
class _Pair:
    framework: FleetFramework
    gpu: FleetGpu
    stack: Stack


def cover_fleet(fleet: Fleet, matrix: Matrix | None = None) -> Cover:
    """Return the fewest images that serve the fleet."""
    matrix = matrix or builtin()
    groups: dict[object, list[_Pair]] = defaultdict(list)
    impossible, excluded, used = [], [], set()
    for framework in fleet.frameworks:
        for gpu in fleet.gpus:
            answer = _stack_or_reason(framework, gpu, matrix)
            stack = answer if isinstance(answer, Stack) else None
            misfit = _hopeless_addon(framework.pip, stack, matrix) if stack and framework.pip else None
            names = {"framework": framework.framework, "gpu": gpu.label}
            if covering := [exclusion for exclusion in fleet.exclude if exclusion.covers(framework, gpu, stack)]:
                used.update(covering)
                excluded.append(UnservedPair(**names, reason=covering[0].reason))
            elif stack and not misfit:
                base_image = framework.base_image or stack.base_image
                groups[_versions(stack), base_image, framework.pip].append(_Pair(framework, gpu, stack))
            else:
                impossible.append(UnservedPair(**names, reason=misfit or str(answer)))
    images = tuple(image for pairs in groups.values() for image in _images_of(pairs, matrix))
    unused = tuple(exclusion for exclusion in fleet.exclude if exclusion not in used)
    return Cover(images, tuple(impossible), tuple(excluded), unused)


def _stack_or_reason(framework: FleetFramework, gpu: FleetGpu, matrix: Matrix) -> Stack | str:
    """Resolve a pair. With no framework, its CUDA is the one that its named add-ons were built for."""
    request = framework.request([gpu.gpu], gpu.driver)
    answer = stack_or_reason(request, matrix)
    if isinstance(answer, Stack) and framework.wanted.framework.is_cuda_alone and not framework.cuda:
        addons = (newest_allowed(text, answer, matrix) for text in framework.pip)
        oldest = min((addon.build.cuda for addon in addons if addon and addon.build.cuda), key=number, default=None)
        if isinstance(suiting := stack_or_reason(request.model_copy(update={"cuda": oldest}), matrix), Stack):
            return suiting
    return answer


def _hopeless_addon(pip: Sequence[str], stack: Stack, matrix: Matrix) -> str | None:
    """Say why a named add-on cannot serve a pair, so that it does not fail the lock of the other GPUs' image."""
    addons = (addon for text in pip if (addon := newest_allowed(text, stack, matrix)))
    return next((addon.misfit for addon in addons if addon.lacks_a_gpu and addon.is_hopeless), None)


def _versions(stack: Stack) -> tuple[str | None, ...]:
    return stack.framework, stack.version, stack.package, stack.variant, stack.python, stack.cuda, stack.cudnn


def _images_of(pairs: Sequence[_Pair], matrix: Matrix) -> Iterator[FleetImage]:
    """Yield the images for pairs that have the same versions.

    Such pairs differ only in their workarounds, so one image with all of those usually serves them.
    """
    by_recipe: dict[str, list[_Pair]] = defaultdict(list)
    for pair in pairs:
        by_recipe[install_digest(pair.stack)].append(pair)
    if len(by_recipe) > 1 and (joint := _joint_stack([same[0] for same in by_recipe.values()], matrix)):
        yield _image(joint, pairs)
    else:
        yield from (_image(same[0].stack, same) for same in by_recipe.values())


def _joint_stack(pairs: Sequence[_Pair], matrix: Matrix) -> Stack | None:
    """Return one stack with these pairs' versions for all their GPUs, if there is one."""
    stack, allow_ptx = pairs[0].stack, any(pair.framework.allow_ptx for pair in pairs)
    joint = stack_or_reason(request_for(stack, (pair.gpu.gpu for pair in pairs), allow_ptx), matrix)
    return joint if isinstance(joint, Stack) and _versions(joint) == _versions(stack) else None


def _image(common: Stack, pairs: Sequence[_Pair]) -> FleetImage:
    # If only some name the default base, it counts for all: a named base is never replaced by a bootstrapped one.
    base_image = next(filter(None, (pair.framework.base_image for pair in pairs)), None)
    alone = [pair.stack for pair in pairs]
    stack = common.model_copy(
        update={
            "base_image": base_image or common.base_image,
            "gpus": _in_order(target for single in alone for target in single.gpus),
            # The highest minimum is a new GPU's, and would keep the image off an old GPU with its old driver.
            "min_driver": min((single.min_driver for single in alone), key=number),
            "evidence": next((single.evidence for single in alone if single.evidence != "certified"), "certified"),
            "why": "These are the versions that each of its GPUs gets alone.",
            "warnings": tuple(dict.fromkeys(warning for single in alone for warning in single.warnings)),
        }
    )
    gpus = tuple(dict.fromkeys(pair.gpu for pair in pairs))
    pip = pairs[0].framework.pip
    return FleetImage(name=_name(stack, pip), stack=stack, base_image=base_image, gpus=gpus, pip=pip)


def _in_order(targets: Iterable[Target]) -> tuple[Target, ...]:
    return tuple(sorted(set(targets), key=lambda target: (float(target.compute_capability), target.name)))


def _name(stack: Stack, pip: Sequence[str]) -> str:
    python = [f"py{stack.python}"] if stack.python else []
    digest = digest_of([install_digest(stack), *pip]) if pip else install_digest(stack)
    return stack_tag(stack.framework, stack.version, stack.cuda, *python, digest[-6:])


keep_released_names(__name__)
