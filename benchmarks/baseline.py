"""The hand-written Dockerfiles in baselines/, which gpuenv is measured against."""

import shlex
import shutil
from pathlib import Path

import requests

from gpuenv.engine import Engine
from gpuenv.lock import Lock, Sources, fetch
from gpuenv.lock.conda_forge.solve import locate_conda
from gpuenv.lock.package_files import members
from measuring import BASE, Run, run

TAG = "localhost/bench-baseline:1"
_PROOFS = {
    "mxnet": "import mxnet; assert mxnet.nd.ones(3).sum().asscalar() == 3",
    "pytorch": "import torch; assert torch.version.cuda and torch.ones(3).sum() == 3",
}


def write_context(lock: Lock, folder: Path) -> None:
    """The installers are handed over, as if they were in the base. So are the pins, and the user's mirrors."""
    sources = Sources()
    folder.mkdir()
    fetch(lock, [*lock.tools, *lock.stubs])
    programs = {
        tool.name: (tool, f"*bin/{tool.name}" if tool.index != "pip" else "*/scripts/uv") for tool in lock.tools
    }
    for name, (package, pattern) in (programs | {"libcuda.so.1": (lock.stubs[0], "*/libcuda.so")}).items():
        for _, content in members(package, pattern):
            (folder / name).write_bytes(content.read())
        (folder / name).chmod(0o755)
    urls = "".join(f"{url[0]}\n" for url in locate_conda(lock.conda, sources).values())
    (folder / "python.txt").write_text(f"@EXPLICIT\n{urls}")
    (folder / "requirements.txt").write_text("".join(f"{wheel.name}=={wheel.version}\n" for wheel in lock.pip))
    shutil.copy(sources.ca_bundle or requests.certs.where(), folder / "ca.pem")
    variables = dict.fromkeys(("SSL_CERT_FILE", "PIP_CERT", "MAMBA_SSL_VERIFY"), "/mnt/ca.pem")
    variables["CHANNEL"] = sources.conda_channel
    if index := sources.pip_settings.get("index-url"):
        variables |= {"PIP_INDEX_URL": index, "UV_DEFAULT_INDEX": index}
    (folder / "network.sh").write_text("".join(f"export {name}={shlex.quote(it)}\n" for name, it in variables.items()))


def build(framework: str, engine: Engine, context: Path) -> Run:
    dockerfile = Path(__file__).with_name("baselines") / f"{framework}.Dockerfile"
    options = ["--network=host", "--progress=plain", f"--build-arg=BASE={BASE}", f"--file={dockerfile}", f"--tag={TAG}"]
    built = run([*engine.cli.program, "build", *options, str(context)], env=engine.cli.env)
    # A baseline counts only if its framework computes.
    stub = f"--volume={context / 'libcuda.so.1'}:/usr/lib/x86_64-linux-gnu/libcuda.so.1:ro"
    run([*engine.cli.program, "run", "--rm", "--network=none", stub, TAG, "python", "-c", _PROOFS[framework]])
    return built
