"""Publishing and pulling, with real engines and registries."""

import datetime
import gzip
import ipaddress
import json
import secrets
import subprocess
from contextlib import contextmanager
from itertools import count

import pytest
import zstandard
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL

from gpuenv.certify import keep_certificate, write_certificate
from gpuenv.errors import HostError, InputError, RefusedError
from gpuenv.image_layout import LOCK_PATH
from gpuenv.lock import format_lock, parse_lock
from gpuenv.oci import AccessDeniedError, Manifest, Referrers, Registry, RegistryUnreachableError, parse_reference
from gpuenv.oci.manifests import OCI_MANIFEST, RemoteImage, digest_of_bytes
from gpuenv.progress import SILENT
from gpuenv.publish import check_destination, publish, publish_candidate, pull, verify, withdraw
from gpuenv.publish.attachments import LOCK_TYPE
from gpuenv.publish.bundle import BUNDLE_TYPE, open_bundle
from gpuenv.publish.predicates import TEST_RESULT
from gpuenv.publish.upload import confirm_layers
from gpuenv.resolver import Request, resolve
from support.hosted_registry import hosted_registry, refusal
from support.images import built_image, tar_of
from support.needs import program
from support.published import certificate_for
from support.registry import log_in, running_registry

SITE = "opt/gpuenv/lib/python3.8/site-packages"
CONDA = {"name": "cudnn", "version": "8.1.0.77", "build": "h90431f1_0", "subdir": "linux-64", "channel": "conda-forge"}
FILES = {
    f"{SITE}/Some_Wheel-1.0+cu117.dist-info/METADATA": "Name: Some_Wheel\nVersion: 1.0+cu117\n",
    f"{SITE}/triton/bin/ptxas": "",
    "opt/gpuenv/conda-meta/cudnn-8.1.0.77-h90431f1_0.json": json.dumps(CONDA),
    "etc/os-release": "ID=debian\nVERSION_ID=12\n",
    "var/lib/dpkg/status": "Package: libstdc++6\nStatus: install ok installed\nArchitecture: amd64\nVersion: 1:12.2\n",
}
TURING = Request(framework="mxnet", gpus=("rtx2080ti",))


class Built:
    def __init__(self, engine, tag):
        self.engine, self.tag, self.info = engine, tag, engine.image(tag)

    def certificate(self, *arguments, **fields):
        return certificate_for(self.info.content, *arguments, **fields)

    def publish(self, repository, key, *certificates, **options):
        return publish(self.engine, self.tag, repository, key, certificates=certificates, **options)

    def remove(self):
        if self.engine.find_image(self.info.id):
            self.engine.api.remove_image(self.info.id, force=True)


@contextmanager
def built(engine, folder, files=FILES):
    folder.mkdir(exist_ok=True)
    (folder / "root.tar").write_bytes(tar_of(files | {"unique": secrets.token_hex()}))
    with built_image(engine, folder, 'FROM scratch\nADD root.tar /\nCMD ["/unique"]\n') as tag:
        image = Built(engine, tag)
        try:
            yield image
        finally:
            image.remove()


@pytest.fixture(scope="module")
def lock():
    stack = resolve(TURING).model_dump(mode="json")
    base = {"kind": "local", "image": "base", "digest": "sha256:" + "0" * 64}
    return parse_lock(json.dumps({"format": 1, "stack": stack, "base": base}), "a test")


@pytest.fixture(scope="module")
def image(engine, tmp_path_factory, lock):
    with built(engine, tmp_path_factory.mktemp("image"), FILES | {LOCK_PATH: format_lock(lock)}) as image:
        yield image


def tags_in(repository):
    return [tag for tag in Registry(parse_reference(repository)).tags() if not tag.startswith("sha256-")]


def attached(reference):
    registry = Registry(parse_reference(reference))
    manifests = (registry.manifest(entry.digest).body for entry in Referrers(registry).of(registry.reference.digest))
    return [(manifest.artifact_type, registry.blob(manifest.layers[0].digest)) for manifest in manifests]


