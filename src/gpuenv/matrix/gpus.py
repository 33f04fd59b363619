"""GPUs, and finding the one that a person means."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from typing import Annotated

from pydantic import BeforeValidator, StringConstraints

from gpuenv.errors import InputError
from gpuenv.matrix.fields import Format, MatrixModel, Pattern, Words, split_words
from gpuenv.matrix.gpu_names import LINES, cut_stem, model_of, same_name, split_list, squeezed, words_of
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
_OTHER_MAKERS = re.compile(r"\b(amd|radeon|instinct|intel|arc|apple|rx ?\d+|mi\d{2,3}x?|tpu)\b")
_INTEGRATED_GRAPHICS = re.compile(
    r"(?:(?:intel|amd|radeon|integrated|\(r\)|\(tm\)) ?)+(?:(?:u?hd|iris|xe|plus|vega|graphics|\(r\)) ?)*"
    r"(?:(?<!intel )\d{1,3}m?)?(?: graphics)?"
)
_WITH_CAPABILITY = re.compile(r"(.+?) ?\(([^()]+)\)")
_INSTANCE_SIZE = re.compile(r"(?:\d*x?large|metal)?")
_PRODUCT_LINES = LINES | {"geforce", "quadro", "tesla", "grid"}
_MOST_CARDS = 16
_Sizes = Annotated[
    tuple[Annotated[str, StringConstraints(pattern=r"^[0-9]+(\.[0-9]+)?$")], ...], BeforeValidator(split_words)
]


@dataclass(frozen=True)
class Gpu:
    name: str
    compute_capability: str
    memory_gb: float | None = None
    """The least that is sold under this name."""
    traits: tuple[str, ...] = ()

    def __str__(self) -> str:
        return f"{self.name} ({self.compute_capability})"


class Generation(MatrixModel):
    capability: Capability
    source: str
    cards: dict[str, _Sizes]
    """Each name, with the sizes of memory in GB that are sold under it."""


class GpuTable(MatrixModel):
    format: Format
    generations: tuple[Generation, ...]
    aliases: dict[str, str] = {}
    families: dict[str, Words] = {}
    """Names for a range of cards, with their capabilities."""
    traits: dict[str, tuple[str, ...]] = {}
    instances: dict[str, Words] = {}
    descriptions: tuple[Pattern, ...] = ()
    """Words that may stand beside a card's name, and that name no other GPU."""
    sources: dict[str, str] = {}


