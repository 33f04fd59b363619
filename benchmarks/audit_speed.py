"""Times the audit of an image against reading its libraries once. Needs a local engine whose layers are readable.

Usage: python benchmarks/audit_speed.py IMAGE GPU
"""

import os
import resource
import statistics
import sys
import time
from collections import defaultdict

from gpuenv.audit import audit
from gpuenv.audit.inspection import layer_folders, read_export, read_in_place
from gpuenv.audit.rootfs import File, layer_entries
from gpuenv.engine import connect
from gpuenv.matrix import find_gpu

RUNS = 3


def main(image: str, gpu: str) -> None:
    with connect() as engine:
        info, targets = engine.image(image), [find_gpu(gpu)]
        inventory = read_in_place(engine, info) or sys.exit("The engine's layers cannot be read in place.")
        entries = layer_entries(layer_folders(engine, info))
        libraries = [entry for entry in entries if isinstance(entry, File) and entry.path in inventory.binaries]
        buffer = bytearray(1 << 20)

        def read_libraries() -> None:
            for library in libraries:
                with library.open() as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_SEQUENTIAL)
                    while file.readinto(buffer):
                        pass

        def forget_libraries() -> None:
            for library in libraries:
                with library.open() as file:
                    os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

        work = {
            "read the libraries": read_libraries,
            "audit in place": lambda: audit(read_in_place(engine, info), targets),
        }
        times = defaultdict(list)
        for cache in ("cold", "warm"):
            read_libraries()
            for name in [*work] * RUNS:
                if cache == "cold":
                    forget_libraries()
                times[f"{name}, {cache}"].append(timed(work[name]))
        times["audit through the export"].append(timed(lambda: audit(read_export(engine, info), targets)))
    for name, runs in times.items():
        wall, processor = map(statistics.median, zip(*runs, strict=True))
        print(f"{name:28} {wall:6.2f} s, {processor:5.2f} s of gpuenv's processor time")
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")


def timed(work) -> tuple[float, float]:
    wall, processor = time.perf_counter(), time.process_time()
    work()
    return time.perf_counter() - wall, time.process_time() - processor


if __name__ == "__main__":
    main(*sys.argv[1:])
