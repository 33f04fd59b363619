import textwrap

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa, x25519
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat

from gpuenv.errors import InputError
from gpuenv.publish import PublicKey, generate_keys, load_public_keys, load_signing_key


def test_keygen_writes_a_private_file_and_never_overwrites(gpuenv, tmp_path):
    status, made = gpuenv("keygen", tmp_path / "lab", "--json")
    private = tmp_path / "lab.key"
    assert (status, private.stat().st_mode & 0o777) == (0, 0o600)
    assert load_public_keys([tmp_path / "lab.pub"])[0].fingerprint == made["fingerprint"]
    assert gpuenv("keygen", tmp_path / "lab")[0] == 2
    assert load_signing_key(private).public.fingerprint == made["fingerprint"]


def test_a_password_protects_the_key(gpuenv, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUENV_KEY_PASSWORD", "hunter2")
    gpuenv("keygen", tmp_path / "lab")
    load_signing_key(tmp_path / "lab.key")
    monkeypatch.setenv("GPUENV_KEY_PASSWORD", "other")
    with pytest.raises(InputError, match="does not open"):
        load_signing_key(tmp_path / "lab.key")
    monkeypatch.delenv("GPUENV_KEY_PASSWORD")
    with pytest.raises(InputError, match="protected by a password"):
        load_signing_key(tmp_path / "lab.key")
    load_signing_key(tmp_path / "lab.key", ask_password=lambda: "hunter2")


@pytest.mark.parametrize(
    ("make", "form", "password"),
    [
        (lambda: ec.generate_private_key(ec.SECP256R1()), PrivateFormat.TraditionalOpenSSL, b"hunter2"),
        (lambda: ec.generate_private_key(ec.SECP384R1()), PrivateFormat.PKCS8, None),
        (lambda: rsa.generate_private_key(65537, 2048), PrivateFormat.TraditionalOpenSSL, None),
        (ed25519.Ed25519PrivateKey.generate, PrivateFormat.PKCS8, b"hunter2"),
    ],
)
def test_standard_pem_keys_sign(tmp_path, make, form, password):
    protection = serialization.BestAvailableEncryption(password) if password else serialization.NoEncryption()
    (tmp_path / "key").write_bytes(make().private_bytes(Encoding.PEM, form, protection))
    key = load_signing_key(tmp_path / "key", ask_password=lambda: "hunter2")
    assert key.public.signed(b"text", key.sign(b"text"))
    assert not key.public.signed(b"other", key.sign(b"text"))


@pytest.mark.parametrize(
    "mangle",
    [
        lambda pem: pem.replace("\n", "\r\n"),
        lambda pem: pem.replace("\n", " "),
        lambda pem: pem.replace("\n", "\\n"),
        lambda pem: "Our key:\n" + textwrap.indent(pem, "    "),
    ],
)
def test_a_key_survives_what_ci_settings_do_to_it(ours, monkeypatch, mangle):
    monkeypatch.setenv("GPUENV_SIGNING_KEY", mangle(ours.private.read_text()))
    monkeypatch.setenv("GPUENV_PUBLIC_KEY", mangle(ours.public.read_text()))
    assert load_signing_key().public.pem == load_public_keys()[0].pem == ours.key.public.pem


def test_the_wrong_file_is_named_as_such(ours, tmp_path):
    with pytest.raises(InputError, match="no private key"):
        load_signing_key(ours.public)
    with pytest.raises(InputError, match="no public key"):
        load_public_keys([ours.private])
    pem = ours.private.read_text()
    unusable = x25519.X25519PrivateKey.generate().private_bytes(
        Encoding.PEM, PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    for text, cause in [
        (pem[:100], "no complete PEM"),
        (pem[:60] + pem[70:], "damaged"),
        (pem.replace("PRIVATE", "ENCRYPTED SIGSTORE PRIVATE"), "cosign's own format"),
        (unusable.decode(), "does not sign with"),
    ]:
        (tmp_path / "key").write_text(text)
        with pytest.raises(InputError, match=cause):
            load_signing_key(tmp_path / "key")


def test_a_key_given_in_place_of_its_file_name_is_not_printed(gpuenv, ours, repository):
    pem = ours.private.read_text()
    status, printed = gpuenv("withdraw", f"{repository}:1", "--reason", "x", f"--key={pem}")
    assert (status, "GPUENV_SIGNING_KEY" in printed) == (2, True)
    assert not any(line in printed + repr(ours.key) for line in pem.splitlines())


@pytest.mark.parametrize("entered", ["secret", "secret\n", "secret\r\n"])
@pytest.mark.parametrize("made_with", ["secret", "secret\n", "secret\r\n"])
def test_a_line_break_after_the_password_never_locks_a_key(tmp_path, monkeypatch, made_with, entered):
    new = generate_keys(tmp_path / "new.key", tmp_path / "new.pub", made_with)
    serialization.load_pem_private_key((tmp_path / "new.key").read_bytes(), b"secret")
    old = ec.generate_private_key(ec.SECP256R1())
    as_released = serialization.BestAvailableEncryption(made_with.encode())
    (tmp_path / "old.key").write_bytes(
        old.private_bytes(serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, as_released)
    )
    monkeypatch.setenv("GPUENV_KEY_PASSWORD", entered)
    assert load_signing_key(tmp_path / "new.key").public.pem == new.public.pem
    assert load_signing_key(tmp_path / "old.key").public.pem == PublicKey(old.public_key()).pem


def test_a_password_of_only_a_line_break_makes_no_unprotected_key(tmp_path):
    with pytest.raises(InputError, match="only a line break"):
        generate_keys(tmp_path / "new.key", tmp_path / "new.pub", "\n")
    assert not (tmp_path / "new.key").exists()
