"""Signing keys and public keys, as PEM. No message here repeats any part of a key."""

import base64
import hashlib
import os
import re
import textwrap
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat

from gpuenv.errors import InputError
from gpuenv.system.files import read_text
from gpuenv.system.secret_variables import PASSWORD_VARIABLE, SIGNING_KEY_VARIABLE

PUBLIC_KEY_VARIABLE = "GPUENV_PUBLIC_KEY"

_MIN_RSA_BITS = 2048
_PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z ]{1,40})-----((?:[^-]|-(?!-))*)-----END \1-----")
_KEY_MATERIAL = re.compile(r"-----|PRIVATE KEY|[A-Za-z0-9+]{60}|^[A-Za-z0-9+/=\s]{150,}$")
_USABLE = f"Use an ECDSA, Ed25519 or RSA key (of {_MIN_RSA_BITS} bits or more) as PEM. `gpuenv keygen` makes one."


@dataclass(frozen=True)
class PublicKey:
    _key: Any

    @property
    def pem(self) -> str:
        return str(self._key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode())

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of its DER form, in base64."""
        der = self._key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        return base64.b64encode(hashlib.sha256(der).digest()).decode()

    def signed(self, message: bytes, signature: bytes) -> bool:
        try:
            self._key.verify(signature, message, *_scheme(self._key, "The key"))
        except InvalidSignature:
            return False
        return True


@dataclass(frozen=True)
class SigningKey:
    _key: Any = field(repr=False)

    @property
    def public(self) -> PublicKey:
        return PublicKey(self._key.public_key())

    def sign(self, message: bytes) -> bytes:
        return bytes(self._key.sign(message, *_scheme(self._key.public_key(), "The key")))


def _scheme(public: object, source: str) -> tuple[object, ...]:
    if isinstance(public, ec.EllipticCurvePublicKey):
        return (ec.ECDSA(hashes.SHA256()),)
    if isinstance(public, rsa.RSAPublicKey) and public.key_size >= _MIN_RSA_BITS:
        return (padding.PKCS1v15(), hashes.SHA256())
    if isinstance(public, ed25519.Ed25519PublicKey):
        return ()
    raise InputError(f"{source} is of a kind that gpuenv does not sign with.", _USABLE)


def generate_keys(private_path: Path, public_path: Path, password: str | None = None) -> SigningKey:
    """Writes a new ECDSA P-256 pair. It never overwrites a file. A line break at a password's end is no part of it."""
    if password and not (password := password.rstrip("\r\n")):
        raise InputError("The password is only a line break.", f"Check {PASSWORD_VARIABLE}, or unset it for none.")
    for path in (private_path, public_path):
        if os.path.lexists(path):
            raise InputError(f"{path} exists, and a key is never overwritten.", "Choose another name, or move it away.")
    key = ec.generate_private_key(ec.SECP256R1())
    protection = serialization.BestAvailableEncryption(password.encode()) if password else serialization.NoEncryption()
    private_path.parent.mkdir(parents=True, exist_ok=True)
    with open(private_path, "xb", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
        file.write(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, protection))
    public_path.write_text(PublicKey(key.public_key()).pem)
    return SigningKey(key)


def load_signing_key(path: Path | None = None, ask_password: Callable[[], str] | None = None) -> SigningKey:
    """From the file, else from GPUENV_SIGNING_KEY. The password is GPUENV_KEY_PASSWORD, else it is asked for."""
    source, blocks = _read_pem(path, SIGNING_KEY_VARIABLE, "a signing key")
    label, pem = next((block for block in blocks if block[0].endswith("PRIVATE KEY")), ("", b""))
    if not label:
        raise InputError(f"{source} holds no private key.", "Signing takes the private key of the pair: NAME.key.")
    if "SIGSTORE" in label or "COSIGN" in label or "OPENSSH" in label:
        maker = "OpenSSH" if "OPENSSH" in label else "cosign"
        raise InputError(f"{source} is in {maker}'s own format, which is not standard PEM.", _USABLE)
    if b"ENCRYPTED" in pem:
        key = _decrypted(pem, source, ask_password)
    else:
        try:
            key = serialization.load_pem_private_key(pem, None)
        except (ValueError, TypeError, UnsupportedAlgorithm):
            raise InputError(f"The key in {source} is damaged.", _USABLE) from None
    _scheme(key.public_key(), source)
    return SigningKey(key)


def _decrypted(pem: bytes, source: str, ask_password: Callable[[], str] | None) -> Any:
    given = os.environ.get(PASSWORD_VARIABLE) or (ask_password and ask_password())
    if not given:
        raise InputError(f"{source} is protected by a password.", f"Put the password in {PASSWORD_VARIABLE}.")
    bare = given.rstrip("\r\n")
    # gpuenv 0.1.0 encrypted a key with the line break that its password ended in.
    for password in dict.fromkeys([bare, given, f"{bare}\n", f"{bare}\r\n", f"{bare}\r"]):
        with suppress(ValueError, TypeError, UnsupportedAlgorithm):
            return serialization.load_pem_private_key(pem, password.encode())
    raise InputError(f"The password does not open {source}.", f"Check {PASSWORD_VARIABLE}.")


def load_public_keys(paths: Sequence[Path] = ()) -> tuple[PublicKey, ...]:
    """Every key in these files, else in GPUENV_PUBLIC_KEY."""
    keys = []
    for path in paths or (None,):
        source, blocks = _read_pem(path, PUBLIC_KEY_VARIABLE, "the publisher's public key")
        if not (found := [pem for label, pem in blocks if label.endswith("PUBLIC KEY")]):
            raise InputError(f"{source} holds no public key.", "Verifying takes the public key of the pair: NAME.pub.")
        for pem in found:
            try:
                key = serialization.load_pem_public_key(pem)
            except (ValueError, UnsupportedAlgorithm):
                raise InputError(f"The key in {source} is damaged.", "Get it from the publisher again.") from None
            _scheme(key, source)
            keys.append(PublicKey(key))
    return tuple(keys)


def _read_pem(path: Path | None, variable: str, noun: str) -> tuple[str, list[tuple[str, bytes]]]:
    if path and _KEY_MATERIAL.search(str(path)) and not os.access(path, os.F_OK):
        raise InputError("--key takes the name of a file, and this looks like a key.", f"Put its text in {variable}.")
    source, text = (str(path), read_text(path)) if path else (variable, os.environ.get(variable, ""))
    if not path and not text.strip():
        raise InputError(f"This needs {noun}.", f"Add --key FILE, or put the file's text in {variable}.")
    blocks = [(label, _rewrap(label, body)) for label, body in _PEM_BLOCK.findall(text.replace("\\n", "\n"))]
    if not blocks:
        raise InputError(f"{source} holds no whole PEM key, from -----BEGIN to -----END.", _USABLE)
    return source, blocks


def _rewrap(label: str, body: str) -> bytes:
    """CI settings and e-mail indent a key, or turn its line breaks into spaces."""
    has_headers = ":" in body
    lines = map(str.strip, body.strip().splitlines()) if has_headers else textwrap.wrap("".join(body.split()), 64)
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"]).encode()
