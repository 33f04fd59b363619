"""Files that users hand over: each is refused by the real command, under a cap on memory and time."""

import json
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

from gpuenv.certify import read_certificate
from gpuenv.errors import InputError
from gpuenv.fleet import read_fleet
from gpuenv.lock import format_lock, parse_lock, read_lock
from gpuenv.project import find_project, read_inputs
from gpuenv.project.requirements_file import Requirements
from gpuenv.resolver.logs import scan
from support.capped import capped, refusal
from support.images import tar_of

SAMPLES = Path(__file__).parents[1] / "formats"
LOCK = (SAMPLES / "lock-1.yaml").read_text()
CERTIFICATE = json.loads((SAMPLES / "certificate-1.json").read_text())
LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)) + "format: *a12"

_LOCKED = "lock --locked --framework mxnet --gpu t4"
COMMANDS = {
    "gpuenv.yaml": _LOCKED,
    "requirements.txt": f"{_LOCKED} -r requirements.txt",
    "own.toml": f"{_LOCKED} -r own.toml",
    "fleet.yaml": "plan fleet.yaml",
    "gpuenv.lock": "render --offline --lock gpuenv.lock",
    "certificate.json": "publish localhost/absent 127.0.0.1:1/absent --key key --certificate certificate.json",
    "all.tar": "cache load all.tar",
}
READERS = {
    "gpuenv.yaml": lambda path: read_inputs(find_project(path)),
    "requirements.txt": lambda path: Requirements().read(path),
    "own.toml": lambda path: Requirements().read(path),
    "fleet.yaml": read_fleet,
    "gpuenv.lock": read_lock,
    "certificate.json": read_certificate,
}


@pytest.fixture(autouse=True)
def _key_for_publish(tmp_path):
    key = ec.generate_private_key(ec.SECP256R1())
    (tmp_path / "key").write_bytes(key.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()))


def archive(**index):
    return tar_of({"gpuenv-archive.json": json.dumps({"format": 1, "lock": LOCK} | index, separators=",:")})


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def cases(table):
    """The contents are made only for the case that runs, since some are large."""
    return pytest.mark.parametrize(("name", "content", "words"), table.values(), ids=table)


@cases(
    {
        "laughs": ("gpuenv.yaml", lambda: LAUGHS, "100,000 values, with its aliases"),
        "fleet's aliases": ("fleet.yaml", lambda: "gpus: [&a {gpu: t4}," + "*a," * 60_000 + "]", "100,000 values"),
        "continued": ("requirements.txt", lambda: "a \\\n" * 500_000, "20,000 characters"),
        "dotted": ("own.toml", lambda: "a." * 100_000 + "a = 1", "nested more than 20"),
        "faulty lock": ("gpuenv.lock", lambda: "format: 1\npip: [" + "1," * 99_000 + "]", "not a valid lock"),
        "deep JSON": ("certificate.json", lambda: "[" * 1_000_000, "nested more than 20"),
        "wide index": ("all.tar", lambda: archive(base={"layers": [1] * 4_000_000}), "100,000 values"),
    }
)
def test_a_bomb_is_refused(tmp_path, name, content, words):
    write(tmp_path / name, content())
    assert words in refusal(*COMMANDS[name].split(), cwd=tmp_path)


@cases(
    {
        "project": ("gpuenv.yaml", lambda: "later: key\nformat: 2", "format 2"),
        "fleet": ("fleet.yaml", lambda: "later: key\nformat: 1.1", "format 1.1"),
        "lock": ("gpuenv.lock", lambda: LOCK.replace("format: 1", "format: '5'\nlater: key"), "format 5"),
        "certificate": ("certificate.json", lambda: json.dumps(CERTIFICATE | {"format": 2, "later": 1}), "format 2"),
        "archive": ("all.tar", lambda: archive(format=3, later=1), "an archive of format 3"),
        "archive's lock": ("all.tar", lambda: archive(lock="format: 5"), "a lock of format 5"),
    }
)
def test_a_newer_format_asks_for_a_newer_gpuenv_and_is_left_as_it_is(tmp_path, name, content, words):
    before = write(tmp_path / name, content()).read_bytes()
    message = refusal(*COMMANDS[name].split(), cwd=tmp_path)
    assert words in message
    assert message.endswith("Upgrade gpuenv.")
    assert (tmp_path / name).read_bytes() == before


