"""Measures gpuenv against hand-written Dockerfiles. docs/concepts/performance.md has the method and the results.

Usage: make bench [ONLY="commands repository mxnet pytorch podman memory"]
"""

import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import baseline
import registry
import repository
from gpuenv.engine import Engine, ImageInfo, connect
from gpuenv.lock import fetch, lock_stack, read_lock
from gpuenv.lock.deb.bootstrap import bootstrapped_tar
from gpuenv.resolver import Request, resolve
from measuring import BASE, GPUENV, Row, Run, empty_caches, ratio, report, run, run_offline

GPUS = {"mxnet": "rtx2080ti", "pytorch": "h100"}
TIME_TARGETS, SIZE_TARGETS = {"mxnet": 0.5, "pytorch": 0.9}, {"mxnet": 0.8, "pytorch": 1.0}
# One for each round, with the umask and the time zone of its build.
SMALL_PACKAGES = {"six": (0o022, "UTC"), "toml": (0o077, "Pacific/Kiritimati"), "tqdm": (0o002, "Pacific/Niue")}
SMALLEST_STACK = ("--framework", "cntk", "--gpu", "rtx2080ti")
QUICK_RUNS = 21
BUILT = r"Build with .* \(\d+ s\)"


@dataclass(frozen=True)
class Round:
    by_hand: Run
    by_hand_size: int
    by_hand_delivery: registry.Delivery | None
    """Only in the first round, since a push takes minutes."""
    cold: Run
    image: ImageInfo
    again: Run
    added: Run
    project: ImageInfo


def main(parts: list[str]) -> None:
    with tempfile.TemporaryDirectory(dir="/var/tmp") as scratch, connect("docker") as engine:
        if engine.api.images():
            sys.exit("This empties the engine, so it needs one of its own. Run `make bench` as root.")
        work, rows = Path(scratch), []
        os.environ |= {"GPUENV_CACHE_DIR": str(work / "cache"), "GPUENV_DATA_DIR": str(work / "data")}
        load_base(engine)
        measures = {"commands": commands, "repository": large_repository, "podman": podman, "memory": memory}
        for part in parts or ["commands", "repository", *GPUS, "podman", "memory"]:
            for row in measures.get(part, framework)(part, engine, work):
                print(*row, sep=" | ", flush=True)
                rows.append(row)
    print(
        f"\nDocker {engine.version}, {os.cpu_count()} cores\n\n| Measure | Result | Target | Met |\n|---|---|---|---|"
    )
    for *cells, met in rows:
        print(f"| {' | '.join(cells)} | {'yes' if met else 'no'} |")


def load_base(engine: Engine) -> None:
    """Both sides start from the same Debian, which is in the engine already."""
    stack = resolve(Request(framework="mxnet", gpus=(GPUS["mxnet"],)))
    lock = lock_stack(stack)
    if lock.base.kind == "bootstrapped":
        fetch(lock, lock.base.packages)
        path = "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
        run([*engine.cli.program, "import", f"--change={path}", str(bootstrapped_tar(lock.base)), BASE])
    else:
        run([*engine.cli.program, "pull", stack.base_image])
        engine.api.tag(stack.base_image, *BASE.rsplit(":", 1))


def commands(_: str, engine: Engine, work: Path) -> Iterator[Row]:
    lines = {
        "--help": [GPUENV, "--help"],
        "resolve": [GPUENV, "resolve", "--framework", "mxnet", "--gpu", "rtx2080ti"],
        "check": [GPUENV, "check", "--framework", "pytorch==1.13.1", "--gpu", "h100"],
        "imports": [sys.executable, "-c", "import typer, yaml"],
    }
    # `check` ends with 1 here: that stack is broken.
    rounds = [{name: run(line, may_fail=name == "check") for name, line in lines.items()} for _ in range(QUICK_RUNS)]
    times = {name: median(trial[name].seconds for trial in rounds) for name in lines}
    imports = times.pop("imports")
    for name, seconds in times.items():
        yield ratio(f"`{name}`, against `import typer, yaml`", seconds * 1000, imports * 1000, "{:.0f} ms", 3)


def large_repository(_: str, engine: Engine, work: Path) -> Iterator[Row]:
    return repository.measure(work)


