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
from gpuenv.system.paths import expand_home
from gpuenv.system.secret_variables import PASSWORD_VARIABLE, SIGNING_KEY_VARIABLE

PUBLIC_KEY_VARIABLE = "GPUENV_PUBLIC_KEY"

_MIN_RSA_BITS = 2048
_PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z ]{1,40})-----((?:[^-]|-(?!-))*)-----END \1-----")
_KEY_MATERIAL = re.compile(r"-----|PRIVATE KEY|[A-Za-z0-9+]{60}|^[A-Za-z0-9+/=\s]{150,}$")
_USABLE = f"Use an ECDSA, Ed25519 or RSA key (of {_MIN_RSA_BITS} bits or more) as PEM. `gpuenv keygen` makes one."


@dataclass(frozen=True)
class PublicKey:
    """A publisher's public key, which verifies signatures. `load_public_keys` reads them."""

    _key: Any

    @property
    def pem(self) -> str:
        """The key as PEM text."""
        return str(self._key.public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo).decode())

    @property
    def fingerprint(self) -> str:
        """The SHA-256 of its DER form, in base64."""
        der = self._key.public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
        return base64.b64encode(hashlib.sha256(der).digest()).decode()

    def signed(self, message: bytes, signature: bytes) -> bool:
        """Return whether `signature` is this key's signature of `message`."""
        try:
            self._key.verify(signature, message, *_scheme(self._key, "The key"))
        except InvalidSignature:
            return False
        return True


@dataclass(frozen=True)
class SigningKey:
    """A publisher's private key. `load_signing_key` reads one, and `generate_keys` makes one."""

    _key: Any = field(repr=False)

    @property
    def public(self) -> PublicKey:
        """The public key of the pair."""
        return PublicKey(self._key.public_key())

    def sign(self, message: bytes) -> bytes:
        """Return the signature of `message`."""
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
    """Write a new ECDSA P-256 key pair, and return its signing key.

    It never overwrites a file. Line breaks at the end of the password are ignored.
    """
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
    """Read a private key from `path`, or else from GPUENV_SIGNING_KEY.

    An encrypted key's password comes from GPUENV_KEY_PASSWORD, or else from `ask_password`.
    """
    source, blocks = _read_pem(path, SIGNING_KEY_VARIABLE, "a signing key")
    label, pem = next((block for block in blocks if block[0].endswith("PRIVATE KEY")), ("", b""))
    if not label:
        raise InputError(f"{source} holds no private key.", "Signing needs the private key of the pair: NAME.key.")
    if "SIGSTORE" in label or "COSIGN" in label or "OPENSSH" in label:
        program = "OpenSSH" if "OPENSSH" in label else "cosign"
        raise InputError(f"{source} is in {program}'s own format, which is not standard PEM.", _USABLE)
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
    entered = os.environ.get(PASSWORD_VARIABLE) or (ask_password and ask_password())
    if not entered:
        raise InputError(f"{source} is protected by a password.", f"Put the password in {PASSWORD_VARIABLE}.")
    bare = entered.rstrip("\r\n")
    # gpuenv 0.1.0 encrypted a key with the line break that its password ended in.
    for password in dict.fromkeys([bare, entered, f"{bare}\n", f"{bare}\r\n", f"{bare}\r"]):
        with suppress(ValueError, TypeError, UnsupportedAlgorithm):
            return serialization.load_pem_private_key(pem, password.encode())
    raise InputError(f"The password does not open {source}.", f"Check {PASSWORD_VARIABLE}.")


def load_public_keys(paths: Sequence[Path] = ()) -> tuple[PublicKey, ...]:
    """Read every public key in these files, or else in GPUENV_PUBLIC_KEY."""
    keys = []
    for path in paths or (None,):
        source, blocks = _read_pem(path, PUBLIC_KEY_VARIABLE, "the publisher's public key")
        if not (pems := [pem for label, pem in blocks if label.endswith("PUBLIC KEY")]):
            raise InputError(f"{source} holds no public key.", "Verifying needs the public key of the pair: NAME.pub.")
        for pem in pems:
            try:
                key = serialization.load_pem_public_key(pem)
            except (ValueError, UnsupportedAlgorithm):
                raise InputError(f"The key in {source} is damaged.", "Get it from the publisher again.") from None
            _scheme(key, source)
            keys.append(PublicKey(key))
    return tuple(keys)


def _read_pem(path: Path | None, variable: str, noun: str) -> tuple[str, list[tuple[str, bytes]]]:
    if path and _KEY_MATERIAL.search(str(path)) and not os.access(path, os.F_OK):
        raise InputError(
            "A key's text was given where the name of its file belongs.",
            f"Put its text in {variable}, or name the file.",
            settings=("key",),
        )
    source, text = (str(path), read_text(path)) if path else (variable, os.environ.get(variable, ""))
    if not path and not text.strip():
        raise InputError(
            f"This needs {noun}.", f"Put the key's text in {variable}, or name its file.", settings=("key",)
        )
    blocks = [(label, _rewrap(label, body)) for label, body in _PEM_BLOCK.findall(text.replace("\\n", "\n"))]
    if not blocks:
        raise InputError(f"{source} holds no complete PEM key, from -----BEGIN to -----END.", _USABLE)
    return source, blocks


def _rewrap(label: str, body: str) -> bytes:
    """Restore a PEM block's layout. CI settings and e-mail indent a key, or turn its line breaks into spaces."""
    has_headers = ":" in body
    lines = map(str.strip, body.strip().splitlines()) if has_headers else textwrap.wrap("".join(body.split()), 64)
    return "\n".join([f"-----BEGIN {label}-----", *lines, f"-----END {label}-----\n"]).encode()


@dataclass(frozen=True)
class KeyFiles:
    """The files of a new key pair."""

    private_key: Path
    """The file to keep secret."""
    public_key: Path
    """The file to hand out."""
    fingerprint: str
    """A hash by which to recognise the key."""
    has_password: bool
    """Whether the private key is encrypted."""


def create_key_pair(name: str = "gpuenv", ask_password: Callable[[], str] | None = None) -> KeyFiles:
    """Write NAME.key and NAME.pub. The password is GPUENV_KEY_PASSWORD if that is set, else `ask_password` gives it."""
    private, public = (expand_home(name.removesuffix(".key") + suffix) for suffix in (".key", ".pub"))
    password = os.environ.get(PASSWORD_VARIABLE)
    if password is None and ask_password:
        password = ask_password()
    return KeyFiles(private, public, generate_keys(private, public, password).public.fingerprint, bool(password))
