"""Creating a key pair by name, and publishing and searching with keys that are in files or variables."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from gpuenv.certify import read_certificate
from gpuenv.engine import connect
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.publish.catalog import Catalog, read_catalog
from gpuenv.publish.catalog_html import write_page
from gpuenv.publish.keys import PUBLIC_KEY_VARIABLE, generate_keys, load_public_keys, load_signing_key
from gpuenv.publish.push import Publication, publish, publish_candidate
from gpuenv.resolver import Request, expand_auto
from gpuenv.system.paths import expand_home
from gpuenv.system.secret_variables import PASSWORD_VARIABLE


@dataclass(frozen=True)
class KeyFiles:
    """The files of a new key pair."""

    private_key: Path
    public_key: Path
    fingerprint: str
    has_password: bool


@dataclass(frozen=True)
class CatalogSearch:
    """The result of `search_catalog`."""

    catalog: Catalog
    """It holds only the matching images."""
    total: int
    """The number of images before filtering."""
    page: Path | None
    """The static page, if one was written."""


def create_key_pair(name: str = "gpuenv", ask_password: Callable[[], str] | None = None) -> KeyFiles:
    """Write NAME.key and NAME.pub. The password is GPUENV_KEY_PASSWORD if that is set, else `ask_password` gives it."""
    private, public = (expand_home(name.removesuffix(".key") + suffix) for suffix in (".key", ".pub"))
    password = os.environ.get(PASSWORD_VARIABLE)
    if password is None and ask_password:
        password = ask_password()
    return KeyFiles(private, public, generate_keys(private, public, password).public.fingerprint, bool(password))


def publish_image(
    image: str,
    repository: str,
    *,
    key_file: Path | None = None,
    ask_password: Callable[[], str] | None = None,
    certificate_paths: Sequence[Path] = (),
    tags: Sequence[str] = (),
    candidate: bool = False,
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Publication:
    """Load the key and the certificates, connect to the engine, and `publish` the image.

    `certificate_paths` are files, or folders of them. With `candidate`, it calls `publish_candidate` and needs no key.
    """
    if candidate:
        if key_file or certificate_paths or tags:
            raise InputError(
                "A candidate is neither signed nor tagged.",
                "Leave out the key, the certificates and the tags.",
                settings=("key", "certificate", "tag"),
            )
        with connect() as engine:
            return publish_candidate(engine, image, repository, progress)
    key = load_signing_key(key_file, ask_password)
    certificates = [read_certificate(file) for path in certificate_paths for file in _certificate_files(path)]
    with connect() as engine:
        return publish(engine, image, repository, key, certificates=certificates, tags=tags, progress=progress)


def search_catalog(
    repository: str, request: Request | None = None, *, key_files: Sequence[Path] = (), html: Path | None = None
) -> CatalogSearch:
    """List the certified images of a repository that match the request, and write them as a page into `html`.

    The keys are those in `key_files`, else in GPUENV_PUBLIC_KEY. With neither, no signature is checked.
    """
    request = expand_auto(request or Request())
    keys = load_public_keys(key_files) if key_files or os.environ.get(PUBLIC_KEY_VARIABLE) else None
    whole = read_catalog(repository, keys)
    matching = whole.matching(request)
    return CatalogSearch(matching, len(whole.images), write_page(matching, html, keys) if html else None)


def _certificate_files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no certificate (*.json).", "Give the folder of `gpuenv certify --output`.")
    return files
