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
    location: Location
    names: Collection[str | None]
    noun: str
    known: Collection[str]


def references_in(table: object, matrix: "Matrix") -> Iterator[CrossReference]:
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
    cards = {name for generation in table.generations for name in generation.cards}
    for position, generation in enumerate(table.generations):
        yield CrossReference(("generations", position), [generation.capability], "compute capability", capabilities)
    for family, members in table.families.items():
        yield CrossReference(("families", family), members, "compute capability", capabilities)
    for alias, card in table.aliases.items():
        yield CrossReference(("aliases", alias), [card], "card", cards)
    for card in table.instances:
        yield CrossReference(("instances", card), [card], "card", cards)
    for trait, names in table.traits.items():
        for position, card in enumerate(names):
            yield CrossReference(("traits", trait, position), [card], "card", cards)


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
    for position, addition in enumerate(framework.recipe):
        yield from _in_addition(addition, ("recipe", position), ("release", "cuda", "cudnn"), matrix)
    yield from _in_defects(framework.defects, matrix)


def _in_defects(defects: Sequence[Defect], matrix: "Matrix") -> Iterator[CrossReference]:
    for position, defect in enumerate(defects):
        yield CrossReference(("defects", position, "when", "trait"), [defect.when.trait], "trait", matrix.gpus.traits)
        if defect.mend:
            yield from _in_addition(defect.mend, ("defects", position, "mend"), (), matrix)


def _in_addition(
    addition: RecipePart, at: Location, conditions: Collection[str], matrix: "Matrix"
) -> Iterator[CrossReference]:
    components = {name for library_set in matrix.library_sets for name in (*library_set.pip, *library_set.conda)}
    yield CrossReference((*at, "components"), addition.components, "component", components)
    yield CrossReference((*at, "when"), addition.when.model_fields_set, "condition that applies here", conditions)


def _placeholders(pattern: str) -> list[str]:
    try:
        return [name or "{}" for _, name, _, _ in Formatter().parse(pattern) if name is not None]
    except ValueError:
        return [pattern]
