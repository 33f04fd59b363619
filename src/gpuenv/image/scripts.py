"""The scripts of templates/steps that a lock's Dockerfile runs."""

from gpuenv.image_layout import EPOCH
from gpuenv.lock import Lock
from gpuenv.matrix.build_tools import BuildTools
from gpuenv.system.paths import data_dir


def read_step_scripts(lock: Lock, tools: BuildTools) -> dict[str, str]:
    """Return the scripts and lists that the Dockerfile's steps use, by file name."""
    scripts = _read("begin.sh", "keep_licences.sh", "tidy.py")
    scripts["begin.sh"] = scripts["begin.sh"].replace("{{ epoch }}", str(EPOCH))
    return scripts | {"left-out.txt": "".join(f"{pattern}\n" for pattern in tools.left_out.of(lock.stack.framework))}


def read_wheel_scripts(lock: Lock) -> dict[str, str]:
    """Return the scripts that rewrite the wheels of editable and Git packages, if the lock needs them.

    They are apart from the other scripts, so that a change to them leaves the stack's layers alone.
    """
    if not (lock.editable or (lock.format >= 4 and any(file.index == "git" for file in lock.pip))):
        return {}
    return _read("editable_hook.py", "make_editable.py", "rewrite_wheel.py")


def read_cuda_scripts(lock: Lock) -> dict[str, str]:
    """Return the scripts that compile CUDA code, if the lock needs them."""
    return _read("compile_cuda.py", "compiler_wrapper.py", "pretend_gpu.py") if lock.cuda_builds else {}


def _read(*names: str) -> dict[str, str]:
    return {name: (data_dir("templates") / "steps" / name).read_text("utf-8") for name in names}
