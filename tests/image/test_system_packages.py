"""Needs and conda packages in a real image."""

import pytest

from gpuenv.audit import inspect_image
from gpuenv.image import build_image
from gpuenv.lock import Additions, LocalBase, Sources, lock_additions, upgrade_apt
from gpuenv.lock.base_image import inspect_base
from gpuenv.oci import parse_reference
from gpuenv.publish.sbom import make_sbom
from support.images import output_of, unique_tag
from support.toy import write_wheel

LOAD = """
import ctypes, ctypes.util
for name in ("sodium", "gomp", "zbar"):
    ctypes.CDLL(ctypes.util.find_library(name))
    print(next(line.split()[-1].split("/")[1] for line in open("/proc/self/maps") if f"/lib{name}." in line))
"""


@pytest.mark.full
def test_python_loads_needs_and_condas_libraries_which_hide_none_of_debians(engine, toy, tmp_path):
    write_wheel(tmp_path, "pyzbar", "99")
    sources, tag = Sources(find_links=(*toy.sources.find_links, tmp_path)), unique_tag()
    additions = Additions(pip=("pyzbar==99",), conda=("jq", "libsodium", "libgomp"))
    lock = lock_additions(toy.lock, additions, sources=sources)
    assert upgrade_apt(lock) == lock
    build_image(lock, engine, tag, sources=sources)
    try:
        assert output_of(engine, tag, f"echo 7 | jq .; python -c '{LOAD}'").split() == ["7", "opt", "opt", "usr"]
        order = output_of(engine, tag, "ldconfig -p | grep 'libgomp.so.1 '").splitlines()
        assert ["conda-programs" in line for line in order] == [False, True]
        sbom = make_sbom(inspect_image(engine, tag), parse_reference(f"example.org/a@sha256:{'0' * 64}"))
        assert any(part.get("purl", "").startswith("pkg:conda/jq@") for part in sbom["components"])
        base = LocalBase(image=tag, digest=engine.image(tag).content.digest)
        assert inspect_base(base, engine).programs == frozenset()
    finally:
        engine.remove_image(tag)