def test_publish_remove_pull(each_engine, gpuenv, repository, ours, tmp_path, monkeypatch):
    monkeypatch.setenv("GPUENV_ENGINE", each_engine.name)
    monkeypatch.setenv("GPUENV_SIGNING_KEY", ours.private.read_text())
    with built(each_engine, tmp_path / "image") as image:
        keep_certificate(image.certificate())
        status, printed = gpuenv("publish", image.tag, f"{repository}:v1", "--tag", "stable")
        assert (status, f"Check the licence of NVIDIA's developer tools: /{SITE}/triton/bin/ptxas" in printed) == (
            0,
            True,
        )
        unique = image.info.content.digest[7:]
        release = f"mxnet-1.9.1-cuda11.2-py3.8-{unique[:8]}"
        assert tags_in(repository) == [f"candidate-{unique[:24]}", release, "stable", "v1"]
        assert each_engine.api.inspect_image(image.info.id)["RepoTags"] == [image.tag]
        image.remove()

        choose = ("pull", repository, "--framework", "mxnet", "--key", ours.public)
        status, printed = gpuenv(*choose, "--gpu", "h100")
        assert (status, "mxnet 1.9.1, CUDA 11.2: compute capability 7.5" in printed) == (1, True)
        assert gpuenv(*choose)[0] == 2
        assert not each_engine.find_image(image.info.id)
        status, pulled = gpuenv(*choose, "--gpu", "t4", "--json")
        assert (status, pulled["image"]) == (0, f"{repository}:{release}")
        assert each_engine.image(pulled["image"]).content == image.info.content


def test_standard_tools_read_what_is_published(image, lock, repository, ours, theirs, tmp_path):
    reference = image.publish(repository, ours.key, image.certificate(lock_digest=lock.digest)).reference

    def cosign(key, kind, *more):
        command = [program("cosign"), "verify-attestation", "--insecure-ignore-tlog", "--key", key, "--type", kind]
        return subprocess.run([*command, *more, reference], capture_output=True, text=True, timeout=120)

    (tmp_path / "passed.cue").write_text('predicate!: result!: "PASSED"\n')
    policy = ("--policy", tmp_path / "passed.cue")
    for answer in (cosign(ours.public, TEST_RESULT, *policy), cosign(ours.public, "cyclonedx")):
        assert answer.returncode == 0, answer.stderr
    assert cosign(theirs.public, TEST_RESULT).returncode

    discover = [program("oras"), "discover", "--plain-http", "--format", "json", reference]
    listing = json.loads(subprocess.check_output(discover, timeout=120))
    entries = listing.get("referrers") or listing["manifests"]
    assert [entry["artifactType"] for entry in entries] == [LOCK_TYPE, BUNDLE_TYPE, BUNDLE_TYPE]
    subprocess.run([program("oras"), "pull", "--plain-http", "-o", tmp_path, entries[0]["reference"]], check=True)
    assert (tmp_path / "gpuenv.lock").read_text() == format_lock(lock)

    sbom = open_bundle(attached(reference)[1][1]).statement().predicate
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(json.dumps(sbom)) is None
    purls = [component["purl"] for component in sbom["components"]]
    assert purls == [
        "pkg:conda/cudnn@8.1.0.77?build=h90431f1_0&channel=conda-forge&subdir=linux-64",
        "pkg:deb/debian/libstdc%2B%2B6@1:12.2?arch=amd64&distro=debian-12",
        "pkg:pypi/some-wheel@1.0%2Bcu117",
    ]
    assert [str(PackageURL.from_string(purl)) for purl in purls] == purls

    withdraw(reference, "a test", ours.key)
    assert cosign(ours.public, TEST_RESULT, *policy).returncode


def test_nothing_is_sent_of_an_image_that_is_not_certified(image, ours):
    moved = certificate_for(image.info.content.model_copy(update={"cmd": ("other",)}))
    keep_certificate(moved)
    refusals = {
        "no certificate for exactly": [],
        "is not for the layers and settings": [moved],
        "it failed on": [image.certificate(), image.certificate(result="failed", day=1)],
        "in the future": [image.certificate(day=36500)],
    }
    with hosted_registry() as server:
        for message, certificates in refusals.items():
            with pytest.raises(RefusedError, match=message):
                image.publish(f"{server.host}/lab", ours.key, *certificates)
        with pytest.raises(InputError, match="hidden from the catalog"):
            image.publish(f"{server.host}/lab:candidate-1", ours.key, image.certificate())
        with pytest.raises(InputError, match="has no image named"):
            publish(image.engine, "gpuenv-mistyped", f"{server.host}/lab", ours.key)
    assert {call.method for call in server.calls} == {"GET"}


