"""The recipe of a chosen candidate: the list of what to install."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from itertools import chain

from gpuenv.matrix import Framework, Matrix
from gpuenv.matrix.framework import TORCH_INDEX, RecipePart
from gpuenv.resolver.candidates import Candidate
from gpuenv.stack import Recipe


def write_recipe(framework: Framework, candidate: Candidate, mends: Iterable[RecipePart], matrix: Matrix) -> Recipe:
    """Return what to install for a candidate, including the workarounds (`mends`) for its defects."""
    build = candidate.build
    parts = [part for part in framework.recipe if part.when.holds(build.version, candidate.cuda, candidate.cudnn)]
    parts = [_libraries(candidate, _joined(part.components for part in parts)), *parts, *mends]
    other_index = build.index == TORCH_INDEX
    tag = f"+{build.variant}" if other_index and not build.untagged else ""
    itself = () if framework.image else (f"{framework.requirement_name(build)}=={build.version}{tag}",)
    window = timedelta(days=matrix.platform.dependency_window_days)
    return Recipe(
        pip=_joined([itself, *(part.pip for part in parts)]),
        constraints=_joined(part.constraints for part in parts),
        released_before=build.released + window if build.released else None,
        torch_backend=build.variant if other_index else None,
        conda=_joined(part.conda for part in parts),
        apt=_joined(part.apt for part in parts),
        env={name: value for part in parts for name, value in part.env.items()},
        links={name: target for part in parts for name, target in part.links.items()},
        library_path=any(part.library_path for part in parts),
    )


def merged_recipe(recipes: Sequence[Recipe]) -> Recipe:
    """Return one recipe that installs all of these. Where two set a variable, the first wins."""
    return Recipe(
        **{
            name: _joined(getattr(recipe, name) for recipe in recipes)
            for name in ("pip", "constraints", "conda", "apt")
        },
        released_before=max((recipe.released_before for recipe in recipes if recipe.released_before), default=None),
        torch_backend=next((recipe.torch_backend for recipe in recipes if recipe.torch_backend), None),
        env={name: value for recipe in reversed(recipes) for name, value in recipe.env.items()},
        links={name: target for recipe in reversed(recipes) for name, target in recipe.links.items()},
        library_path=any(recipe.library_path for recipe in recipes),
    )


def _libraries(candidate: Candidate, components: tuple[str, ...]) -> RecipePart:
    """Return these components of the library set. Its other wheels are constrained, in case something needs them."""
    libraries = candidate.libraries
    if not libraries:
        return RecipePart()
    cudnn = [libraries.cudnn[candidate.cudnn]] if candidate.cudnn and candidate.build.cudnn_range else []
    pip = [pin for name, pin in libraries.pip.items() if name in components]
    conda = [pin for name, pin in libraries.conda.items() if name in components]
    (conda if libraries.cudnn_from_conda else pip).extend(cudnn)
    return RecipePart(
        pip=tuple(pip),
        conda=tuple(conda),
        constraints=tuple(pin for name, pin in libraries.pip.items() if name not in components),
        links=libraries.links if "nvrtc" in components else {},
    )


def _joined(lists: Iterable[Iterable[str]]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(chain.from_iterable(lists)))
