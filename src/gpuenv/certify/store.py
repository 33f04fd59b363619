"""The local certificate store, in which an image's content is the key."""

from pathlib import Path

from pydantic import ValidationError

from gpuenv.certify.certificate import FORMAT, Certificate, standing
from gpuenv.certify.facts import RunFacts
from gpuenv.errors import InputError
from gpuenv.image_identity import ImageContent
from gpuenv.model import describe_problems
from gpuenv.parsing.documents import parse_json, validate_stored
from gpuenv.system.files import read_text, write_text
from gpuenv.system.paths import CacheFolder, cache_dir, user_data_dir

# Not .json, since gpuenv 0.1 takes every such file in a folder for a certificate.
_FACTS_SUFFIX = ".facts"


def read_certificate(path: Path) -> Certificate:
    """Read a certificate from a JSON file. Raise InputError if it is damaged or of a newer format."""
    remedy = "Use a file that `gpuenv certify` wrote; move a damaged one away."
    data = parse_json(read_text(path), str(path), remedy)
    return validate_stored(Certificate, data, newest_format=FORMAT, source=str(path), remedy=remedy)


def read_facts(certificate: Certificate, path: Path) -> RunFacts | None:
    """Read the facts beside the certificate in `path`, if any. Raise InputError if they are damaged or another's."""
    if not (file := path.with_suffix(_FACTS_SUFFIX)).is_file():
        return None
    remedy = "Use the file that `gpuenv certify` wrote with the certificate, or move this one away."
    try:
        facts = RunFacts.model_validate(parse_json(read_text(file), str(file), remedy))
    except ValidationError as error:
        raise InputError(f"{file} does not hold a run's facts: {describe_problems(error)}.", remedy) from error
    if not facts.belong_to(certificate):
        raise InputError(f"{file} belongs to another certificate than {path.name}.", remedy)
    return facts


def write_certificate(certificate: Certificate, path: Path, facts: RunFacts | None = None) -> None:
    """Write a certificate to a JSON file, and its facts beside it, with the suffix `.facts`."""
    if facts:  # First, so that an interruption leaves no certificate without them.
        write_text(path.with_suffix(_FACTS_SUFFIX), facts.model_dump_json(indent=2) + "\n")
    write_text(path, certificate.model_dump_json(indent=2) + "\n")


def keep_certificate(certificate: Certificate, facts: RunFacts | None = None) -> Path:
    """Add a certificate and its facts to this user's store, and return its path."""
    write_certificate(certificate, _kept_path(certificate), facts)
    return _kept_path(certificate)


def kept_facts(certificate: Certificate) -> RunFacts | None:
    """Return the facts that this user's store has beside a certificate, if any."""
    return read_facts(certificate, _kept_path(certificate))


def kept_certificates(content: ImageContent) -> tuple[Certificate, ...]:
    """Return the stored certificates of an image: those in the user's data folder, and gpuenv 0.1's in the cache."""
    paths = {path.name: path for top in (cache_dir(), user_data_dir()) for path in _folder(top, content).glob("*.json")}
    certificates = (read_certificate(paths[name]) for name in sorted(paths))
    return tuple(certificate for certificate in certificates if certificate.content == content)


def _kept_path(certificate: Certificate) -> Path:
    return _folder(user_data_dir(), certificate.content) / certificate.file_name


def _folder(top: Path, content: ImageContent) -> Path:
    return top / CacheFolder.CERTIFICATES / content.digest.removeprefix("sha256:")


def save_failure(content: ImageContent, reason: str | None) -> None:
    """Record why an image's latest test failed. None clears the record."""
    if reason:
        write_text(_failure_file(content), reason)
    else:
        _failure_file(content).unlink(missing_ok=True)


def known_failure(content: ImageContent) -> str | None:
    """Return why an image failed its latest test on this host, or else on which GPU it failed, or None."""
    if (path := _failure_file(content)).is_file():
        return read_text(path)
    failures = (
        certificate for certificate in standing(kept_certificates(content)).values() if certificate.result == "failed"
    )
    return next((f"It failed on the {failure.gpus[0].name}." for failure in failures), None)


def _failure_file(content: ImageContent) -> Path:
    return user_data_dir() / "failures" / content.digest.removeprefix("sha256:")