def test_a_candidate_is_accepted_only_once_another_job_signs_it(engine, gpuenv, repository, ours, tmp_path):
    with built(engine, tmp_path / "image") as image:
        status, candidate = gpuenv("publish", "--candidate", image.tag, repository, "--json")
        reference = candidate["reference"]
        assert (status, candidate["status"], tags_in(repository)) == (0, "candidate", candidate["tags"])
        _, text = gpuenv("publish", "--candidate", image.tag, repository)
        assert f"gpuenv certify {reference} --output runs" in text
        assert f"gpuenv publish {reference} {repository} --certificate runs --key FILE" in text
        image.remove()
        assert gpuenv("catalog", repository, "--json")[1]["images"] == []
        with pytest.raises(RefusedError, match="it is a candidate"):
            pull(engine, reference, [ours.key.public], TURING)

        write_certificate(image.certificate(), tmp_path / "runs" / "1.json")
        signing = ("publish", reference, repository, "--certificate", tmp_path / "runs", "--key", ours.private)
        status, published = gpuenv(*signing, "--json")
        assert (status, published["reference"], published["certified_for"]) == (0, reference, ["7.5"])
        assert verify(reference, [ours.key.public], TURING).verified

        # A later failure needs none of the image's files.
        image.remove()
        write_certificate(image.certificate(result="failed", day=1), tmp_path / "runs" / "2.json")
        status, published = gpuenv(*signing, "--json")
        assert (status, published["status"], published["certificates_added"]) == (1, "failed", 1)
        assert not engine.find_image(image.info.id)
        assert not verify(reference, [ours.key.public]).verified


def test_a_candidate_whose_layers_were_swapped_is_not_signed(image, repository, ours):
    candidate = publish_candidate(image.engine, image.tag, repository)
    registry = Registry(parse_reference(repository))
    config = registry.manifest(candidate.tags[0]).body.config
    layer = registry.put_blob(gzip.compress(tar_of({"other": ""})), "application/vnd.oci.image.layer.v1.tar+gzip")
    registry.put_manifest(Manifest.of(OCI_MANIFEST, config=config, layers=[layer]), candidate.tags[0])
    with pytest.raises(RefusedError, match="not those that were certified"):
        image.publish(repository, ours.key, image.certificate())
    assert registry.tags() == list(candidate.tags)


def test_later_runs_add_to_a_published_image_until_it_is_withdrawn(image, repository, ours):
    first = image.publish(repository, ours.key, image.certificate())
    again = image.publish(repository, ours.key, image.certificate(), image.certificate(day=-1))
    second = image.publish(repository, ours.key, image.certificate("9.0"))
    third = image.publish(repository, ours.key, image.certificate("7.5", "failed", day=1))
    assert {publication.reference for publication in (again, second, third)} == {first.reference}
    assert (again.certificates_added, second.certified_for) == (0, ("7.5", "9.0"))
    assert (third.certified_for, third.failed_on) == (("9.0",), ("7.5",))
    assert len(attached(first.reference)) == 4
    withdraw(first.reference, "superseded", ours.key)
    with pytest.raises(RefusedError, match="withdrawn: superseded"):
        image.publish(repository, ours.key, image.certificate("8.6"))


@pytest.mark.parametrize("has_referrers_api", [True, False])
def test_stopped_at_any_write_no_tag_lacks_its_certificate_and_a_rerun_completes(image, ours, has_referrers_api):
    with hosted_registry(has_referrers_api=has_referrers_api) as server:
        for stop in count():
            repository, writes = f"{server.host}/lab{stop}", count()

            def refuse(call, stop=stop, writes=writes):
                return call.method == "PUT" and "/manifests/" in call.path and next(writes) >= stop and refusal(400)

            server.intercept = refuse
            try:
                image.publish(repository, ours.key, image.certificate(), tags=["stable"])
                break
            except HostError:
                server.intercept = None
            for tag in tags_in(repository):
                assert tag.startswith("candidate-") or verify(f"{repository}:{tag}", [ours.key.public]).verified
            done = image.publish(repository, ours.key, image.certificate(), tags=["stable"])
            assert verify(f"{repository}:stable", [ours.key.public]).verified
            assert len(attached(done.reference)) == 2
    assert stop == (5 if has_referrers_api else 8)


