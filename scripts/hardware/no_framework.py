"""Shows on a real GPU that images with no framework are certified by their add-ons.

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

IMAGES = {"cuda12": ("ctranslate2", "faiss-gpu"), "cuda13": ("xgboost",)}


def build(proof, tag):
    options, packages = proof.options, IMAGES[tag]
    more = [f"--base-image={options.base_image}"] if options.base_image else []
    more += ["--offline", f"--find-links={options.wheels}"] if options.wheels else []
    asked = (f"--pip={package}" for package in packages)
    answer = proof.gpuenv("build", "--gpu=auto", "--python=3.12", f"--tag={NAME}:{tag}", *asked, *more)
    proof.expect_certified(f"build {tag}", answer)
    ran = {package["name"]: package["kernel"] for package in answer.get("packages", ()) if package["outcome"] == "run"}
    proof.expect(f"each of {tag} ran its own kernel", set(ran) == set(packages), {"kernels": ran})


def without_cublas(proof):
    folder, tag = Path(tempfile.mkdtemp(dir=proof.scratch)), f"{NAME}:no-cublas"
    shutil.copy(HERE / "replace.py", folder)
    removal = "RUN python /opt/faults/replace.py nvidia/cublas/lib/libcublas.so.12"
    (folder / "Dockerfile").write_text(f"FROM {NAME}:cuda12\nCOPY . /opt/faults\n{removal}\n")
    proof.engine.build(folder, tag)
    answer = proof.gpuenv("certify", tag)
    proof.engine.remove_image(tag)
    failed = {each["name"] for each in answer.get("packages", ()) if each["cause"] == "extension-mismatch"}
    proof.expect("without cuBLAS", (answer.get("status"), failed) == ("failed", set(IMAGES["cuda12"])), answer)


def main():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=path, required=True, help="a folder for results.jsonl")
    parser.add_argument("--wheels", type=path, help="work offline, from this folder")
    parser.add_argument("--base-image", help="a base with Python 3.12, which working offline needs")
    options = parser.parse_args()
    options.output.mkdir(parents=True, exist_ok=True)
    with connect() as engine, tempfile.TemporaryDirectory() as scratch:
        proof = Proof(options, engine, Path(scratch))
        proof.side_by_side(*(partial(build, proof, tag) for tag in IMAGES))
        if engine.find_image(f"{NAME}:cuda12"):
            without_cublas(proof)
    sys.exit(not all(check["holds"] for check in proof.checks))


if __name__ == "__main__":
    main()
