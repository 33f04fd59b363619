"""A small stack that takes the whole path: MXNet's real CPU build, dressed up with made-up GPU code."""

import base64
import hashlib
import os
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from gpuenv.download.downloader import Downloader
from gpuenv.lock import Lock, Sources
from gpuenv.lock.python.solve import PipProblem, PipTarget, locate_pip, solve_pip
from gpuenv.stack import Recipe, Stack, Target
from support.libraries import fatbin
from support.needs import program
from support.registry import free_port

SITE = "/opt/gpuenv/lib/python3.10/site-packages"


@dataclass(frozen=True)
class Toy:
    lock: Lock
    image: str
    cache: Path
    sources: Sources
    notes: list

    def own_cache(self):
        return mock.patch.dict(os.environ, GPUENV_CACHE_DIR=str(self.cache))


def toy_stack(**changes):
    """Its base is in a registry that does not answer."""
    fields = {
        "framework": "mxnet",
        "version": "1.9.1",
        "package": "mxnet-cu112",
        "variant": "cu112",
        "python": "3.10",
        "cuda": "11.2",
        "built_for_cuda": "11.2",
        "cudnn": None,
        "base_image": f"127.0.0.1:{free_port()}/debian:bookworm-slim",
        "min_driver": "460.27.03",
        "evidence": "measured",
        "gpus": (Target(name="GeForce RTX 2080 Ti", compute_capability="7.5", support="native"),),
        "why": "A test chose it.",
        "recipe": Recipe(),
    }
    return Stack(**(fields | changes))


def write_wheel(folder, name, version, files=None, requires=(), tag="py3-none-any"):
    stem = f"{name.replace('-', '_')}-{version}"
    needs = "".join(f"Requires-Dist: {requirement}\n" for requirement in requires)
    contents = (files or {f"{name.replace('-', '_')}.py": f"VERSION = {version!r}\n"}) | {
        f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}",
        f"{stem}.dist-info/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: {tag}\n",
    }
    folder.mkdir(parents=True, exist_ok=True)
    record = f"{stem}.dist-info/RECORD,,\n"
    with zipfile.ZipFile(folder / f"{stem}-{tag}.whl", "w") as wheel:
        for path, content in contents.items():
            raw = content.encode() if isinstance(content, str) else content
            wheel.writestr(zipfile.ZipInfo(path), raw)
            digest = base64.urlsafe_b64encode(hashlib.sha256(raw).digest()).decode().rstrip("=")
            record += f"{path},sha256={digest},{len(raw)}\n"
        wheel.writestr(zipfile.ZipInfo(f"{stem}.dist-info/RECORD"), record)
    return folder / f"{stem}-{tag}.whl"


def write_dressed_up_mxnet(folder):
    target, sources, scratch = PipTarget("3.10", "2.36"), Sources(), folder.parent
    real = [file for file in solve_pip(PipProblem(["mxnet==1.9.1"]), target, sources) if file.name == "mxnet"]
    Downloader(sources).download(locate_pip(real, target, sources)[real[0].file][0], scratch / "real.whl")
    with zipfile.ZipFile(scratch / "real.whl") as wheel:
        files = {
            name: wheel.read(name) for name in wheel.namelist() if name.startswith("mxnet") and ".dist-" not in name
        }
    (scratch / "libmxnet.so").write_bytes(files["mxnet/libmxnet.so"])
    (scratch / "code").write_bytes(fatbin("sm_70 sm_75"))
    subprocess.run([program("objcopy"), "--add-section=.nv_fatbin=code", "libmxnet.so"], cwd=scratch, check=True)
    files["mxnet/libmxnet.so"] = (scratch / "libmxnet.so").read_bytes()
    files = {name: content for name, content in files.items() if "/include/" not in name and not name.endswith("/")}
    # Its tag makes it win over the real GPU build.
    write_wheel(folder, "mxnet-cu112", "1.9.1", files, ["numpy<2", "requests"], "cp310-cp310-manylinux_2_34_x86_64")
