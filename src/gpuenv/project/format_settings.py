"""The text of a new gpuenv.yaml."""

from collections.abc import Iterator, Mapping

import yaml

from gpuenv.project.settings import FORMAT, Settings

Comments = Mapping[tuple[str, str], str]
"""By key and value, the comment on that line. In a list the value is an item, and in a map an item's name."""

_SUGGESTIONS = {
    "driver": ("535", "the oldest driver that the image must run on"),
    "pip": ("[pandas]", "Python packages"),
    "apt": ("[git]", "Debian packages"),
    "env": ("{OMP_NUM_THREADS: 4}", "variables"),
    "files": ("[train.py]", "copied into /app"),
    "scripts": ("[check.py]", "your own workloads"),
}


def format_settings(settings: Settings, comments: Comments | None = None) -> str:
    """Return the text of a gpuenv.yaml, with common keys that are not set as comments."""
    values = {"format": FORMAT, **settings.model_dump(exclude_defaults=True)}
    lines = [line for key, value in values.items() for line in _lines(key, value, comments or {})]
    unset = {f"# {key}: {example}": why for key, (example, why) in _SUGGESTIONS.items() if key not in values}
    width = max(map(len, unset), default=0)
    hints = [f"{line:{width}}  # {why}" for line, why in unset.items()]
    return "\n".join([*lines, "", *hints, ""])


def _lines(key: str, value: object, comments: Comments) -> Iterator[str]:
    if isinstance(value, tuple):
        yield f"{key}:"
        yield from (_line([item], comments.get((key, item))) for item in value)
    elif isinstance(value, dict):
        yield f"{key}:"
        yield from (
            "  " + _line({name: item}, comments.get((key, name))).replace("\n", "\n  ") for name, item in value.items()
        )
    else:
        yield _line({key: value}, comments.get((key, str(value))))


def _line(entry: object, comment: str | None) -> str:
    text = yaml.safe_dump(entry, allow_unicode=True, width=100_000).rstrip("\n")
    # A line break in a comment would start a setting.
    return f"{text}  # {''.join(char if char.isprintable() else ' ' for char in comment)}" if comment else text
