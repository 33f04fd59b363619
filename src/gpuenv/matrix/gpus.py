"""GPUs, and finding the one that a person means."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, StringConstraints

from gpuenv._compat import keep_released_names
from gpuenv.errors import InputError
from gpuenv.matrix.fields import Format, MatrixModel, Pattern, Words, split_words
from gpuenv.matrix.gpu_names import (
    GEFORCE_LINES,
    compact_name,
    model_of,
    same_name,
    split_list,
    truncated_prefix,
    words_of,
)
from gpuenv.matrix.gpu_targets import capability_of
from gpuenv.model import Capability

ARM = "arm"
"""The trait of a GPU that is sold only beside an Arm CPU."""
AUTO = "auto"
"""Stands for the GPUs of the host that gpuenv runs on."""
_MAX_NAME_LENGTH = 200
_CAPABILITY = re.compile(
    r"(?:cc|compute[ _-]?capability)?[ :=_]*(\d{1,2}\.\d)|(?:sm|compute)[ _-]?(\d{1,2})\.?(\d)[af]?"
)
_OTHER_VENDORS = re.compile(r"\b(amd|radeon|instinct|intel|arc|apple|rx ?\d+|mi\d{2,3}x?|tpu)\b")
_INTEGRATED_GRAPHICS = re.compile(
    r"(?:(?:intel|amd|radeon|integrated|\(r\)|\(tm\)) ?)+(?:(?:u?hd|iris|xe|plus|vega|graphics|\(r\)) ?)*"
    r"(?:(?<!intel )\d{1,3}m?)?(?: graphics)?"
)
_WITH_CAPABILITY = re.compile(r"(.+?) ?\(([^()]+)\)")
_INSTANCE_SIZE = re.compile(r"(?:\d*x?large|metal)?")
_PRODUCT_LINES = GEFORCE_LINES | {"geforce", "quadro", "tesla", "grid"}
_MAX_GPU_COUNT = 16
_Sizes = Annotated[
    tuple[Annotated[str, StringConstraints(pattern=r"^[0-9]+(\.[0-9]+)?$")], ...], BeforeValidator(split_words)
]


@dataclass(frozen=True)
class Gpu:
    """A GPU model, or a compute capability that stands for all of its models."""

    name: str
    """The model's name."""
    compute_capability: str
    """Such as 7.5."""
    memory_gb: float | None = None
    """The smallest memory size that is sold under this name."""
    traits: tuple[str, ...] = ()
    """Properties that a defect may depend on."""

    def __str__(self) -> str:
        return f"{self.name} ({self.compute_capability})"


class Generation(MatrixModel):
    """The GPUs of one compute capability."""

    capability: Capability
    source: str
    cards: dict[str, _Sizes]
    """Each name, with the sizes of memory in GB that are sold under it."""


class GpuTable(MatrixModel):
    """The contents of gpus.yaml."""

    format: Format
    generations: tuple[Generation, ...]
    aliases: dict[str, str] = {}
    families: dict[str, Words] = {}
    """Names for a range of GPUs, with their capabilities."""
    traits: dict[str, tuple[str, ...]] = {}
    instances: dict[str, Words] = {}
    descriptions: tuple[Pattern, ...] = ()
    """Words that may stand beside a GPU's name, and that name no other GPU."""
    sources: dict[str, str] = {}


