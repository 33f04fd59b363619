"""The fewest images that give each pair of a framework and a GPU the versions that it would get alone."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from gpuenv.fleet.model import Exclusion, Fleet, FleetFramework, FleetGpu
from gpuenv.matrix.versions import number
from gpuenv.model import Model, digest_of
from gpuenv.resolver.solve import stack_or_reason
from gpuenv.stack import Stack, Target


class FleetImage(Model):
    name: str
    """Follows from what it installs, so it stays when GPUs come and go."""
    stack: Stack
    base_image: str | None
    """As the fleet file names it. None: the stack's usual one."""
    gpus: tuple[FleetGpu, ...]

    @property
    def tag(self) -> str:
        return f"localhost/gpuenv/fleet:{self.name}"


class UnservedPair(Model):
    framework: str
    gpu: str
    reason: str


@dataclass(frozen=True)
class Cover:
    images: tuple[FleetImage, ...]
    impossible: tuple[UnservedPair, ...]
    excluded: tuple[UnservedPair, ...]
    unused_exclusions: tuple[Exclusion, ...] = ()


@dataclass(frozen=True)
class _Pair:
    framework: FleetFramework
    gpu: FleetGpu
    stack: Stack


def cover(fleet: Fleet) -> Cover:
    groups: dict[object, list[_Pair]] = defaultdict(list)
    impossible, excluded, used = [], [], set()
    for framework in fleet.frameworks:
        for gpu in fleet.gpus:
            answer = stack_or_reason(framework.request([gpu.gpu], gpu.driver))
            stack = answer if isinstance(answer, Stack) else None
            names = {"framework": framework.framework, "gpu": gpu.label}
            if covering := [exclusion for exclusion in fleet.exclude if exclusion.covers(framework, gpu, stack)]:
                used.update(covering)
                excluded.append(UnservedPair(**names, reason=covering[0].reason))
            elif stack:
                base_image = framework.base_image or stack.base_image
                groups[_versions(stack), base_image].append(_Pair(framework, gpu, stack))
            else:
                impossible.append(UnservedPair(**names, reason=str(answer)))
    images = tuple(image for pairs in groups.values() for image in _images_of(pairs))
    unused = tuple(exclusion for exclusion in fleet.exclude if exclusion not in used)
    return Cover(images, tuple(impossible), tuple(excluded), unused)


def installs(stack: Stack) -> str:
    """Names what a stack installs, whichever GPUs it is for and however it is worded."""
    recipe = stack.recipe.model_dump(mode="json", exclude_defaults=True)
    return digest_of([recipe, stack.python, stack.base_image])


def _versions(stack: Stack) -> tuple[str | None, ...]:
    return stack.framework, stack.version, stack.package, stack.variant, stack.python, stack.cuda, stack.cudnn


def _images_of(pairs: Sequence[_Pair]) -> Iterator[FleetImage]:
    """Pairs of the same versions differ only in the defects that are mended. One image with every mend serves all."""
    by_recipe: dict[str, list[_Pair]] = defaultdict(list)
    for pair in pairs:
        by_recipe[installs(pair.stack)].append(pair)
    if len(by_recipe) > 1 and (joint := _together([same[0] for same in by_recipe.values()])):
        yield _image(joint, pairs)
    else:
        yield from (_image(same[0].stack, same) for same in by_recipe.values())


def _together(pairs: Sequence[_Pair]) -> Stack | None:
    stack = pairs[0].stack
    pinned = FleetFramework(
        framework=f"{stack.framework}=={stack.version}+{stack.variant}",
        cuda=stack.cuda,
        cudnn=stack.cudnn,
        python=stack.python,
        allow_ptx=any(pair.framework.allow_ptx for pair in pairs),
    )
    joint = stack_or_reason(pinned.request([pair.gpu.gpu for pair in pairs]))
    return joint if isinstance(joint, Stack) and _versions(joint) == _versions(stack) else None


def _image(common: Stack, pairs: Sequence[_Pair]) -> FleetImage:
    # Where only some name the usual base, naming it holds for all, since it is never replaced by a bootstrapped one.
    base_image = next(filter(None, (pair.framework.base_image for pair in pairs)), None)
    alone = [pair.stack for pair in pairs]
    stack = common.model_copy(
        update={
            "base_image": base_image or common.base_image,
            "gpus": _in_order(target for single in alone for target in single.gpus),
            # The highest floor is a new card's own, and would bar the image from an old card on its old driver.
            "min_driver": min((single.min_driver for single in alone), key=number),
            "evidence": next((single.evidence for single in alone if single.evidence != "certified"), "certified"),
            "why": "These are the versions that each of its GPUs gets alone.",
            "warnings": tuple(dict.fromkeys(warning for single in alone for warning in single.warnings)),
        }
    )
    gpus = tuple(dict.fromkeys(pair.gpu for pair in pairs))
    return FleetImage(name=_name(stack), stack=stack, base_image=base_image, gpus=gpus)


def _in_order(targets: Iterable[Target]) -> tuple[Target, ...]:
    return tuple(sorted(set(targets), key=lambda target: (float(target.compute_capability), target.name)))


def _name(stack: Stack) -> str:
    python = [f"py{stack.python}"] if stack.python else []
    parts = [stack.framework, stack.version, f"cuda{stack.cuda}", *python, installs(stack)[-6:]]
    return re.sub(r"[^A-Za-z0-9_.-]", "-", "-".join(parts))
