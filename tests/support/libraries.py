"""Small real ELF libraries with made-up GPU code, and file systems that hold them as wheels would."""

import struct
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from gpuenv.audit import audit
from gpuenv.audit.rootfs import tar_entries
from gpuenv.audit.scan import take_inventory
from gpuenv.lock import LocalBase, Lock, LockedFile, format_lock
from gpuenv.matrix import find_gpu
from gpuenv.resolver import Request, resolve
from support.images import tar_of
from support.needs import program

PYTHON = "/opt/gpuenv/bin/python3.12"
SITE = "/opt/gpuenv/lib/python3.12/site-packages"
MODERN = "sm_75 sm_80 sm_90"
CUDNN_PARTS = ("graph", "ops", "cnn", "adv", "engines_precompiled", "engines_runtime_compiled", "heuristic")


def fatbin(targets, isa=(8, 4)):
    """One fat binary for targets such as 'sm_80 sm_90a compute_90'."""
    entries = b""
    for target in targets.split():
        kind, _, arch = target.partition("_")
        flags = {"a": 1 << 20, "f": 1 << 21}.get(arch[-1], 0)
        fields = (2 if kind == "sm" else 1, 0x101, 64, 8, isa[1], isa[0], int(arch.rstrip("af")), flags)
        entries += struct.pack("<HHIQ8xHHI8xQ16x", *fields) + b"payload!"
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries


@cache
def library(soname, needs=(), code=b"", rpath=None, runpath=None, defines=None, wants=None, source=None):
    """`code` is targets or a section's bytes. `defines` is a symbol version, and `wants` one of the first need.

    With C `source` it links the C library, and with no `soname` it is a program.
    """
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "code").write_bytes(fatbin(code) if isinstance(code, str) else code)
        section = '__asm__(".pushsection .nv_fatbin,\\"a\\"\\n.incbin \\"code\\"\\n.popsection");' if code else ""
        symbols = "int given;" if defines else "extern int given; int *taken = &given;" if wants else "int own;"
        (folder / "main.c").write_text(section + (source or symbols))
        options = ["-shared", f"-Wl,-soname,{soname}"] if soname else ["-Wl,--allow-shlib-undefined"]
        if defines:
            (folder / "versions").write_text(defines + " { given; };")
            options.append("-Wl,--version-script=versions")
        if rpath or runpath:
            options.append(f"-Wl,--{'disable' if rpath else 'enable'}-new-dtags,-rpath,{rpath or runpath}")
        for index, name in enumerate(needs):
            (folder / f"{index}.so").write_bytes(library(name, defines=wants if index == 0 else None))
            options += ["-Wl,--no-as-needed", f"{index}.so"]
        command = [program("gcc"), "-fPIC", *([] if source else ["-nostdlib"]), "main.c", *options, "-o", "out"]
        subprocess.run(command, cwd=folder, check=True)
        return (folder / "out").read_bytes()


def wheel(name, version, files=None, site=SITE):
    files = files or {}
    info = f"{site}/{name.replace('-', '_')}-{version}.dist-info"
    return {f"{site}/{path}": content for path, content in files.items()} | {
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n\nName: other\n",
        f"{info}/RECORD": "".join(f"{path},sha256=x,1\n" for path in files),
    }


def cudnn(folder, ending="9", code=MODERN):
    """cuDNN 9's files, which find one another by RUNPATH."""
    parts = {f"libcudnn_{part}": code for part in CUDNN_PARTS} | {"libcudnn": b""}
    return {
        f"{folder}/{stem}.so.{ending}": library(f"{stem}.so.9", (), held, runpath="$ORIGIN")
        for stem, held in parts.items()
    }


def nvidia_wheels(cudnn_version="9.1.0.70"):
    cublas = {"nvidia/cublas/lib/libcublas.so.12": library("libcublas.so.12", code=MODERN)}
    cudart = {"nvidia/cuda_runtime/lib/libcudart.so.12": library("libcudart.so.12")}
    return (
        wheel("nvidia-cudnn-cu12", cudnn_version, cudnn("nvidia/cudnn/lib"))
        | wheel("nvidia-cublas-cu12", "12.4.5.8", cublas)
        | wheel("nvidia-cuda-runtime-cu12", "12.4.127", cudart)
    )


def pytorch(code=MODERN, tag="runpath", version="2.5.1", cudnn_version="9.1.0.70"):
    """A sound installation, by path."""
    folders = ":".join(f"$ORIGIN/../../nvidia/{name}/lib" for name in ("cublas", "cuda_runtime", "cudnn"))
    needs = ("libcudart.so.12", "libcublas.so.12", "libcudnn.so.9", "libcuda.so.1")
    own = {"torch/lib/libtorch_cuda.so": library("libtorch_cuda.so", needs, code, **{tag: folders})}
    return {PYTHON: library("python")} | wheel("torch", version, own) | nvidia_wheels(cudnn_version)


def inventory_of(files, links=None, **env):
    return take_inventory(tar_entries([tar_of(files, links)], Path(tempfile.gettempdir())), env)


def report_of(files, links=None, gpu="h100", driver=None, **env):
    return audit(inventory_of(files, links, **env), [find_gpu(gpu)], driver)


def lock_text(pip=None, conda=None, apt=None, cudnn="9.1.0.70"):
    """The lock of `pytorch()`, with some packages changed or added."""

    def files(index, versions):
        return [
            LockedFile(index=index, name=name, version=version, file=name, sha256="0" * 64)
            for name, version in (versions or {}).items()
        ]

    stack = resolve(Request(framework="pytorch==2.5.1", gpus=("h100",)))
    stack = stack.model_copy(update={"cuda": "12.4", "cudnn": cudnn})
    wheels = {package.name: package.version for package in inventory_of(pytorch()).packages} | (pip or {})
    base = LocalBase(image="base", digest="sha256:" + "0" * 64)
    lock = Lock(
        stack=stack, base=base, pip=files("pip", wheels), conda=files("conda-forge", conda), apt=files("apt", apt)
    )
    return format_lock(lock)
