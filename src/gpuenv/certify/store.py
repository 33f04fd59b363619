"""Certificates as local files, kept by the content of their image."""

from pathlib import Path

from gpuenv.certify.certificate import FORMAT, Certificate
from gpuenv.content import ImageContent
from gpuenv.files import read_text, write_text
from gpuenv.paths import cache_dir
from gpuenv.stored import parse_json, validate_stored


def read_certificate(path: Path) -> Certificate:
    remedy = "Use a file that `gpuenv certify` wrote; move a damaged one away."
    data = parse_json(read_text(path), str(path), remedy)
    return validate_stored(Certificate, data, newest_format=FORMAT, source=str(path), remedy=remedy)


def write_certificate(certificate: Certificate, path: Path) -> None:
    write_text(path, certificate.model_dump_json(indent=2) + "\n")


def keep_certificate(certificate: Certificate) -> Path:
    """Adds it to those that this host holds for its image."""
    path = _folder(certificate.content) / certificate.file_name
    write_certificate(certificate, path)
    return path


def kept_certificates(content: ImageContent) -> tuple[Certificate, ...]:
    found = map(read_certificate, sorted(_folder(content).glob("*.json")))
    return tuple(each for each in found if each.content == content)


def _folder(content: ImageContent) -> Path:
    return cache_dir() / "certificates" / content.digest.removeprefix("sha256:")
