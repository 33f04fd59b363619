"""What the publishing commands call: each function loads the keys and, if it needs one, connects to the engine."""

from collections.abc import Callable, Sequence
from pathlib import Path

from gpuenv.certify import read_certificate, read_facts
from gpuenv.engine import connect
from gpuenv.errors import InputError
from gpuenv.matrix import Matrix
from gpuenv.progress import SILENT, Progress
from gpuenv.publish.keys import load_public_keys, load_signing_key
from gpuenv.publish.pull_image import Pulled, pull
from gpuenv.publish.push import Publication, publish, publish_candidate, withdraw
from gpuenv.publish.verification import Verification, verify
from gpuenv.resolver import Request, default_to_host_gpus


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

    `certificate_paths` are files, or folders of them; the facts beside each are published too.
    With `candidate`, it calls `publish_candidate` and needs no key.
    """
    if candidate:
        if key_file or certificate_paths or tags:
            raise InputError(
                "A candidate is neither signed nor tagged.",
                "Leave out the key, the certificates and the tags.",
                settings=("key", "certificate", "tag"),
            )
        with connect() as engine:
            return publish_candidate(engine, image, repository, progress, matrix=matrix)
    key = load_signing_key(key_file, ask_password)
    files = [file for path in certificate_paths for file in _certificate_files(path)]
    certificates = [read_certificate(file) for file in files]
    facts = list(filter(None, map(read_facts, certificates, files)))
    with connect() as engine:
        return publish(
            engine,
            image,
            repository,
            key,
            certificates=certificates,
            facts=facts,
            tags=tags,
            progress=progress,
            matrix=matrix,
        )


def withdraw_published(
    reference: str, reason: str, *, key_file: Path | None = None, ask_password: Callable[[], str] | None = None
) -> str:
    """Load the signing key and `withdraw` an image."""
    return withdraw(reference, reason, load_signing_key(key_file, ask_password))


def verify_published(
    reference: str,
    request: Request | None = None,
    *,
    key_files: Sequence[Path] = (),
    packages: Sequence[str] = (),
    matrix: Matrix | None = None,
) -> Verification:
    """Load the public keys and `verify` an image, for this host's GPUs and driver unless the request names a GPU."""
    keys = load_public_keys(key_files)
    return verify(reference, keys, default_to_host_gpus(request or Request(), matrix), packages=packages, matrix=matrix)


def pull_published(
    source: str,
    request: Request | None = None,
    *,
    key_files: Sequence[Path] = (),
    packages: Sequence[str] = (),
    progress: Progress = SILENT,
    matrix: Matrix | None = None,
) -> Pulled:
    """Load the public keys and `pull` an image, for this host's GPUs and driver unless the request names a GPU."""
    keys, request = load_public_keys(key_files), default_to_host_gpus(request or Request(), matrix)
    with connect() as engine:
        return pull(engine, source, keys, request, progress, packages=packages, matrix=matrix)


def _certificate_files(path: Path) -> list[Path]:
    files = sorted(path.glob("*.json")) if path.is_dir() else [path]
    if not files:
        raise InputError(f"{path} holds no certificate (*.json).", "Give the folder of `gpuenv certify --output`.")
    return files
