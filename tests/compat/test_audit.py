"""The audit's released functions, by their old paths and with their old arguments."""

from gpuenv.audit.check_code import other_kernels
from gpuenv.audit.check_links import cause_of
from gpuenv.audit.installs import find_frameworks
from gpuenv.audit.startup import start

from gpuenv.audit.versions import library_versions
from support.libraries import SITE, inventory_of, pytorch


def test_a_library_name_gives_its_cause():
    assert (cause_of("libcudnn.so.9"), cause_of("libGL.so.1")) == ("cudnn-mismatch", "python-deps")


def test_a_framework_is_found_and_its_start_is_simulated():
    inventory = inventory_of(pytorch())
    (installed,) = find_frameworks(inventory.packages, {}, inventory.tree, inventory.env, None)
    startup = start(installed, inventory, library_versions(inventory))
    assert (startup.label, startup.cudnn.version) == ("PyTorch 2.5.1", "9.1.0.70")


def test_other_kernels_are_not_core():
    (kernels,) = other_kernels([f"{SITE}/torch/lib/libtorch_cuda.so"], inventory_of(pytorch()))
    assert (kernels.name, kernels.is_core) == ("libtorch_cuda.so", False)
