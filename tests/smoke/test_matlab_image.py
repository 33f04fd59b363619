"""MATLAB's path from a lock to a status, on a stand-in for MathWorks' image whose `matlab` is a shell script."""

import subprocess
import sys
from pathlib import Path

import pytest

from gpuenv.certify import NoFittingGpuError, examine
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.certify.workloads import WORKLOADS
from gpuenv.engine import GpuAccess
from gpuenv.errors import HostError, InputError
from gpuenv.image import build_image, render_dockerfile
from gpuenv.image_layout import LOCK_PATH
from gpuenv.lock import format_lock, lock_stack
from gpuenv.lock.base_image import base_reference
from gpuenv.progress import SILENT, Progress
from gpuenv.resolver import Request, resolve
from support.images import built_image, tar_of, unique_tag
from support.libraries import library
from support.needs import program
from support.registry import running_registry, upload_image

SERVER = "27000@127.0.0.1"
TOKEN = "someone@example.org::label::c2VjcmV0"
VARIABLES = ("MLM_LICENSE_FILE", "MLM_LICENSE_TOKEN")

# Tells how it was started, as the failure of the first workload.
MATLAB = r"""#!/bin/sh
cd /gpuenv-smoke
licence="$MLM_LICENSE_FILE$MLM_LICENSE_TOKEN"
if [ "$licence" = 1@localhost ]; then
  printf 'License checkout failed.\nLicense Manager Error -15\nLicense path: 1@local\nhost\na\nb\n'; exit 1
fi
[ -f "$licence" ] && contents=$(cat "$licence")
told="${0##*/} $* | $licence ${#licence} | $contents | $(busybox readlink /proc/self/ns/net)"
echo '{}' > out/start.json
[ -f runner.m ] && for id in fft data-parallel; do echo "{\"failure\": \"$told\"}" > out/$id.json; done
"""


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    with running_registry(tmp_path_factory.mktemp("registry")) as host:
        yield host


@pytest.fixture(scope="module")
def built(engine, host, tmp_path_factory):
    """The lock and the image. A licence is in the environment all the while."""
    folder, root = tmp_path_factory.mktemp("matlab"), "opt/matlab/R2024b"
    files = {
        "bin/busybox": Path(program("busybox")).read_bytes(),
        f"{root}/VersionInfo.xml": "<release>R2024b</release>",
        f"{root}/bin/matlab": MATLAB,
        f"{root}/bin/glnxa64/libcudart.so.12": library("libcudart.so.12"),
        f"{root}/bin/glnxa64/libcublas.so.12": library("libcublas.so.12", code="sm_70 sm_80"),
    }
    links = {f"bin/{name}": "busybox" for name in ("sh", "cat", "printf")}
    stack, tag = resolve(Request(framework="matlab==R2024b", gpus=("rtx3070",))), unique_tag()
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GPUENV_CACHE_DIR", str(folder / "cache"))
        patch.setenv("MLM_LICENSE_FILE", SERVER)
        patch.setenv("MLM_LICENSE_TOKEN", TOKEN)
        base = f"{host}/{stack.base_image}"
        upload_image(base, tar_of(files, links), {"User": "1000", "Entrypoint": ["/bin/run.sh"], "Env": ["PATH=/bin"]})
        lock = lock_stack(stack, base_image=base, engine=engine)
        build_image(lock, engine, tag)
    yield lock, tag
    engine.remove_image(tag)
    engine.remove_image(base_reference(lock.base))


@pytest.fixture(autouse=True)
def bare_host(monkeypatch):
    monkeypatch.setattr("gpuenv.certify.gpu_probe.gpu_access_methods", lambda engine: ())
    monkeypatch.setattr(
        "gpuenv.certify.suite.WORKLOADS", [workload for workload in WORKLOADS if workload.name == "fft"]
    )
    for name in VARIABLES:
        monkeypatch.delenv(name, raising=False)


def run_stand_in(engine, image):
    """Return the stand-in's output, whether it had this host's network, and gpuenv's notes."""
    notes, progress = [], Progress()
    progress.note = notes.append
    outcome = examine(engine, image, progress=progress)
    assert not any(secret in outcome.model_dump_json() + str(notes) for secret in (SERVER, "example.org", "c2VjcmV0"))
    *output, network = outcome.workloads[0].message.split(" | ")
    return output, network == str(Path("/proc/self/ns/net").readlink()), " ".join(notes)


