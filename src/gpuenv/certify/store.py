"""Certificates as local files, kept by the content of their image."""

from pathlib import Path

from gpuenv.certify.certificate import FORMAT, Certificate, standing
from gpuenv.image_identity import ImageContent
from gpuenv.parsing.documents import parse_json, validate_stored
from gpuenv.system.files import read_text, write_text
from gpuenv.system.paths import cache_dir, user_data_dir


def read_certificate(path: Path) -> Certificate:
    remedy = "Use a file that `gpuenv certify` wrote; move a damaged one away."
    data = parse_json(read_text(path), str(path), remedy)
    return validate_stored(Certificate, data, newest_format=FORMAT, source=str(path), remedy=remedy)


def write_certificate(certificate: Certificate, path: Path) -> None:
    write_text(path, certificate.model_dump_json(indent=2) + "\n")


def keep_certificate(certificate: Certificate) -> Path:
    """Adds it to those that this user holds for its image."""
    path = _folder(user_data_dir(), certificate.content) / certificate.file_name
    write_certificate(certificate, path)
    return path


def kept_certificates(content: ImageContent) -> tuple[Certificate, ...]:
    """Those in the user's data folder, and those that gpuenv 0.1 kept in the cache."""
    paths = {path.name: path for top in (cache_dir(), user_data_dir()) for path in _folder(top, content).glob("*.json")}
    found = (read_certificate(paths[name]) for name in sorted(paths))
    return tuple(certificate for certificate in found if certificate.content == content)


def _folder(top: Path, content: ImageContent) -> Path:
    return top / "certificates" / content.digest.removeprefix("sha256:")


def save_failure(content: ImageContent, reason: str | None) -> None:
    """Remembers why the image's latest examination failed, or with None that it did not."""
    if reason:
        write_text(_failure_file(content), reason)
    else:
        _failure_file(content).unlink(missing_ok=True)


def known_failure(content: ImageContent) -> str | None:
    """Why the image failed when it was last examined here, or else on which GPU a failure still stands."""
    if (path := _failure_file(content)).is_file():
        return read_text(path)
    failures = (found for found in standing(kept_certificates(content)).values() if found.result == "failed")
    return next((f"It failed on the {failure.gpus[0].name}." for failure in failures), None)


def _failure_file(content: ImageContent) -> Path:
    return user_data_dir() / "failures" / content.digest.removeprefix("sha256:")
