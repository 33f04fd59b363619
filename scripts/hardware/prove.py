"""Shows on a real GPU that sound images end `certified` and spoiled ones `failed`.

See docs/concepts/hardware.md.
Run it with the Python that has gpuenv. It exits with 1 if anything ends otherwise than it must.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from uv import find_uv_bin

from gpuenv.engine import connect
from gpuenv.system.host_gpus import detect_gpus

HERE = Path(__file__).absolute().parent
NAME = "localhost/gpuenv-proof"
HANG_SECONDS = 45
STACKS = {"pytorch": ["--framework=pytorch==2.11.0"], "cupy": ["--framework=cupy==14.2.0", "--cuda=13.0"]}

# Each is a function of faults.py, with the words that must name it in the result.
FAULTS = {
    "missing_sublibrary": "libcudnn_ops",
    "cpu_fallback": "fell back to the CPU",
    "cudnn_off": "cuDNN was not called",
    "wrong_result": "wrong numbers",
    "nan": "NaN",
    "hang": "hung",
    "foreign_kernel": "no kernel image",
}


class Proof:
    def __init__(self, options, engine, scratch):
        self.options, self.engine, self.scratch = options, engine, scratch
        self.checks = []

    def gpuenv(self, *arguments, cold=False):
        """Its JSON, with the exit status and the seconds that it took."""
        began = time.monotonic()
        command = [sys.executable, "-m", "gpuenv", *map(str, arguments), "--json"]
        folder = tempfile.mkdtemp(dir=self.scratch)
        env = os.environ | ({"GPUENV_CACHE_DIR": folder} if cold else {})
        done = subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        answer = json.loads(done.stdout) | {"exit": done.returncode, "seconds": round(time.monotonic() - began, 1)}
        return answer | {"progress": done.stderr.splitlines()}

    def expect(self, name, holds, answer):
        check = {"check": name, "holds": bool(holds), **answer}
        self.checks.append(check)
        with (self.options.output / "results.jsonl").open("a") as results:
            results.write(json.dumps(check) + "\n")
        print(
            f"{'ok  ' if holds else 'FAIL'} {name}: {answer.get('status', '')} ({answer.get('seconds')} s)", flush=True
        )
        if faults := _faults_in(answer):
            print(f"       {faults[0][:400]}", flush=True)
        return holds

    def side_by_side(self, *steps):
        with ThreadPoolExecutor(len(steps)) as pool:
            for job in [pool.submit(step) for step in steps]:
                if error := job.exception():
                    self.expect("a step comes to its end", False, {"error": {"message": repr(error)}})

    def expect_certified(self, name, answer, keep_as=None):
        for certificate in answer.get("certificates", ()) if keep_as else ():
            (self.options.output / f"{keep_as}.json").write_text(json.dumps(certificate, indent=2) + "\n")
        self.expect(name, (answer.get("status"), answer["exit"]) == ("certified", 0), answer)

    def build_options(self, name):
        options = [f"--base-image={self.options.base_image}"] if self.options.base_image else []
        return [*STACKS[name], "--gpu=auto", "--python=3.12", *options, *self.offline_options()]

    def offline_options(self):
        return ["--offline", f"--find-links={self.options.wheels}"] if self.options.wheels else []

    def build(self, name, *more):
        answer = self.gpuenv("build", *self.build_options(name), f"--tag={NAME}:{name}", *more)
        self.expect_certified(f"build {name}" + " and push" * bool(more), answer, keep_as=None if more else name)

    def plain_jax(self):
        folder = self.scratch / "jax"
        wheels, requirements = folder / "wheels", self.options.jax or ["jax[cuda13]"]
        if self.options.wheels:
            subprocess.run(["cp", "-rl", self.options.wheels, _made(folder) / "wheels"], check=True)
        else:
            platforms = [f"--platform=manylinux_2_{minor}_x86_64" for minor in range(17, 37)]
            download = [sys.executable, "-m", "pip", "download", "--python-version=3.12", "--only-binary=:all:"]
            subprocess.run([*download, *platforms, f"--dest={wheels}", *requirements], check=True)
        (folder / "requirements.txt").write_text("\n".join(requirements))
        shutil.copy(find_uv_bin(), folder / "uv")
        _made(folder / "cuda")
        for part in ("bin/ptxas", "bin/nvlink", "nvvm/libdevice/libdevice.10.bc") if self.options.toolkit else ():
            shutil.copy(self.options.toolkit / part, _made((folder / "cuda" / part).parent))
        base = self.options.base_image or "python:3.12-slim"
        (folder / "Dockerfile").write_text((HERE / "jax.Dockerfile").read_text().replace("python:3.12-slim", base))
        self.engine.build(folder, f"{NAME}:jax")
        self.expect_certified("certify jax", self.gpuenv("certify", f"{NAME}:jax"), keep_as="jax")

    def spoil(self, fault):
        folder = _made(self.scratch / fault)
        shutil.copy(HERE / "faults.py", folder)
        if fault == "foreign_kernel":
            foreign = "90" if detect_gpus()[0].compute_capability.startswith("8.") else "80"
            code = f"-gencode=arch=compute_{foreign},code=sm_{foreign}"
            library = ["-shared", "-Xcompiler=-fPIC", f"-o={folder}/libforeign.so"]
            subprocess.run(["nvcc", code, *library, HERE / "foreign.cu"], check=True)
        steps = [f"FROM {NAME}:pytorch", "COPY . /opt/faults", f"RUN python /opt/faults/faults.py {fault}"]
        (folder / "Dockerfile").write_text("\n".join(steps))
        self.engine.build(folder, f"{NAME}:{fault}")
        answer = self.gpuenv("certify", f"{NAME}:{fault}", *([f"--time-limit={HANG_SECONDS}"] * (fault == "hang")))
        self.engine.remove_image(f"{NAME}:{fault}")
        named = any(FAULTS[fault] in message for message in _faults_in(answer))
        self.expect(f"spoiled: {fault}", (answer.get("status"), answer["exit"]) == ("failed", 1) and named, answer)

    def compiles(self):
        answer = self.gpuenv("certify", f"{NAME}:pytorch", f"--script={HERE / 'compiled.py'}")
        self.expect_certified("torch.compile and the profiler", answer)
        remarks = [workload["message"] for workload in answer.get("workloads", ()) if workload["script_sha256"]]
        self.expect("the script is seen to use the GPU", remarks == [None], {"remarks": remarks})
        ran = self.run(f"{NAME}:pytorch", "compiled.py")
        self.expect("torch.compile through `gpuenv run`", ran["exit"] == 0, ran)

    def run(self, image, script, *options):
        command = [sys.executable, "-m", "gpuenv", "run", f"--image={image}", *options, "--", "python", script]
        done = subprocess.run(command, cwd=HERE, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        return {"exit": done.returncode, "output": done.stdout, "progress": done.stderr.splitlines()}

    def full_gpu(self):
        """A GPU that another job fills is the host's fault."""
        hog = HERE / "hog.py"
        with subprocess.Popen([sys.executable, hog], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            answer = self.gpuenv("certify", f"{NAME}:pytorch")
        self.expect("a full GPU", answer["exit"] == 3 and "full or busy" in answer["error"]["message"], answer)

    def round_trip(self):
        repository, key = self.options.repository, self.scratch / "proof"
        self.gpuenv("keygen", key)
        self.build("pytorch", f"--push={repository}", f"--key={key}.key")
        published = self.gpuenv("publish", f"{NAME}:pytorch", repository, f"--key={key}.key")
        if not self.expect("publish", published["exit"] == 0, published):
            return
        image_id = self.engine.image(f"{NAME}:pytorch").id
        self.engine.api.remove_image(image_id, force=True)
        self.expect("remove", self.engine.find_image(image_id) is None, {})
        for command in (["pull", repository, "--framework=pytorch"], ["verify", published["reference"], "--gpu=auto"]):
            answer = self.gpuenv(*command, f"--key={key}.pub")
            self.expect(command[0], answer["exit"] == 0, answer)
        answer = self.gpuenv("certify", published["reference"], f"--script={HERE / 'own_script.py'}")
        self.expect_certified("certify what was pulled, with a script", answer)
        ran = self.run(published["reference"], "own_script.py", "--env=GPUENV_DEVICE=cuda")
        self.expect("run", ran["exit"] == 0 and "cuda:0" in ran["output"], ran)

    def separate_hosts(self):
        """The builder, the GPU's host and the signer share nothing but the registry and a folder of certificates."""
        repository, key, runs = f"{self.options.repository}-apart", self.scratch / "signer", self.scratch / "runs"
        self.gpuenv("keygen", key)
        built = self.gpuenv("build", *self.build_options("pytorch"), f"--candidate={repository}")
        if not self.expect("build a candidate", built["exit"] == 0, built):
            return
        reference = built["publication"]["reference"]
        answer = self.gpuenv("verify", reference, f"--key={key}.pub")
        self.expect("a candidate does not verify", answer["exit"] == 1, answer)
        reports = f"--output={runs}", f"--junit={self.scratch / 'results.xml'}"
        self.expect_certified("certify the candidate", self.gpuenv("certify", reference, *reports, cold=True))
        answer = self.gpuenv("publish", reference, repository, f"--certificate={runs}", f"--key={key}.key", cold=True)
        self.expect("sign the candidate", answer["exit"] == 0 and answer["reference"] == reference, answer)
        answer = self.gpuenv("verify", reference, f"--key={key}.pub", "--gpu=auto", cold=True)
        self.expect("verify the candidate", answer["exit"] == 0, answer)

    def fleet(self):
        """The second run must find nothing to do."""
        framework = {"framework": "cupy==14.2.0", "cuda": "13.0", "python": "3.12"}
        framework |= {"base_image": self.options.base_image} if self.options.base_image else {}
        file, key = self.scratch / "fleet.yaml", self.scratch / "fleet"
        file.write_text(json.dumps({"frameworks": [framework], "gpus": [detect_gpus()[0].name]}))
        self.gpuenv("keygen", key)
        options = ["--gpu=auto", f"--push={self.options.repository}-fleet", f"--key={key}.key", *self.offline_options()]
        for name, images in (("build and publish a fleet", 1), ("skip what the fleet has", 0)):
            answer = self.gpuenv("fleet", "build", file, *options)
            self.expect(name, answer["exit"] == 0 and len(answer["results"]) == images, answer)


def _made(folder):
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _faults_in(answer):
    failures = [workload["message"] for workload in answer.get("workloads", ()) if workload["outcome"] == "failed"]
    return [*answer.get("audit_errors", ()), *failures, *([answer["error"]["message"]] if "error" in answer else [])]


def _options():
    def path(text):
        return Path(text).absolute()

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=path, required=True, help="a folder for the certificates and results.jsonl")
    parser.add_argument("--repository", help="also publish there, remove, pull, verify and run")
    parser.add_argument("--wheels", type=path, help="work offline, from this folder")
    parser.add_argument("--base-image", help="a base with Python 3.12 and gcc, which working offline needs")
    parser.add_argument("--jax", action="append", help="a requirement for the JAX image, in place of jax[cuda13]")
    parser.add_argument("--toolkit", type=path, help="a CUDA toolkit whose ptxas goes in the JAX image")
    return parser.parse_args()


