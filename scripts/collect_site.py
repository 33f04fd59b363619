"""Copies the manual into build/manual, for the site's builder.

The pages link to the rest of the repository by relative paths, so that they work in a clone. Each file outside
docs/ that they link to is copied to project/, and the links follow it.
"""

import os
import re
import shutil
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
DOCS, COLLECTED = ROOT / "docs", ROOT / "build/manual"
RELATIVE_LINK = re.compile(r"(?<=\]\()(?!\w+:)[^)#\s]+")


def copy_of(path: Path) -> Path:
    if path.is_relative_to(DOCS):
        return COLLECTED / path.relative_to(DOCS)
    # A browser shows a .txt file, and would download the others. The builder skips hidden folders.
    suffix = "" if path.suffix == ".md" else ".txt"
    return COLLECTED / "project" / f"{path.relative_to(ROOT).as_posix().lstrip('.')}{suffix}"


def collect(path: Path) -> None:
    """Copy a file, and all that it links to."""
    if (copy := copy_of(path)).exists():
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(path, copy)

    def follow(link: re.Match[str]) -> str:
        collect(target := (path.parent / link[0]).resolve())
        return os.path.relpath(copy_of(target), copy.parent)

    if path.suffix == ".md":
        # In a table, GitHub needs a backslash before a | in code. The builder would show it.
        copy.write_text(RELATIVE_LINK.sub(follow, path.read_text()).replace("\\|", "|"))


if __name__ == "__main__":
    shutil.rmtree(COLLECTED, ignore_errors=True)
    for file in [*filter(Path.is_file, DOCS.rglob("*")), ROOT / "CONTRIBUTING.md"]:
        collect(file)
