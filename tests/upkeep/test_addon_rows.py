"""`matrix verify` and `matrix refresh` on the rows of add-ons."""

import pytest

from gpuenv.upkeep import refresh_matrices, verify_matrices
from support.libraries import library

OLD_STRING = "_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"
NEW_STRING = "_ZN3c106detail14torchCheckFailEPKcS2_jRKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
ROW = '{package: xformers, version: 1.0, framework: "torch==2.6.0", cuda: 11, sass: 70, evidence: documented}'


@pytest.fixture
def rows(checkout):
    """Leaves the add-ons' file with one row between two of other packages. Returns a reader of xformers' rows."""
    others = [f"{{package: {name}, version: 9, form: git, evidence: recalled}}" for name in ("a", "z")]
    lines = "".join(f"  - {row}\n" for row in (others[0], ROW, others[1]))
    (checkout.folder / "addon-builds.yaml").write_text(f"format: 1\nbuilds:\n{lines}")
    return lambda: checkout.matrix.addon_builds.builds[1:-1]


def publish(index, version, symbol, *requires, code="sm_80 sm_90a", **more):
    source = f"extern int {symbol}; int *taken = &{symbol};"
    files = {"xformers/_C.so": library("_C.so", ("libcudart.so.12",), code, source=source)}
    index.publish("xformers", version, files, requires, **more)


@pytest.mark.parametrize(
    ("symbol", "abi"), [(OLD_STRING, "pre-cxx11"), (NEW_STRING, "cxx11"), ("aoti_torch_new", "stable"), ("own", None)]
)
def test_a_row_is_corrected_from_its_wheel(checkout, index, rows, symbol, abi):
    publish(index, "1.0", symbol, "torch==2.7.0", "nvidia-nccl-cu12")
    update = verify_matrices(["xformers"], write=True, matrix=checkout.matrix)
    assert {correction.key for correction in update.rows[0].corrections} == {"cuda", "sass", "framework"}
    (row,) = rows()
    assert (row.abi, row.cuda, row.sass, row.framework) == (abi, "12", ("80", "90a"), "torch==2.7.0")
    assert (row.libraries, row.evidence) == (("cudart", "nccl"), "measured")
    assert not verify_matrices(["xformers"], matrix=checkout.matrix).diff


def test_each_later_release_gets_a_row_and_no_earlier_pin(checkout, index, rows):
    publish(index, "0.9", NEW_STRING)
    publish(index, "1.1", NEW_STRING, "torch==2.8.0")
    publish(index, "1.2", "aoti_torch_new", "torch>=2.10")
    publish(index, "1.3rc1", NEW_STRING)
    publish(index, "1.4", "own", pythons="")
    refresh_matrices(["xformers"], write=True, matrix=checkout.matrix)
    assert [(row.version, row.framework) for row in rows()[1:]] == [("1.1", "torch==2.8.0"), ("1.2", "torch")]
    assert not refresh_matrices(["xformers"], matrix=checkout.matrix).rows


@pytest.mark.parametrize(("fault", "problem"), [({"yanked": "Broken"}, "is yanked"), ({"code": b""}, "no GPU code")])
def test_a_release_that_cannot_be_used_needs_attention(checkout, index, rows, fault, problem):
    publish(index, "1.0", "own", **fault)
    update = verify_matrices(["xformers"], write=True, matrix=checkout.matrix)
    assert (update.needs_attention, problem in update.rows[0].problem, rows()[0].cuda) == (True, True, "11")
