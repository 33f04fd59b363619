"""A lock that goes through every stage in seconds, and can be held in the build or in the workloads.

Its base has made-up libraries that pass the audit, and shell scripts for apt-get and Python.
"""

import hashlib
import os
import random
import secrets
import signal
import subprocess
from contextlib import suppress

from gpuenv.lock import Additions, LocalBase, Lock, LockedFile, write_lock
from gpuenv.resolver import Request, resolve
from support.commands import processes_with
from support.images import small_image
from support.libraries import PYTHON, pytorch
from support.needs import program

_SCRIPTS = {
    "/bin/getconf": "echo glibc 2.36",
    "/bin/apt-get": """read -r build workloads </mnt/files/step.deb; sleep $build
cat /mnt/files/step.deb /mnt/files/more.deb >/installed""",
    "/bin/as-python": """read -r build workloads </installed; sleep $workloads; cd /gpuenv-smoke/out
cat /installed >/copy || exit 1
echo '{"unavailable": "this Python is a shell script"}' >start.json""",
}
# The audit wants a Python to be an ELF file.
_LAUNCHER = '#include <unistd.h>\nint main(void) { return execl("/bin/as-python", "python", (char *)0); }'


def tiny_base(engine, folder):
    """Use as a context manager; it yields the tag."""
    status = "".join(_installed(name) for name in ("step", "more"))
    scripts = {path: f"#!/bin/sh\n{text}\n" for path, text in _SCRIPTS.items()}
    folder.mkdir(exist_ok=True)
    compiler = [program("gcc"), "-static", "-s", "-xc", "-", "-o", folder / "python"]
    subprocess.run(compiler, input=_LAUNCHER, text=True, check=True)
    files = pytorch() | scripts | {PYTHON: (folder / "python").read_bytes()} | {"/var/lib/dpkg/status": status}
    return small_image(engine, folder, files, {"bin/rm": "busybox"}, "ENV PATH=/bin")


def _installed(name):
    return f"Package: {name}\nStatus: install ok installed\nVersion: 1\nArchitecture: all\n\n"


def served_file(folder, name, content, address):
    (folder / f"{name}.deb").write_bytes(content)
    facts = {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content), "url": f"http://{address}/{name}.deb"}
    return LockedFile(index="url", name=name, version="1", file=f"{name}.deb", added=True, **facts)


class Hold:
    """A `sleep` in a container, known by its length."""

    def __init__(self):
        self.seconds = str(10**8 + secrets.randbelow(10**8))

    def sleepers(self):
        return processes_with("cmdline", self.seconds)

    def release(self):
        for pid in self.sleepers():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)


def write_tiny_lock(path, server, base=None, *, build=None, workloads=None):
    """`build` and `workloads` are Holds. Its two files, of 2 MB each, are served by `server`."""
    pauses = " ".join(stage.seconds if stage else "0" for stage in (build, workloads))
    # Only the first line of the first file is read. No engine may take the step from its cache.
    own = secrets.token_hex(4)
    contents = {"step": f"{pauses}\n{own}".encode().ljust(2 << 20), "more": random.Random(0).randbytes(2 << 20)}
    stack = resolve(Request(framework="pytorch==2.5.1", gpus=("h100",)))
    lock = Lock(
        format=2,
        stack=stack.model_copy(update={"python": None, "cuda": "12.4", "cudnn": "9.1.0.70"}),
        additions=Additions(apt=tuple(contents)),
        base=base or LocalBase(image="base", digest=f"sha256:{'0' * 64}"),
        apt=[served_file(server.folder, name, content, server.address) for name, content in contents.items()],
    )
    write_lock(lock, path)
    return lock