def test_the_image_is_mathworks_own_with_a_lock_and_no_licence(engine, built):
    lock, tag = built
    dockerfile, image = render_dockerfile(lock), engine.image(tag)
    assert "/mathworks/matlab-deep-learning:r2024b" in lock.base.image
    assert f"@{lock.base.digest} " in dockerfile
    assert "\nRUN " not in dockerfile
    assert f"COPY gpuenv.lock {LOCK_PATH}" in dockerfile
    assert (image.config["User"], image.config["Entrypoint"]) == ("1000", ["/bin/run.sh"])
    stored = dockerfile + format_lock(lock) + str(image.config) + str(engine.api.history(tag))
    assert not any(secret in stored for secret in (SERVER, TOKEN, *VARIABLES))


def test_the_rendered_folder_holds_nothing_else(built, tmp_path, monkeypatch):
    monkeypatch.setenv("MLM_LICENSE_TOKEN", TOKEN)
    options = ["--framework", "matlab==2024b", "--gpu", "rtx3070", "--base-image", built[0].base.image]
    subprocess.run([sys.executable, "-m", "gpuenv", "render", *options], cwd=tmp_path, check=True)
    files = {path.name: path.read_text() for path in (tmp_path / "gpuenv-build").glob("[!.]*")}
    assert set(files) == {"Dockerfile", "gpuenv.lock"}
    assert f"FROM {base_reference(built[0].base)} " in files["Dockerfile"]
    assert TOKEN not in "".join(files.values())


def test_with_no_licence_it_stays_built_and_says_why(engine, built):
    outcome = examine(engine, built[1])
    assert (outcome.status, outcome.audit_errors, outcome.audit_warnings) == ("built", (), ())
    assert {(result.outcome, result.message) for result in outcome.workloads} == {
        ("skipped", "MATLAB needs a licence: set MLM_LICENSE_FILE or MLM_LICENSE_TOKEN")
    }


def test_with_no_licence_a_gpu_gives_no_certificate(engine, built):
    with pytest.raises(NoFittingGpuError, match="needs a licence"):
        ImageUnderTest.inspect(engine, built[1], SILENT).benches(10, GpuAccess("any"))


def test_a_licence_server_gets_the_network(engine, built, monkeypatch):
    monkeypatch.setenv("MLM_LICENSE_FILE", f" {SERVER}\r\n")
    output, has_network, notes = run_stand_in(engine, built[1])
    assert output[:2] == ["matlab -batch addpath('/gpuenv-smoke'); runner", f"[licence] {len(SERVER)}"]
    assert has_network
    assert "the host's network, to reach the licence server" in notes


@pytest.mark.parametrize(
    ("text", "seen", "needs_network"),
    [
        ("SERVER localhost 0123 27000", "SERVER [licence] 0123 27000", True),
        ("INCREMENT MATLAB", "INCREMENT MATLAB", False),
    ],
)
def test_a_licence_file_is_copied_in(engine, built, monkeypatch, tmp_path, text, seen, needs_network):
    (tmp_path / "my licence.lic").write_text(f"{text}\r\n", encoding="utf-16")
    monkeypatch.setenv("MLM_LICENSE_FILE", str(tmp_path / "my licence.lic"))
    output, has_network, _ = run_stand_in(engine, built[1])
    assert (output[2], has_network) == (seen, needs_network)


def test_a_token_needs_matlab_batch_and_no_network(engine, built, monkeypatch, tmp_path):
    monkeypatch.setenv("MLM_LICENSE_TOKEN", TOKEN)
    with pytest.raises(HostError, match="needs the program matlab-batch"):
        examine(engine, built[1])
    dockerfile = f"FROM {built[1]}\nCOPY --from={built[1]} /opt/matlab/R2024b/bin/matlab /bin/matlab-batch"
    with built_image(engine, tmp_path / "image", dockerfile) as image:
        output, has_network, notes = run_stand_in(engine, image)
    assert output[:2] == ["matlab-batch addpath('/gpuenv-smoke'); runner", f"[licence] {len(TOKEN)}"]
    assert not has_network
    assert "no network" in notes


def test_a_refused_licence_is_the_hosts_fault(engine, built, monkeypatch):
    monkeypatch.setenv("MLM_LICENSE_FILE", "1@localhost")
    with pytest.raises(HostError, match=r"refused.*Error -15 License path: \[licence\]"):
        examine(engine, built[1])


@pytest.mark.parametrize("value", [TOKEN, "/no/such.lic", f"{SERVER}:/"])
def test_what_is_no_licence_is_refused_and_not_shown(engine, built, monkeypatch, value):
    monkeypatch.setenv("MLM_LICENSE_FILE", value)
    with pytest.raises(InputError, match="neither port@host nor a licence file") as refusal:
        examine(engine, built[1])
    assert value.partition(":")[0] not in refusal.value.message + refusal.value.hint