@cases(
    {
        "aliases": ("gpuenv.yaml", lambda: "pip:\n- &a |\n" + "  a\n" * 20_000 + "- *a\n" * 20_000, "1,000,000 char"),
        "many": ("requirements.txt", lambda: "--pre\n" * 600_000, "10,000 requirements"),
        "wide lock": ("gpuenv.lock", lambda: "format: 1\npip: [" + "{}," * 1_300_000 + "]", "100,000 values"),
        "base 60": ("gpuenv.lock", lambda: "format: 1" + ":1" * 1_000_000, "100 digits"),
        "deep": ("gpuenv.yaml", lambda: "pip: " + "[" * 90_000, "nested more than 20"),
        "holds itself": ("gpuenv.yaml", lambda: "format: &a [*a]", "aliases written out"),
        "long": ("fleet.yaml", lambda: "#" * 200_001, "200,000 characters"),
        "long list": ("gpuenv.yaml", lambda: "gpus: " + "t4," * 10_001, "more than 10,000"),
        "long value": ("gpuenv.yaml", lambda: "apt: " + "_" * 100_000, "not a Debian package"),
        "zero": ("gpuenv.yaml", lambda: r'files: "a\0b"', "not text"),
        "half a character": ("gpuenv.yaml", lambda: r'env: {A: "\ud800"}', "not text"),
        "no character": ("gpuenv.yaml", lambda: r'image: "\UFFFFFFFF"', "not valid YAML"),
        "large": ("requirements.txt", lambda: "#" * (5 << 20), "larger than 4 MB"),
        "brackets": ("requirements.txt", lambda: "a; " + "(" * 5000, "not a Python requirement"),
        "marker": ("requirements.txt", lambda: 'a; os_name ~= "x"', "not a Python requirement"),
        "digits": ("requirements.txt", lambda: "mxnet>2,<" + "9" * 5000, "not a Python requirement"),
        "long name": ("requirements.txt", lambda: "-r " + "a" * 5000, "no file"),
        "signing key": ("requirements.txt", lambda: "-i https://${GPUENV_SIGNING_KEY}@index.test", "would send"),
        "deep TOML": ("own.toml", lambda: "a = " + "[" * 100_000, "nested too deep"),
        "quoted parts": ("own.toml", lambda: "[" + "'a' . \"b\"." * 30 + "c]", "nested more than 20"),
        "long number": ("own.toml", lambda: "a = " + "9" * 5000, "not valid TOML"),
        "tag": ("gpuenv.lock", lambda: "format: !!timestamp x", "does not suit its type"),
        "long key": ("gpuenv.lock", lambda: f"{LOCK}? {'k' * 100_000}\n: 1", "not a valid lock"),
        "nested": ("certificate.json", lambda: '{"format": 1, "a": ' + "[" * 20 + "]" * 20 + "}", "nested more than"),
    }
)
def test_an_odd_file_gets_a_short_message(tmp_path, name, content, words):
    with pytest.raises(InputError, match=words) as caught:
        READERS[name](write(tmp_path / name, content()))
    assert len(caught.value.message) < 600


def test_a_bomb_among_a_sites_matrices_is_refused(tmp_path):
    write(tmp_path / "gpus.yaml", LAUGHS)
    command = ("resolve", "--framework", "jax", "--gpu", "t4")
    assert "100,000 values" in refusal(*command, cwd=tmp_path, env={"GPUENV_MATRICES": str(tmp_path)})


def test_large_real_files_are_within_the_limits(tmp_path):
    lock = read_lock(SAMPLES / "lock-1.yaml")
    assert len(parse_lock(format_lock(lock.model_copy(update={"pip": lock.pip[:1] * 2000})), "lock").pip) == 2000

    found, hashes = Requirements(), f" \\\n    --hash=sha256:{'0' * 64}" * 400
    found.read(write(tmp_path / "r.txt", f"a==1 ; os_name == 'posix'{hashes}\n" + "b==1\n" * 2000))
    assert (str(found.wanted[0]), len(found.wanted)) == ('a==1; os_name == "posix"', 2001)

    fleet = "frameworks: [jax]\ngpus:\n- {gpu: t4, runner: &ours [self-hosted, gpu]}\n- {gpu: a100, runner: *ours}"
    assert read_fleet(write(tmp_path / "fleet.yaml", fleet)).gpus[1].runner == ("self-hosted", "gpu")


def test_a_log_of_endless_lines_is_read_to_its_end(tmp_path):
    with (tmp_path / "log").open("wb") as log:
        log.writelines([b"step\n" * 10_000, *[b"ab " * (1 << 20)] * 20])
        log.write(b"RuntimeError: CUDA error: no kernel image is available for execution on the device")
    ended = capped("diagnose", "log", "--json", cwd=tmp_path)
    assert "no kernel image" in json.dumps(json.loads(ended.stdout)["findings"])


def test_past_its_first_megabytes_only_a_logs_alarming_lines_are_searched():
    log = ["early\n", "x" * (9 << 20) + "\n", "quiet\nerror: loud\n"]
    assert set(scan(log, ["early", "quiet", "loud"], ["error"])) == {"early", "loud"}