def test_a_new_repository_that_denies_reads_and_a_push_that_fails_half_way(each_engine, ours, tmp_path):
    def deny_reading_nothing(call):
        return call.method == "GET" and "/manifests/" in call.path and not server.manifests and refusal(403, "DENIED")

    with hosted_registry() as server, built(each_engine, tmp_path / "image") as image:
        server.intercept = lambda call: refusal(403, "DENIED") if call.uploads_a_layer else deny_reading_nothing(call)
        with pytest.raises(HostError, match=r"could not push .*(denied|403 Forbidden)"):
            image.publish(f"{server.host}/lab", ours.key, image.certificate())
        assert not server.manifests
        server.intercept = deny_reading_nothing
        assert image.publish(f"{server.host}/lab", ours.key, image.certificate()).status == "certified"


@pytest.mark.parametrize("pack", [bytes, gzip.compress, zstandard.compress], ids=["plain", "gzip", "zstd"])
def test_layers_are_confirmed_in_any_compression(repository, pack):
    registry, tar = Registry(parse_reference(repository)), tar_of({"file": "text"})

    def confirm(packed):
        manifest = Manifest.of(OCI_MANIFEST, layers=[registry.put_blob(packed, "application/octet-stream")])
        confirm_layers(registry, RemoteImage(manifest, {"rootfs": {"diff_ids": [digest_of_bytes(tar)]}}), SILENT)

    confirm(pack(tar))
    with pytest.raises(RefusedError, match="not those that were certified"):
        confirm(pack(tar)[:-20])


def test_tokens_that_expire_between_requests(image, ours, docker_config):
    with hosted_registry(credentials=("ada", "hunter2")) as server:
        repository = f"{server.host}/lab"
        with pytest.raises(AccessDeniedError):
            check_destination(repository)
        log_in(docker_config, server.host, *server.credentials)
        check_destination(repository)
        expired_at = set()

        def expire(call):
            if call.method == "PUT" and "/manifests/sha256:" in call.path and call.path not in expired_at:
                expired_at.add(call.path)
                server.tokens.clear()

        server.intercept = expire
        assert image.publish(repository, ours.key, image.certificate()).status == "certified"
        assert len(expired_at) == 2


def self_signed(folder):
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=test")
    now, day = datetime.datetime.now(datetime.UTC), datetime.timedelta(days=1)
    address = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - day, now + day)
    pem, files = serialization.Encoding.PEM, {"certificate": folder / "tls.crt", "key": folder / "tls.key"}
    files["certificate"].write_bytes(builder.add_extension(address, False).sign(key, hashes.SHA256()).public_bytes(pem))
    files["key"].write_bytes(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
    return {name: str(path) for name, path in files.items()}


def test_a_registry_with_tls_and_a_password(each_engine, ours, tmp_path, docker_config, monkeypatch):
    (tmp_path / "htpasswd").write_text("ada:$2b$04$C3M.o.AahgApVKUznq9uvu7Bq/PoZdgfPgyNwm2nm95Xfdya/y46m\n")  # hunter2
    tls, auth = self_signed(tmp_path), {"htpasswd": {"realm": "test", "path": str(tmp_path / "htpasswd")}}
    with running_registry(tmp_path, tls=tls, auth=auth) as host, built(each_engine, tmp_path / "image") as image:
        repository = f"{host}/lab"
        with pytest.raises(RegistryUnreachableError, match="is not trusted"):
            check_destination(repository)
        monkeypatch.setenv("REQUESTS_CA_BUNDLE", tls["certificate"])
        with pytest.raises(AccessDeniedError, match="without credentials"):
            image.publish(repository, ours.key, image.certificate())
        log_in(docker_config, host, "ada", "hunter2")
        image.publish(repository, ours.key, image.certificate())
        image.remove()
        assert pull(each_engine, repository, [ours.key.public], TURING).image_id == image.info.id
