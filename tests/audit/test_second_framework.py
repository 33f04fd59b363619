"""A GPU framework that the user adds to another's stack is held to the same rules."""

from gpuenv.audit import audit
from gpuenv.certify.image_under_test import ImageUnderTest
from gpuenv.image_layout import LOCK_PATH
from gpuenv.lock import Additions, format_lock, parse_lock
from gpuenv.matrix import find_gpu
from support.libraries import inventory_of, library, lock_text, pytorch, wheel


def with_jax(requirement):
    """Its code is for an older GPU than the stack's."""
    plugin = {"jax_plugins/xla_cuda12/xla_cuda_plugin.so": library("xla_cuda_plugin.so", ("libcudart.so.12",), "sm_70")}
    versions = dict.fromkeys(("jax", "jax-cuda12-pjrt"), "0.4.35")
    lock = parse_lock(lock_text(versions), "the test")
    wheels = tuple(file.model_copy(update={"added": file.name in versions}) for file in lock.pip)
    lock = lock.model_copy(update={"format": 3, "pip": wheels, "additions": Additions(pip=(requirement,))})
    jax = wheel("jax", "0.4.35", {"jax/__init__.py": ""}) | wheel("jax-cuda12-pjrt", "0.4.35", plugin)
    inventory = inventory_of(pytorch() | jax | {LOCK_PATH: format_lock(lock.in_image())})
    running = [framework.name for framework in ImageUnderTest(None, (), "image", None, inventory).frameworks]
    return audit(inventory, [find_gpu("h100")]), running


def test_one_that_was_asked_for_runs_and_its_faults_are_errors():
    report, running = with_jax("JAX[cuda12]>=0.4")
    assert running == ["pytorch", "jax"]
    assert any("xla_cuda_plugin.so" in finding.message for finding in report.errors)


def test_one_that_came_as_a_dependency_does_not_run_and_that_is_said():
    report, running = with_jax("flax")
    assert (running, report.errors) == (["pytorch"], ())
    assert any("no workload runs it" in finding.message for finding in report.warnings)
