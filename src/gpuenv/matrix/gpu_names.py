"""Breaking a GPU's name, however it was typed, into comparable words."""

import re
from collections.abc import Set

from gpuenv._compat import keep_released_names

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # lspci puts the bus address first, and the chip before the bracket. Two chips share their names with GPUs.
        (r"^(?:\w{4}:)?\w\w:\w\w\.\d (?=vga|3d)|\bg[pv]100(?= \[)|\(rev \w\w\)", " "),
        (r"\bpci-?e ?(?:gen ?\d|\d\.0)\b", "pcie"),
        (r"\(uuid[^)]*\)|\b\d+ ?m[i]?b\b|\bgpu ?\d+ ?:|nvidia|\((?:r|tm)\)", " "),
        (r"\b(\d{1,3})(?:\.\d+(?= ?gi?b))? ?(?:gib|gb|g)\b", r" \1gb "),
        (r"\b\d{1,2} ?[x*\u00d7](?!\d?gb|[x0]\b)|(?<![a-z])[x*\u00d7] ?\d{1,2}\b", " "),
        (
            r"geforce|quadro|tesla|titan|rtx|gtx|super|laptop|pcie|sxm\d?|nvl(?!ink)|blackwell|ada\b|pro(?=\d)",
            r" \g<0> ",
        ),
        (r"\bgt(?=\d)|(?<=\d)(?:ti|gt)\b", r" \g<0> "),
        (r"[^a-z0-9]+", " "),
        (r"\b(mx|[abhklmptv]) (\d{1,4}[a-z]{0,2})\b(?<!gb)", r"\1\2"),
        (r"\b(\d{3}) (mx|m)\b", r"\1\2"),
        (r"\b(?:mobile|notebook)\b", "laptop"),
        (r"\b(\d{4})s\b", r"\1 super"),
        (r"\b(\d\d)(?:xx|x0|s)\b", r"\1 series"),
    )
]
_FILLER = frozenset({"gpu", "generation", "edition"})
_BRANDS = frozenset({"geforce", "tesla"})
GEFORCE_LINES = frozenset({"gt", "gtx", "rtx"})
_CHIP = re.compile(r"g[fkm]\d{3}")


def split_list(text: str) -> list[str]:
    return re.split(r"[,;+&/\n]| and ", text)


def truncated_prefix(name: str) -> str | None:
    """Return what is left of a name that nvidia-smi's table has cut short: 'GeForce RTX 208...' gives rtx208."""
    match = re.fullmatch(r"(.*?[^.])(?:\.{3}|\u2026)\s*", name)
    return compact_name(match[1]) if match else None


def compact_name(name: str) -> str:
    """Return a name in lower case, without its brand, spaces and punctuation."""
    return re.sub(r"nvidia|geforce|tesla|[^a-z0-9]", "", name.lower())


def words_of(name: str) -> list[str]:
    """Split a name into normalised words: '2x RTX2080Ti (11 GB)' gives rtx, 2080, ti, 11gb."""
    text = name.lower().replace("_", " ")
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return [word for word in text.split() if word not in _FILLER]


def model_of(words: list[str]) -> str:
    """Return the word that identifies the model: 2080, a100, titan."""
    numbered = [word for word in words if any(map(str.isdigit, word)) and not word.endswith("gb")]
    return next(iter(numbered or [word for word in words if word not in _BRANDS | GEFORCE_LINES]))


def same_name(typed: Set[str], card: Set[str]) -> bool:
    """Return whether the typed words are a GPU's whole name, apart from words that never tell two GPUs apart.

    A chip's code is optional since the GPU itself does not report it, so every GT 730 is an exact match.
    """
    optional = _BRANDS | {word for word in card if _CHIP.fullmatch(word)}
    if "geforce" in card and "titan" not in card:
        optional |= GEFORCE_LINES
    return card - optional <= typed <= card


keep_released_names(__name__)
