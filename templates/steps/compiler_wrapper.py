"""Run by the image's Python (3.6 or later) in place of nvcc, gcc and g++: corrects a package's flags, and reports.

Usage: python compiler_wrapper.py CUDA_HOME COMPILER ARGUMENT...
"""

import json
import os
import re
import subprocess
import sys

TARGET_OPTION = re.compile(r"(?:--?gencode|--generate-code|-arch|--gpu-architecture|-code|--gpu-code)(?:=(.*))?$")
THREADS_OPTION = re.compile(r"(?:--threads|-t)(?:=(.*))?$")
STANDARD = re.compile(r"^(--?std=(?:c|gnu)\+\+)(11|14|17|20)$")


def split_off(arguments, option):
    """Return the arguments without an option, and its values."""
    kept, values, rest = [], [], iter(arguments)
    for argument in rest:
        match = option.match(argument)
        if match:
            values.append(match.group(1) or next(rest, ""))
        else:
            kept.append(argument)
    return kept, values


def for_targets(arguments, capabilities):
    """Compile for these GPUs alone. A variant that the package asks for, such as 90a, is kept."""
    kept, values = split_off(arguments, TARGET_OPTION)
    asked = sorted(set(re.findall(r"(?:sm|compute)_(\d+[af]?)", " ".join(values))))
    for digits in (capability.replace(".", "") for capability in capabilities):
        for target in [target for target in asked if target.rstrip("af") == digits] or [digits]:
            kept.append(f"-gencode=arch=compute_{target},code=sm_{target}")
    return kept


def with_standard(argument, oldest):
    return STANDARD.sub(lambda match: match.group(1) + str(max(int(match.group(2)), oldest)), argument)


def for_nvcc(arguments, settings):
    # More threads would take memory that the number of jobs does not allow for.
    arguments = for_targets(split_off(arguments, THREADS_OPTION)[0], settings["capabilities"].split(","))
    arguments += ["-I" + settings["home"] + "/include", "-L" + settings["home"] + "/lib64"]
    if not any(argument.startswith(("-ccbin", "--compiler-bindir")) for argument in arguments):
        arguments += ["-ccbin", settings["real"]["g++"]]
    if settings["libdevice"]:  # Debian's nvcc would look for its settings in /etc.
        arguments += ["--dont-use-profile", "--libdevice-directory", settings["libdevice"]]
    return arguments


def main(home, name, *given):
    with open(home + "/settings.json") as file:
        settings = json.load(file)
    arguments = [with_standard(argument, settings["cxx_standard"]) for argument in given]
    if name == "nvcc" and arguments not in (["-V"], ["--version"]):
        arguments = for_nvcc(arguments, settings)
    is_outermost = not os.environ.get("GPUENV_IN_COMPILER")
    status = subprocess.call([settings["real"][name], *arguments], env=dict(os.environ, GPUENV_IN_COMPILER="1"))
    sources = [argument for argument in given if argument.endswith((".cu", ".cpp", ".cc", ".c"))]
    if status < 0:
        print(f"{name}: Killed by signal {-status}", file=sys.stderr)
    elif sources and is_outermost and not status:
        with open(settings["progress"], "a") as progress:
            progress.write(f"gpuenv progress: compiled {os.path.basename(sources[-1])}\n")
    sys.exit(status if status >= 0 else 128 - status)


if __name__ == "__main__":
    main(*sys.argv[1:])
