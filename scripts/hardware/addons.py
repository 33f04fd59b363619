"""Shows on a real GPU that an image with add-ons ends `certified`, and spoiled ones `failed`.

See docs/concepts/hardware.md.
Run it with the Python that has gpuenv. It exits with 1 if anything ends otherwise than it must.
"""

import argparse
import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from prove import HERE, NAME, Proof

from gpuenv.engine import connect

IMAGE = f"{NAME}:addons"
PACKAGES = ("torchvision", "torchaudio", "triton", "xformers==0.0.35", "bitsandbytes", "torch-scatter", "causal-conv1d")
# By package: the wheel in --spoiled that takes its place, or the file that is removed.
FAULTS = {
    "torchaudio": "torchaudio-2.11.1-*.whl",
    "torchvision": "torchvision-0.28.0-*.whl",
    "torch-scatter": "torch_scatter-*.whl",
    "xformers": "nvidia/cuda_runtime/lib/libcudart.so.12",
}


def build(proof):
    options = proof.options
    more = [f"--base-image={options.base_image}"] if options.base_image else ["--devel"]
    more += ["--offline", f"--find-links={options.wheels}"] if options.wheels else []
    stack = ["--framework=pytorch==2.11.0", "--gpu=auto", "--python=3.12", f"--tag={IMAGE}"]
    answer = proof.gpuenv("build", *stack, *(f"--pip={package}" for package in PACKAGES), *more)
    proof.expect_certified("build", answer)
    ran = {package["name"]: package["kernel"] for package in answer.get("packages", ()) if package["outcome"] == "run"}
    proof.expect("each ran its own kernel", set(ran) == {name.partition("=")[0] for name in PACKAGES}, {"kernels": ran})
    compiled = [each["outcome"] for each in answer.get("workloads", ()) if each["name"] == "torch.compile"]
    proof.expect("torch.compile", compiled == ["passed"], {})


def spoil(proof, package):
    folder, tag = Path(tempfile.mkdtemp(dir=proof.scratch)), f"{NAME}:{package}"
    shutil.copy(HERE / "replace.py", folder)
    what = FAULTS[package]
    if what.endswith(".whl"):
        what = "/opt/faults/" + Path(shutil.copy(next(proof.options.spoiled.glob(what)), folder)).name
    (folder / "Dockerfile").write_text(f"FROM {IMAGE}\nCOPY . /opt/faults\nRUN python /opt/faults/replace.py {what}\n")
    proof.engine.build(folder, tag)
    audited, answer = proof.gpuenv("audit", tag), proof.gpuenv("certify", tag)
    proof.engine.remove_image(tag)
    named = (package, "extension-mismatch")
    proof.expect(
        f"audit: {package}", named in [(each["package"], each["cause"]) for each in audited["errors"]], audited
    )
    failed = [(each["name"], each["cause"]) for each in answer.get("packages", ()) if each["outcome"] == "failed"]
    on_gpu = [each["name"] for each in answer.get("workloads", ()) if each["outcome"] == "failed"]
    holds = (answer.get("status"), answer["exit"], failed) == ("failed", 1, [named]) and f"package:{package}" in on_gpu
    proof.expect(f"certify: {package}", holds, answer)


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=path, required=True, help="a folder for results.jsonl")
    parser.add_argument("--spoiled", type=path, required=True, help="a folder with the three wheels that do not fit")
    parser.add_argument("--wheels", type=path, help="work offline, from this folder")
    parser.add_argument("--base-image", help="a base with Python 3.12 and gcc, which working offline needs")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    with connect() as engine, tempfile.TemporaryDirectory() as scratch:
        proof = Proof(options, engine, Path(scratch))
        build(proof)
        if engine.find_image(IMAGE):
            proof.side_by_side(*(partial(spoil, proof, package) for package in FAULTS))
    sys.exit(not all(check["holds"] for check in proof.checks))


if __name__ == "__main__":
    main()
