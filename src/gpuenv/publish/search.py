"""Searching a repository's catalog, with keys that are in files or in a variable."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from gpuenv.matrix import Matrix
from gpuenv.publish.catalog import Catalog, read_catalog
from gpuenv.publish.catalog_html import write_page
from gpuenv.publish.keys import PUBLIC_KEY_VARIABLE, load_public_keys
from gpuenv.resolver import Request, expand_auto


@dataclass(frozen=True)
class CatalogSearch:
    """The result of `search_catalog`."""

    catalog: Catalog
    """It holds only the matching images."""
    total: int
    """The number of images before filtering."""
    page: Path | None
    """The static page, if one was written."""


def search_catalog(
    repository: str,
    request: Request | None = None,
    *,
    key_files: Sequence[Path] = (),
    html: Path | None = None,
    packages: Sequence[str] = (),
    matrix: Matrix | None = None,
) -> CatalogSearch:
    """List the certified images of a repository that match the request, and write them as a page into `html`.

    They must have the GPU packages in `packages`.
    The keys are those in `key_files`, else in GPUENV_PUBLIC_KEY. With neither, no signature is checked.
    """
    request = expand_auto(request or Request(), matrix=matrix)
    keys = load_public_keys(key_files) if key_files or os.environ.get(PUBLIC_KEY_VARIABLE) else None
    whole = read_catalog(repository, keys)
    matching = whole.matching(request, packages=packages, matrix=matrix)
    return CatalogSearch(matching, len(whole.images), write_page(matching, html, keys, matrix=matrix) if html else None)
