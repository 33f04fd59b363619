"""Choosing and judging stacks. It reads only the matrices and, for the GPU name `auto`, nvidia-smi."""

from gpuenv._compat import keep_released_names
from gpuenv.resolver.auto_gpu import default_to_host_gpus, expand_auto
from gpuenv.resolver.build_command import command_for
from gpuenv.resolver.check_stack import Judgement, check
from gpuenv.resolver.diagnosis import Diagnosis, diagnose
from gpuenv.resolver.finding import Finding
from gpuenv.resolver.logs import decode_log
from gpuenv.resolver.queries import list_builds, list_gpus
from gpuenv.resolver.request import Request
from gpuenv.resolver.solve import Resolution, explain, resolve, stacks_for

__all__ = [
    "Diagnosis",
    "Finding",
    "Judgement",
    "Request",
    "Resolution",
    "check",
    "command_for",
    "decode_log",
    "default_to_host_gpus",
    "diagnose",
    "expand_auto",
    "explain",
    "list_builds",
    "list_gpus",
    "resolve",
    "stacks_for",
]


keep_released_names(__name__)