def main():
    options = _options()
    _made(options.output)
    beside_the_wheels = options.wheels.parent if options.wheels else None  # Hard links stay on one disk.
    with connect() as engine, tempfile.TemporaryDirectory(dir=beside_the_wheels) as scratch:
        proof = Proof(options, engine, Path(scratch))
        proof.side_by_side(
            *(partial(proof.build, name) for name in STACKS),
            proof.plain_jax,
        )
        if engine.find_image(f"{NAME}:pytorch"):
            proof.side_by_side(*(partial(proof.spoil, fault) for fault in FAULTS))
            # Alone on the host and with an empty cache, so that its time is the figure for the docs.
            proof.expect_certified("certify pytorch", proof.gpuenv("certify", f"{NAME}:pytorch", cold=True))
            proof.full_gpu()
            if options.base_image:
                proof.compiles()
            doctor = proof.gpuenv("doctor")
            reaches = [
                observation["state"]
                for observation in doctor.get("observations", ())
                if observation["topic"] == "GPU in a container"
            ]
            proof.expect("doctor", reaches == ["ok"], doctor)
            if options.repository:
                proof.round_trip()
                proof.separate_hosts()
                proof.fleet()
    sys.exit(not all(check["holds"] for check in proof.checks))


if __name__ == "__main__":
    main()
