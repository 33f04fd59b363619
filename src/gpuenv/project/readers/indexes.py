"""The indexes and folders of links that a project's files name."""

import os
import re
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from gpuenv.errors import InputError
from gpuenv.lock import Sources
from gpuenv.matrix import Matrix
from gpuenv.net.urls import without_credentials
from gpuenv.system.paths import expand_home
from gpuenv.text import shortened

if TYPE_CHECKING:
    from gpuenv.project.requirements_file import Requirements


def add_index(found: "Requirements", option: str, value: str, base: Path, place: str) -> None:
    """Add one of pip's index options, such as extra-index-url, from a file in the folder `base`."""
    if option == "find-links" and "://" not in value:
        _add_local_links(found, value.replace("\\", "/"), base, place)
    elif is_a_frameworks_index(value, found.matrices):
        found.cuda = found.cuda or cuda_in(value)
        if re.search(r"/(cpu|rocm[\d.]*|xpu)(/|$)", value):
            found.note(f"{place}: that index is skipped, since it has no builds for CUDA. The GPU's build is taken.")
        else:
            found.note(f"{place}: that index is skipped, since the stack says where the framework comes from.")
    else:
        if option == "index-url" and "extra-index-url" in dict(found.pip_options):
            found.note(f"{place}: as for pip, --index-url takes the place of the extra indexes above it.")
        found.pip_options.append((option, value or "true"))


def add_index_of(found: "Requirements", name: str, url: str, base: Path, place: str) -> None:
    """Add an index for one package alone: its page there serves as a page of links."""
    if "://" not in url or is_a_frameworks_index(url, found.matrices):
        add_index(found, "find-links", url, base, place)
    elif (option := ("find-links", f"{url.rstrip('/')}/{name}/")) not in found.pip_options:
        found.pip_options.append(option)
        found.note(f"{place}: {name} is looked for in that index, and in the others too.")


def cuda_in(text: str) -> str | None:
    """Return the CUDA that an index's URL or a version's tag names: cu118 gives 11.8."""
    match = re.search(r"(?:^|[/+])cu(\d{1,2})(\d)(?!\d)", text)
    return f"{match[1]}.{match[2]}" if match else None


def is_pypi(url: str) -> bool:
    return bool(re.match(r"https?://pypi\.(python\.)?org(/|$)", url))


def is_a_frameworks_index(url: str, matrix: Matrix) -> bool:
    page, mirror = without_credentials(url), Sources().torch_index
    if mirror and page.startswith(f"{without_credentials(mirror)}/"):
        return True
    with suppress(ValueError):
        parts = urlsplit(page)
        return any(
            fnmatchcase(f"{parts.hostname}{parts.path}", pattern) for pattern in matrix.build_tools.framework_indexes
        )
    return False


def _add_local_links(found: "Requirements", name: str, base: Path, place: str) -> None:
    """Add a local --find-links. pip looks beside the file first, and then in the current folder."""
    target = next(filter(os.path.exists, (base / name, expand_home(name))), None)
    if not target:
        raise InputError(f"{place}: there is no folder {shortened(name)}.", f"Give its path relative to {base}.")
    found.require_reachable(target, place, as_pip=True)
    if target.is_dir():
        found.link_folders.append(target)
    else:
        found.pip_options.append(("find-links", target.absolute().as_uri()))