def framework(name: str, engine: Engine, work: Path) -> Iterator[Row]:
    options = ["--framework", name, "--gpu", GPUS[name], "--base-image", BASE]
    pins = work / f"{name}.lock"
    run([GPUENV, "lock", *options, "--output", str(pins)], cwd=work)
    baseline.write_context(read_lock(pins), work / name)
    rounds = [one_round(name, package, options, engine, work) for package in SMALL_PACKAGES]
    if name == "mxnet":
        audit = run([sys.executable, str(Path(__file__).with_name("audit_speed.py")), rounds[-1].image.id, GPUS[name]])
        print(*(line for _, line in audit.lines), sep="\n")
        yield registry.publishing(rounds[-1].image.id, engine, work)

    cold, whole = median(trial.cold.until(BUILT) for trial in rounds), median(trial.cold.seconds for trial in rounds)
    by_hand, image = median(trial.by_hand.seconds for trial in rounds), rounds[0].image
    yield ratio(f"{name}, empty caches to image", cold, by_hand, "{:.0f} s", TIME_TARGETS[name])
    print(f"{name}: {whole:.0f} s with the audit and the workloads")
    yield ratio(f"{name}, size", image.size / 1e9, rounds[0].by_hand_size / 1e9, "{:.2f} GB", SIZE_TARGETS[name])
    largest = max(layer["Size"] for layer in engine.api.history(rounds[-1].image.id)) / 1e9
    yield f"{name}, largest layer", f"{largest:.2f} GB", "about 2 GB", largest < 2.1
    again, reran = median(trial.again.seconds for trial in rounds), any(trial.again.said("Run ") for trial in rounds)
    yield f"{name}, the same build again", f"{again:.1f} s", "2 s, no request, no workload", again <= 2 and not reran
    yield ratio(
        f"{name}, one package added", median(trial.added.until(BUILT) for trial in rounds), cold, "{:.1f} s", 0.15
    )
    # The last layer is the lock.
    stack_layers = image.diff_ids[:-1]
    shared = min(sum(layer in trial.project.diff_ids for layer in stack_layers) for trial in rounds)
    result = f"{shared} of {len(stack_layers)}"
    yield f"{name}, the stack's layers in three projects", result, "all", shared == len(stack_layers)
    kinds = len({trial.image.diff_ids for trial in rounds})
    yield f"{name}, layer digests of three cold builds", "the same" if kinds == 1 else "differ", "the same", kinds == 1
    kinds = len({trial.image.id for trial in rounds})
    yield f"{name}, image IDs of those", "the same" if kinds == 1 else "differ", "the same", kinds == 1
    yield memory_row(f"{name}, peak memory", max(rounds, key=lambda trial: trial.cold.peak_memory).cold)

    candidate = registry.of_candidate([GPUENV, "build", *options], new_project(name, "candidate", work), engine, work)
    report(f"{name}, gpuenv to a registry", candidate.upload)
    report(f"{name}, the baseline's push", (delivery := rounds[0].by_hand_delivery).upload)
    yield from registry.compare(name, candidate, delivery, by_hand)


def one_round(name: str, package: str, options: list[str], engine: Engine, work: Path) -> Round:
    empty_caches(engine)
    by_hand = baseline.build(name, engine, work / name)
    by_hand_size = engine.image(baseline.TAG).size
    delivery = registry.of_baseline(baseline.TAG, engine, work) if package == next(iter(SMALL_PACKAGES)) else None
    empty_caches(engine)
    folder, (umask, zone) = new_project(name, package, work), SMALL_PACKAGES[package]
    command = [GPUENV, "build", *options, "--verbose", "--tag"]
    cold = run([*command, "localhost/bench:stack"], cwd=folder, umask=umask, env=os.environ | {"TZ": zone})
    again = run_offline([*command, "localhost/bench:stack"], cwd=folder, umask=umask)
    added = run([*command, "localhost/bench:project", "--pip", package], cwd=folder, umask=umask)
    for title, timing in {"by hand": by_hand, "gpuenv": cold, "one package added": added}.items():
        report(f"{name}, {title}", timing)
    images = engine.image("localhost/bench:stack"), engine.image("localhost/bench:project")
    return Round(by_hand, by_hand_size, delivery, cold, images[0], again, added, images[1])


def new_project(framework: str, name: str, work: Path) -> Path:
    (folder := work / f"{framework}-{name}").mkdir()
    if framework == "pytorch":  # Its baseline is given the pins too. MXNet's solves, so there gpuenv does.
        shutil.copy(work / f"{framework}.lock", folder / "gpuenv.lock")
    return folder


def podman(_: str, engine: Engine, work: Path) -> Iterator[Row]:
    """The main job's unchanged build, in a store of its own."""
    (folder := work / "podman").mkdir()
    storage = f'[storage]\ndriver = "overlay"\ngraphroot = "{folder}/store"\nrunroot = "{folder}/run"\n'
    (folder / "storage.conf").write_text(storage)
    podman_only = {"GPUENV_ENGINE": "podman", "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf")}
    command = [GPUENV, "build", "--framework", "mxnet", "--gpu", GPUS["mxnet"]]
    run(command, cwd=folder, env=os.environ | podman_only)
    again = median(run(command, cwd=folder, env=os.environ | podman_only).seconds for _ in range(5))
    run(["podman", "rmi", "--all", "--force"], env=os.environ | podman_only)
    yield "mxnet, the same build again on Podman", f"{again:.1f} s", "2 s", again <= 2


def memory(_: str, engine: Engine, work: Path) -> Iterator[Row]:
    """The smallest stack, and then the same with wheels of padding."""
    empty_caches(engine)
    (folder := work / "memory").mkdir()
    padding = [option for number in range(5) for option in ("--pip", write_padding(folder, number))]
    for added in ([], [*padding, "--find-links", str(folder)]):
        command = [GPUENV, "build", *SMALLEST_STACK, "--base-image", BASE, "--tag", "localhost/bench:stack", *added]
        built = run(command, cwd=folder)
        yield memory_row(f"peak memory, {engine.image('localhost/bench:stack').size / 1e9:.1f} GB image", built)


def write_padding(folder: Path, number: int) -> str:
    """A wheel of 1.8 GB, not compressed, so that every stage moves all of it."""
    name, block = f"gpuenv_bench_padding{number}", bytes(1_000_000)
    with zipfile.ZipFile(folder / f"{name}-1-py3-none-any.whl", "w") as wheel:
        with wheel.open(f"{name}.bin", "w") as file:
            file.writelines([block] * 1800)
        wheel.writestr(f"{name}-1.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n")
        wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.dist-info/RECORD", "")
    return f"{name}==1"


def memory_row(measure: str, built: Run) -> Row:
    return measure, f"{built.peak_memory / 1e6:.0f} MB", "300 MB", built.peak_memory <= 300e6


if __name__ == "__main__":
    main(sys.argv[1:])
