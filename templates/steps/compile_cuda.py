"""Run by the image's Python (3.6 or later): runs a package's build so that it compiles its CUDA code with no GPU.

It lays out one CUDA_HOME of the toolchain and NVIDIA's wheels, whose compilers are compiler_wrapper.py. BuildKit
cuts long logs off, so only the progress and, after a failure, the first error and the log's end are printed.
"""

import argparse
import glob
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig

HERE = os.path.dirname(os.path.abspath(__file__))
HOME = "/tmp/cuda"
# As conda-forge, NVIDIA and Debian lay a toolkit out.
PROGRAMS = ("bin", "usr/lib/nvidia-cuda-toolkit/bin", "usr/bin")
HEADERS = ("targets/x86_64-linux/include", "targets/x86_64-linux/include/cccl", "usr/include")
LIBRARIES = ("targets/x86_64-linux/lib", "usr/lib/x86_64-linux-gnu")
ERROR = re.compile(r"\b(?:error|[A-Z]\w*Error)(?: #?[\w-]+)?: |nvcc fatal|\bKilled\b|: cannot find -l|^CMake Error")


def folders(top, patterns):
    return [path for pattern in patterns for path in sorted(glob.glob(os.path.join(top, pattern)))]


def link_all(sources, target):
    """Link each file of these folders into one. The first of a name wins."""
    os.makedirs(target, exist_ok=True)
    for path in (os.path.join(source, name) for source in sources for name in sorted(os.listdir(source))):
        link = os.path.join(target, os.path.basename(path))
        if os.path.exists(path) and not os.path.lexists(link):
            os.symlink(path, link)


def link_libraries(in_image, in_toolchain):
    """Have the linker take the image's own libraries, which are those that will be loaded."""
    link_all(in_image, HOME + "/lib64")
    for path in (path for folder in in_image for path in folders(folder, ["*.so.*"])):
        plain = HOME + "/lib64/" + os.path.basename(path).partition(".so.")[0] + ".so"
        if not os.path.lexists(plain):
            os.symlink(path, plain)
    if not os.path.lexists(HOME + "/lib64/libcudart.so"):
        # The framework has a copy under a name of its own, so the extension must bring one too.
        write(HOME + "/lib64/libcudart.so", "INPUT(-lcudart_static -ldl -lrt -lpthread)\n")
    link_all(in_toolchain, HOME + "/lib64")
    os.symlink("lib64", HOME + "/lib")


def write(path, text):
    with open(path, "w") as file:
        file.write(text)
    os.chmod(path, 0o755)


def make_cuda_home(options):
    """Return the folders of the image's NVIDIA libraries."""
    top = options.toolchain
    if not os.path.isdir(top):  # The base image has its own.
        top = os.path.dirname(os.path.dirname(os.path.realpath(shutil.which("nvcc"))))
    # CUDA 13's wheels share the folder cu13. It sorts first, and so wins over any of CUDA 12 beside it.
    wheels, programs = sysconfig.get_path("purelib") + "/nvidia/*", folders(top, PROGRAMS)
    link_all([*folders(top, HEADERS), *folders(wheels, ["include"])], HOME + "/include")
    link_libraries(folders(wheels, ["lib"]), folders(top, [*LIBRARIES, *(name + "/stubs" for name in LIBRARIES)]))
    real = {
        "nvcc": shutil.which("nvcc", path=":".join(programs)),
        "g++": shutil.which(options.compiler),
        "gcc": shutil.which(options.compiler.replace("g++", "gcc")),
    }
    settings = dict(vars(options), real=real, home=HOME, progress=f"/proc/{os.getpid()}/fd/1")
    settings["libdevice"] = next(iter(folders(top, ["usr/lib/nvidia-cuda-toolkit/libdevice"])), None)
    write(HOME + "/settings.json", json.dumps(settings))
    os.mkdir(HOME + "/bin")
    wrapper = f"{sys.executable} -IS {HERE}/compiler_wrapper.py {HOME}"
    for name in real:
        write(f"{HOME}/bin/{name}", f'#!/bin/sh\nexec {wrapper} {name} "$@"\n')
    link_all(programs, HOME + "/bin")
    os.mkdir(HOME + "/python")
    shutil.copyfile(HERE + "/pretend_gpu.py", HOME + "/python/sitecustomize.py")
    return folders(wheels, ["lib"])


def number_of_jobs(gigabytes_per_job):
    """As many as there are cores, and as fit in the memory that is free and that the container may use."""
    with open("/proc/meminfo") as file:
        limits = [int(re.search(r"MemAvailable:\s*(\d+)", file.read()).group(1)) << 10]
    for path in filter(os.path.exists, ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")):
        with open(path) as file:
            limits += map(int, re.findall(r"\d+", file.read()))
    return max(1, min(len(os.sched_getaffinity(0)), min(limits) // (gigabytes_per_job * 10**9)))


def environment(options, library_folders):
    """What the project sets wins, except where it would lead the build to another toolchain."""
    jobs = os.environ.get("MAX_JOBS") or str(number_of_jobs(options.gigabytes_per_job))
    env = {"CMAKE_BUILD_PARALLEL_LEVEL": jobs, **os.environ, "MAX_JOBS": jobs}
    env.update(dict.fromkeys(("CUDA_HOME", "CUDA_PATH", "CUDAToolkit_ROOT"), HOME))
    env.update(CUDACXX=HOME + "/bin/nvcc", CC=HOME + "/bin/gcc", CXX=HOME + "/bin/g++")
    env["PRETENDED_CAPABILITY"] = options.capabilities.split(",")[0]
    first = {
        "PATH": HOME + "/bin",
        "PYTHONPATH": HOME + "/python",
        "LIBRARY_PATH": HOME + "/lib64",
        "LD_RUN_PATH": ":".join(library_folders),
    }
    env.update({name: ":".join(filter(None, [value, env.get(name)])) for name, value in first.items()})
    return env


def first_error(lines):
    """Return the first error with the lines after it, or else the log's end. A very long line is a command."""
    start = next((index for index, line in enumerate(lines) if len(line) < 2000 and ERROR.search(line)), None)
    return lines[-5:] if start is None else lines[start : start + (4 if "CMake" in lines[start] else 3)]


def main():
    parser = argparse.ArgumentParser()
    for name in ("--toolchain", "--capabilities", "--compiler"):
        parser.add_argument(name)
    for name in ("--cxx-standard", "--gigabytes-per-job"):
        parser.add_argument(name, type=int)
    parser.add_argument("command", nargs="+")
    options = parser.parse_args()
    env = environment(options, make_cuda_home(options))
    print(f"gpuenv progress: jobs at a time: {env['MAX_JOBS']}", flush=True)
    with open(HOME + "/log", "w+", encoding="utf-8", errors="replace") as log:
        status = subprocess.call(options.command, env=env, stdout=log, stderr=subprocess.STDOUT)
        log.seek(0)
        lines = [line.rstrip() for line in log if line.strip()]
    if status:
        print("\n".join(line[:1000] for line in lines[-200:]))
        print("\n".join("gpuenv error: " + line.strip()[:400] for line in first_error(lines)))
    sys.exit(status)


if __name__ == "__main__":
    main()