class GpuIndex:
    def __init__(self, table: GpuTable, capabilities: Iterable[str]) -> None:
        self._table = table
        self._capabilities = tuple(capabilities)
        self.by_name = {
            name: Gpu(
                name,
                generation.capability,
                min(map(float, memory), default=None),
                tuple(trait for trait, cards in table.traits.items() if name in cards),
            )
            for generation in table.generations
            for name, memory in generation.cards.items()
        }
        self.traits = tuple(table.traits)
        self._spellings = {name: name for name in self.by_name} | table.aliases
        self._models: dict[str, list[tuple[frozenset[str], Gpu]]] = {}

    def find(self, text: str) -> Gpu:
        """The one GPU that the text names. It asks rather than guess between compute capabilities."""
        first, *others = self.read(text)
        if others:
            names = " or ".join(str(readings[0]) for readings in (first, *others))
            raise InputError(f"'{text}' may mean {names}, and one GPU is expected here.", "Name each by itself.")
        return only_one(text, first)

    def read(self, text: str) -> list[list[Gpu]]:
        """For each GPU that the text lists, one reading for each compute capability that it may have.

        Every word must be part of a name or describe its card, so that no GPU is dropped.
        """
        if len(text) > _MAX_NAME_LENGTH:
            raise InputError(f"'{text[:40]}...' is too long for a GPU's name.", "Give a name such as 'RTX 3090'.")
        parts = [" ".join(part.split()) for part in split_list(text)]
        found: list[list[Gpu]] = []
        for part in parts:
            if len(parts) > 1 and self._names_no_gpu(part.lower()):
                continue
            readings = self._read_one(part)
            # As nvidia-smi's CSV has it: Tesla T4, 7.5
            restated = found and [gpu.compute_capability for gpu in found[-1]] == [part]
            if readings not in found and not restated:
                found.append(readings)
        if not found:
            raise self._unknown(text)
        return found

    def first_in(self, text: str) -> list[Gpu]:
        """The readings of a name that other words may follow, as in a log. Empty where there is none."""
        cleaned = " ".join(text.lower().split())
        try:
            gpu = self._by_capability(cleaned)
        except InputError:
            return []
        return [gpu] if gpu else self._by_name(cleaned)

    def _names_no_gpu(self, part: str) -> bool:
        """A laptop's integrated graphics, or a remark such as the size of memory or the bus."""
        words = words_of(part)
        remarks = (self._description.fullmatch(word) and not self._with_model(word) for word in words)
        begins_a_name = not _PRODUCT_LINES.isdisjoint(words)
        return (all(remarks) and not begins_a_name) or bool(_INTEGRATED_GRAPHICS.fullmatch(part))

    def _read_one(self, text: str) -> list[Gpu]:
        cleaned = text.lower()
        if gpu := self._by_capability(cleaned) or self._by_instance(cleaned):
            return [gpu]
        # As gpuenv prints a card. The number settles a name that cards of several capabilities share.
        if (labelled := _WITH_CAPABILITY.fullmatch(text)) and (stated := self._by_capability(labelled[2].lower())):
            readings = self._read_one(labelled[1])
            if meant := [gpu for gpu in readings if gpu.compute_capability == stated.compute_capability]:
                return meant
            raise InputError(f"'{text}' gives the {readings[0]} another compute capability.", "Give one of the two.")
        if _OTHER_MAKERS.search(cleaned) or not (readings := self._by_name(cleaned)):
            raise self._unknown(text)
        if not self._by_stem(cleaned) and (unread := self._unread_words(cleaned, readings)):
            raise InputError(
                f"'{text}' names the {readings[0].name}, but '{' '.join(unread)}' is no part of that name.",
                "Give each GPU by itself: repeat --gpu, or write [t4, v100] in a file. For one GPU, leave that out.",
            )
        return readings

    def _unread_words(self, text: str, readings: list[Gpu]) -> list[str]:
        if number := _CAPABILITY.search(re.sub(r"[\d.]+ ?gi?b\b|\w{4}:|\w\w:\w\w\.\d|pci-?e ?\d\.0", " ", text)):
            return [number[0].strip()]
        names = {gpu.name for gpu in readings}
        spellings = [*names, *(alias for alias, name in self._table.aliases.items() if name in names)]
        # A second 4000 or Titan is a second card, so each word of a name accounts for one of the text's.
        unread = Counter(words_of(text)) - Counter({word for spelling in spellings for word in words_of(spelling)})
        return [word for word in unread if not any(self._describes(word, gpu) for gpu in readings)]

    def _describes(self, word: str, gpu: Gpu) -> bool:
        if (capabilities := self._table.families.get(word.title())) is not None:
            return gpu.compute_capability in capabilities
        if self._with_model(word):
            return False
        if word.isdigit():
            return int(word) <= _MOST_CARDS or word in self._sizes_beside(gpu)
        with_suffix = re.fullmatch(r"\d{4}[a-z]", word) and word[:4] in gpu.name
        return bool(self._description.fullmatch(word) or with_suffix or get_close_matches(word, ["geforce"], 1, 0.8))

    def _sizes_beside(self, gpu: Gpu) -> set[str]:
        """The sizes of memory of all the cards with this one's number: 40 and 80 for an A100."""
        siblings = {card.name for _, card in self._with_model(model_of(words_of(gpu.name)))}
        return {size for row in self._table.generations for name in siblings for size in row.cards.get(name, ())}

    @cached_property
    def _description(self) -> re.Pattern[str]:
        return re.compile("|".join(self._table.descriptions))

    def _unknown(self, text: str) -> InputError:
        cleaned = " ".join(text.lower().split())
        if _OTHER_MAKERS.search(cleaned):
            return InputError(f"'{text}' is not an NVIDIA GPU.", "CUDA runs on NVIDIA's alone. See `gpuenv list gpus`.")
        if cut_stem(cleaned) is not None:
            return InputError(f"'{text}' is cut too short to tell the card.", "`nvidia-smi -L` prints the whole name.")
        if cleaned == AUTO:
            return InputError(
                f"'{text}' cannot stand for this host's GPUs here.", "Give it by itself, or name the card."
            )
        return InputError(f"No GPU is known as '{text}'.", self._suggest(cleaned))

    def _by_capability(self, text: str) -> Gpu | None:
        if not (found := _CAPABILITY.fullmatch(text)):
            return None
        capability = found[1] or capability_of(found[2] + found[3])
        if capability not in self._capabilities:
            known = ", ".join(self._capabilities)
            raise InputError(f"No known GPU has compute capability {capability}.", f"The known ones are {known}.")
        # A capability has the traits that all its cards share: every 8.7 is an Arm board.
        cards = [gpu for gpu in self.by_name.values() if gpu.compute_capability == capability]
        shared = tuple(trait for trait in self._table.traits if cards and all(trait in gpu.traits for gpu in cards))
        return Gpu(f"sm_{capability.replace('.', '')}", capability, traits=shared)

    def _by_instance(self, text: str) -> Gpu | None:
        wanted = re.sub(r"^(?:(?:aws|ec2|gcp|azure) )*(?:ml\.|standard_)?", "", text)
        family, _, size = wanted.partition(".")
        for name, instances in self._table.instances.items():
            for instance in instances:
                full = instance.lower().removeprefix("standard_")
                if wanted == full or (full.startswith(f"{family}.") and _INSTANCE_SIZE.fullmatch(size)):
                    return self.by_name[name]
        return None

    def _by_name(self, text: str) -> list[Gpu]:
        return self._by_stem(text) or self._by_words(text) or self._by_family(text)

    def _by_stem(self, text: str) -> list[Gpu]:
        stem = cut_stem(text)
        if not stem or stem in LINES:
            return []
        cards = [gpu for name, gpu in self.by_name.items() if squeezed(name).startswith(stem)]
        return _one_for_each_capability(sorted(cards, key=lambda gpu: len(gpu.name)))

    def _by_family(self, text: str) -> list[Gpu]:
        words = set(words_of(text))
        for family, capabilities in self._table.families.items():
            if set(words_of(family)) - LINES <= words:
                return [Gpu(family, capability) for capability in capabilities]
        return []

    def _with_model(self, model: str) -> list[tuple[frozenset[str], Gpu]]:
        if model not in self._models:
            spelt = (
                (words_of(spelling), name) for spelling, name in self._spellings.items() if model in spelling.lower()
            )
            cards = [(frozenset(words), self.by_name[name]) for words, name in spelt if model_of(words) == model]
            self._models[model] = cards
        return self._models[model]

    def _by_words(self, text: str) -> list[Gpu]:
        words = words_of(text)
        # 3070m is known by its number, and a number says more than a word such as Jetson.
        models = sorted([*words, *(word[:4] for word in words if re.fullmatch(r"\d{4}[a-z]", word))], key=str.isalpha)
        cards = next(filter(None, map(self._with_model, models)), None)
        if not cards or "series" in words:
            return []
        telling = {word for word in models if any(word in spelled for spelled, _ in cards)}
        exact = [card for card in cards if same_name(telling, card[0])]
        most = max(len(telling & spelled) for spelled, _ in cards)
        closest = exact or [card for card in cards if len(telling & card[0]) == most]
        closest.sort(key=lambda card: (len(card[0] ^ telling), len(card[1].name)))
        return _one_for_each_capability(gpu for _, gpu in closest)

    def _suggest(self, text: str) -> str:
        def squeeze(name: str) -> str:
            return squeezed("".join(words_of(name)))

        names = [*self.by_name, *(instance for instances in self._table.instances.values() for instance in instances)]
        spelt = {squeeze(name): name for name in names}
        nearest = [spelt[match] for match in get_close_matches(squeeze(text), spelt, cutoff=0.5)]
        guess = f"The nearest names are {', '.join(nearest)}. " if nearest else ""
        return f"{guess}See `gpuenv list gpus`, or give the compute capability, as in --gpu 8.6."


def _one_for_each_capability(cards: Iterable[Gpu]) -> list[Gpu]:
    readings: dict[str, Gpu] = {}
    for gpu in cards:
        readings.setdefault(gpu.compute_capability, gpu)
    return list(readings.values())


def only_one(text: str, readings: list[Gpu]) -> Gpu:
    if len({gpu.compute_capability for gpu in readings}) > 1:
        raise InputError(
            f"'{text}' may mean {' or '.join(map(str, readings))}, which need different code.",
            "Give the full name or the number, which `nvidia-smi --query-gpu=name,compute_cap --format=csv` prints.",
        )
    return readings[0]
