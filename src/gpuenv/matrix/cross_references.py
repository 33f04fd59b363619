"""Names in one matrix file that must be defined in another. A misspelt one would quietly never apply."""

from collections.abc import Collection, Iterator, Sequence
from string import Formatter
from typing import TYPE_CHECKING, NamedTuple

from gpuenv.matrix.cuda import CudaTable
from gpuenv.matrix.framework import Defect, Defects, Framework, RecipePart
from gpuenv.matrix.gpus import GpuTable
from gpuenv.matrix.log_patterns import LogPatterns
from gpuenv.system.paths import data_dir

if TYPE_CHECKING:
    from gpuenv.matrix.loader import Matrix

Location = tuple[str | int, ...]


class CrossReference(NamedTuple):
    """Names at one location in a file, each of which must be among the `known` names."""

    location: Location
    names: Collection[str | None]
    noun: str
    known: Collection[str]


def references_in(table: object, matrix: "Matrix") -> Iterator[CrossReference]:
    """Yield the names in a loaded file that must be defined elsewhere."""
    match table:
        case CudaTable():
            capabilities = _capabilities(table)
            for position, row in enumerate(table.architectures):
                yield CrossReference(
                    ("architectures", position), [row.borrows_from], "compute capability", capabilities
                )
        case GpuTable():
            yield from _in_gpus(table, _capabilities(matrix.platform))
        case Defects():
            yield from _in_defects(table.defects, matrix)
        case Framework():
            yield from _in_framework(table, matrix)
        case LogPatterns():
            for position, signature in enumerate(table.signatures):
                at = ("signatures", position)
                yield CrossReference((*at, "frameworks"), signature.frameworks, "framework", matrix.framework_names)
                yield CrossReference((*at, "causes"), signature.causes, "cause with advice", table.advice)


def _capabilities(platform: CudaTable) -> list[str]:
    return [capability for row in platform.architectures for capability in row.capabilities]


def _in_gpus(table: GpuTable, capabilities: Collection[str]) -> Iterator[CrossReference]:
    gpu_names = {name for generation in table.generations for name in generation.cards}
    for position, generation in enumerate(table.generations):
        yield CrossReference(("generations", position), [generation.capability], "compute capability", capabilities)
    for family, members in table.families.items():
        yield CrossReference(("families", family), members, "compute capability", capabilities)
    for alias, gpu_name in table.aliases.items():
        yield CrossReference(("aliases", alias), [gpu_name], "GPU", gpu_names)
    for gpu_name in table.instances:
        yield CrossReference(("instances", gpu_name), [gpu_name], "GPU", gpu_names)
    for trait, names in table.traits.items():
        for position, gpu_name in enumerate(names):
            yield CrossReference(("traits", trait, position), [gpu_name], "GPU", gpu_names)


def _in_framework(framework: Framework, matrix: "Matrix") -> Iterator[CrossReference]:
    sets = [library_set.name for library_set in matrix.library_sets]
    for releases, names in framework.library_sets.items():
        yield CrossReference(("library_sets", releases), names, "library set", sets)
    adapters = [path.name for path in data_dir("smoke").iterdir() if "adapter" in path.name]
    yield CrossReference(("adapter_file",), [framework.adapter_file], "known adapter", adapters)
    yield CrossReference(("package",), _placeholders(framework.package), "placeholder", ("variant", "version"))
    yield CrossReference(("image",), _placeholders(framework.image or ""), "placeholder", ("version",))
    for position, build in enumerate(framework.builds):
        at = ("builds", position, "package")
        yield CrossReference(at, _placeholders(build.package or ""), "placeholder", ("variant", "version"))
    for position, part in enumerate(framework.recipe):
        yield from _in_recipe_part(part, ("recipe", position), ("release", "cuda", "cudnn"), matrix)
    yield from _in_defects(framework.defects, matrix)


def _in_defects(defects: Sequence[Defect], matrix: "Matrix") -> Iterator[CrossReference]:
    for position, defect in enumerate(defects):
        yield CrossReference(("defects", position, "when", "trait"), [defect.when.trait], "trait", matrix.gpus.traits)
        if defect.mend:
            yield from _in_recipe_part(defect.mend, ("defects", position, "mend"), (), matrix)


def _in_recipe_part(
    part: RecipePart, at: Location, conditions: Collection[str], matrix: "Matrix"
) -> Iterator[CrossReference]:
    components = {name for library_set in matrix.library_sets for name in (*library_set.pip, *library_set.conda)}
    yield CrossReference((*at, "components"), part.components, "component", components)
    yield CrossReference((*at, "when"), part.when.model_fields_set, "condition that applies here", conditions)


def _placeholders(pattern: str) -> list[str]:
    try:
        return [name or "{}" for _, name, _, _ in Formatter().parse(pattern) if name is not None]
    except ValueError:
        return [pattern]