class GpuIndex:
    """The known GPUs, searchable by what people type."""

    def __init__(self, table: GpuTable, capabilities: Iterable[str]) -> None:
        self._table = table
        self._capabilities = tuple(capabilities)
        self.by_name = {
            name: Gpu(
                name,
                generation.capability,
                min(map(float, memory), default=None),
                tuple(trait for trait, names in table.traits.items() if name in names),
            )
            for generation in table.generations
            for name, memory in generation.cards.items()
        }
        self.traits = tuple(table.traits)
        self._spellings = {name: name for name in self.by_name} | table.aliases
        self._models: dict[str, list[tuple[frozenset[str], Gpu]]] = {}

    def find(self, text: str) -> Gpu:
        """Return the one GPU that the text names. Raise InputError rather than guess between compute capabilities."""
        first, *others = self.read(text)
        if others:
            names = " or ".join(str(matches[0]) for matches in (first, *others))
            raise InputError(f"'{text}' may mean {names}, and one GPU is expected here.", "Name each by itself.")
        return require_one_capability(text, first)

    def read(self, text: str) -> list[list[Gpu]]:
        """Return, for each GPU that the text lists, one match for each compute capability that it may have.

        Every word must be part of a name or describe its GPU, so that no GPU is dropped.
        """
        if len(text) > _MAX_NAME_LENGTH:
            raise InputError(f"'{text[:40]}...' is too long for a GPU's name.", "Give a name such as 'RTX 3090'.")
        parts = [" ".join(part.split()) for part in split_list(text)]
        gpus: list[list[Gpu]] = []
        for part in parts:
            if len(parts) > 1 and self._names_no_gpu(part.lower()):
                continue
            matches = self._read_one(part)
            # As nvidia-smi's CSV has it: Tesla T4, 7.5
            restated = gpus and [gpu.compute_capability for gpu in gpus[-1]] == [part]
            if matches not in gpus and not restated:
                gpus.append(matches)
        if not gpus:
            raise self._unknown(text)
        return gpus

    def first_in(self, text: str) -> list[Gpu]:
        """Return the matches of a name that other words may follow, as in a log. The list may be empty."""
        cleaned = " ".join(text.lower().split())
        try:
            gpu = self._by_capability(cleaned)
        except InputError:
            return []
        return [gpu] if gpu else self._by_name(cleaned)

    def _names_no_gpu(self, part: str) -> bool:
        """Return whether this is a laptop's integrated graphics, or a remark such as the memory size or the bus."""
        words = words_of(part)
        remarks = (self._description.fullmatch(word) and not self._with_model(word) for word in words)
        begins_a_name = not _PRODUCT_LINES.isdisjoint(words)
        return (all(remarks) and not begins_a_name) or bool(_INTEGRATED_GRAPHICS.fullmatch(part))

    def _read_one(self, text: str) -> list[Gpu]:
        cleaned = text.lower()
        if gpu := self._by_capability(cleaned) or self._by_instance(cleaned):
            return [gpu]
        # As gpuenv prints a GPU. The number settles a name that GPUs of several capabilities share.
        if (labelled := _WITH_CAPABILITY.fullmatch(text)) and (stated := self._by_capability(labelled[2].lower())):
            matches = self._read_one(labelled[1])
            if meant := [gpu for gpu in matches if gpu.compute_capability == stated.compute_capability]:
                return meant
            raise InputError(f"'{text}' gives the {matches[0]} another compute capability.", "Give one of the two.")
        if _OTHER_VENDORS.search(cleaned) or not (matches := self._by_name(cleaned)):
            raise self._unknown(text)
        if not self._by_stem(cleaned) and (unread := self._unread_words(cleaned, matches)):
            raise InputError(
                f"'{text}' names the {matches[0].name}, but '{' '.join(unread)}' is no part of that name.",
                "For one GPU, leave that out. Give several GPUs one at a time, or as [t4, v100] in a file.",
                settings=("gpu",),
            )
        return matches

    def _unread_words(self, text: str, matches: list[Gpu]) -> list[str]:
        if number := _CAPABILITY.search(re.sub(r"[\d.]+ ?gi?b\b|\w{4}:|\w\w:\w\w\.\d|pci-?e ?\d\.0", " ", text)):
            return [number[0].strip()]
        names = {gpu.name for gpu in matches}
        spellings = [*names, *(alias for alias, name in self._table.aliases.items() if name in names)]
        # A second 4000 or Titan is a second GPU, so each word of a name accounts for one of the text's.
        unread = Counter(words_of(text)) - Counter({word for spelling in spellings for word in words_of(spelling)})
        return [word for word in unread if not any(self._describes(word, gpu) for gpu in matches)]

    def _describes(self, word: str, gpu: Gpu) -> bool:
        if (capabilities := self._table.families.get(word.title())) is not None:
            return gpu.compute_capability in capabilities
        if self._with_model(word):
            return False
        if word.isdigit():
            return int(word) <= _MAX_GPU_COUNT or word in self._sizes_beside(gpu)
        with_suffix = re.fullmatch(r"\d{4}[a-z]", word) and word[:4] in gpu.name
        return bool(self._description.fullmatch(word) or with_suffix or get_close_matches(word, ["geforce"], 1, 0.8))

    def _sizes_beside(self, gpu: Gpu) -> set[str]:
        """Return the memory sizes of all GPUs with this one's model number: 40 and 80 for an A100."""
        siblings = {sibling.name for _, sibling in self._with_model(model_of(words_of(gpu.name)))}
        return {size for row in self._table.generations for name in siblings for size in row.cards.get(name, ())}

    @cached_property
    def _description(self) -> re.Pattern[str]:
        return re.compile("|".join(self._table.descriptions))

    def _unknown(self, text: str) -> InputError:
        cleaned = " ".join(text.lower().split())
        if _OTHER_VENDORS.search(cleaned):
            return InputError(f"'{text}' is not an NVIDIA GPU.", "CUDA needs one. See `gpuenv list gpus`.")
        if truncated_prefix(cleaned) is not None:
            return InputError(
                f"'{text}' is cut too short to tell which GPU it is.", "`nvidia-smi -L` prints the whole name."
            )
        if cleaned == AUTO:
            return InputError(
                f"'{text}' cannot stand for this host's GPUs here.", "Give it by itself, or name the GPU."
            )
        return InputError(f"No GPU is known as '{text}'.", self._suggest(cleaned), settings=("gpu",))

    def _by_capability(self, text: str) -> Gpu | None:
        if not (match := _CAPABILITY.fullmatch(text)):
            return None
        capability = match[1] or capability_of(match[2] + match[3])
        if capability not in self._capabilities:
            known = ", ".join(self._capabilities)
            raise InputError(f"No known GPU has compute capability {capability}.", f"The known ones are {known}.")
        # A capability has the traits that all its GPUs share: every 8.7 is an Arm board.
        gpus = [gpu for gpu in self.by_name.values() if gpu.compute_capability == capability]
        shared = tuple(trait for trait in self._table.traits if gpus and all(trait in gpu.traits for gpu in gpus))
        return Gpu(f"sm_{capability.replace('.', '')}", capability, traits=shared)

    def _by_instance(self, text: str) -> Gpu | None:
        instance_name = re.sub(r"^(?:(?:aws|ec2|gcp|azure) )*(?:ml\.|standard_)?", "", text)
        family, _, size = instance_name.partition(".")
        for name, instances in self._table.instances.items():
            for instance in instances:
                full = instance.lower().removeprefix("standard_")
                if instance_name == full or (full.startswith(f"{family}.") and _INSTANCE_SIZE.fullmatch(size)):
                    return self.by_name[name]
        return None

    def _by_name(self, text: str) -> list[Gpu]:
        return self._by_stem(text) or self._by_words(text) or self._by_family(text)

    def _by_stem(self, text: str) -> list[Gpu]:
        stem = truncated_prefix(text)
        if not stem or stem in GEFORCE_LINES:
            return []
        gpus = [gpu for name, gpu in self.by_name.items() if compact_name(name).startswith(stem)]
        return _one_per_capability(sorted(gpus, key=lambda gpu: len(gpu.name)))

    def _by_family(self, text: str) -> list[Gpu]:
        words = set(words_of(text))
        for family, capabilities in self._table.families.items():
            if set(words_of(family)) - GEFORCE_LINES <= words:
                return [Gpu(family, capability) for capability in capabilities]
        return []

    def _with_model(self, model: str) -> list[tuple[frozenset[str], Gpu]]:
        if model not in self._models:
            spellings = (
                (words_of(spelling), name) for spelling, name in self._spellings.items() if model in spelling.lower()
            )
            entries = [(frozenset(words), self.by_name[name]) for words, name in spellings if model_of(words) == model]
            self._models[model] = entries
        return self._models[model]

    def _by_words(self, text: str) -> list[Gpu]:
        words = words_of(text)
        # 3070m is known by its number, and a number says more than a word such as Jetson.
        models = sorted([*words, *(word[:4] for word in words if re.fullmatch(r"\d{4}[a-z]", word))], key=str.isalpha)
        entries = next(filter(None, map(self._with_model, models)), None)
        if not entries or "series" in words:
            return []
        significant = {word for word in models if any(word in spelled for spelled, _ in entries)}
        exact = [entry for entry in entries if same_name(significant, entry[0])]
        most = max(len(significant & spelled) for spelled, _ in entries)
        closest = exact or [entry for entry in entries if len(significant & entry[0]) == most]
        closest.sort(key=lambda entry: (len(entry[0] ^ significant), len(entry[1].name)))
        return _one_per_capability(gpu for _, gpu in closest)

    def _suggest(self, text: str) -> str:
        def squeeze(name: str) -> str:
            return compact_name("".join(words_of(name)))

        names = [*self.by_name, *(instance for instances in self._table.instances.values() for instance in instances)]
        by_spelling = {squeeze(name): name for name in names}
        nearest = [by_spelling[match] for match in get_close_matches(squeeze(text), by_spelling, cutoff=0.5)]
        guess = f"The nearest names are {', '.join(nearest)}. " if nearest else ""
        return f"{guess}See `gpuenv list gpus`, or give the compute capability, such as 8.6."


def _one_per_capability(gpus: Iterable[Gpu]) -> list[Gpu]:
    by_capability: dict[str, Gpu] = {}
    for gpu in gpus:
        by_capability.setdefault(gpu.compute_capability, gpu)
    return list(by_capability.values())


def require_one_capability(text: str, readings: list[Gpu]) -> Gpu:
    """Return the first match for a text. Raise InputError if the matches differ in compute capability."""
    if len({gpu.compute_capability for gpu in readings}) > 1:
        raise InputError(
            f"'{text}' may mean {' or '.join(map(str, readings))}, which need different code.",
            "Give the full name or the number, which `nvidia-smi --query-gpu=name,compute_cap --format=csv` prints.",
        )
    return readings[0]


keep_released_names(__name__)
