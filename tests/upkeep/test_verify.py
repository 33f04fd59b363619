import pytest

from gpuenv.errors import HostError, InputError
from gpuenv.matrix import Matrix, builtin
from gpuenv.upkeep import Row, edits, verify
from gpuenv.upkeep.selection import chosen_by_default, in_default_index
from support.files_server import serving
from support.libraries import fatbin, library

TORCH = "torch/lib/libtorch_cuda.so"
PINS = ["nvidia-cuda-runtime-cu12==12.4.127", "nvidia-cudnn-cu12==9.1.0.70"]
ROW = (
    "{version: %s, variant: cu124, released: 2027-01-05, python: 3.12, pythons: 3.11-3.13, cuda: 12.4, "
    "cudnn: 9.1.0.70, sass: 80 90, evidence: measured, source: binary}"
)


def publish(index, version, code="sm_80 sm_90", **more):
    index.publish("torch", version, {TORCH: library("own.so", (), code)}, PINS, **more)


def test_every_build_that_resolve_picks_is_measured():
    for framework in (framework for framework in builtin().frameworks() if not framework.image):
        chosen = chosen_by_default(framework, builtin())
        evidence = {build.evidence for build in in_default_index(framework) if (build.version, build.variant) in chosen}
        assert evidence == {"measured"}, f"run `gpuenv matrix verify --framework {framework.name} --write`"


def test_wrong_values_are_corrected_and_all_else_is_kept(checkout, index):
    checkout.set_rows(
        "pytorch",
        "{version: 2.5.1, variant: cu124, released: 2020-01-01, python: 3.9, pythons: 3.9-3.13, cuda: 12.4, cudnn: 8,"
        " sass: 70 80 90, ptx: 90, evidence: documented, recalled: cuda cudnn,"
        " certified: {9.0: certificates/h100.json}, certified_with: cu124, source: builder memory}  # Ours.",
    )
    head = checkout.file("pytorch").read_text().partition("\nbuilds:")[0]
    publish(index, "2.5.1", "sm_80 sm_90a")
    (row,) = verify(["pytorch"], "all", checkout.matrix)
    assert {correction.key for correction in row.corrections} == {
        "released",
        "python",
        "pythons",
        "cudnn",
        "sass",
        "ptx",
    }
    edits([row], checkout.matrix)[0].write()
    assert checkout.rows("pytorch") == [
        "{version: 2.5.1, variant: cu124, released: 2027-01-05, python: 3.11, pythons: 3.11-3.13, cuda: 12.4,"
        " cudnn: 9.1.0.70, sass: 80 90a, evidence: measured,"
        " certified: {9.0: certificates/h100.json}, certified_with: cu124, source: builder binary}  # Ours."
    ]
    assert checkout.file("pytorch").read_text().startswith(head)
    assert edits(verify(["pytorch"], "all", checkout.matrix), checkout.matrix) == ()


def test_only_the_chosen_builds_are_downloaded_but_all_are_looked_up(checkout, index):
    checkout.set_rows("pytorch", *(ROW % f"2.{minor}.0" for minor in range(3, 7)))
    publish(index, "2.4.0", yanked="It corrupts\nweights.")
    publish(index, "2.5.0")
    publish(index, "2.6.0")
    assert [(row.read, row.problem) for row in verify(["pytorch"], matrix=checkout.matrix)] == [
        (False, "The index has no Linux x86-64 wheel of torch 2.3.0."),
        (False, "torch 2.4.0 is yanked: It corrupts weights."),
        (False, None),
        (True, None),
    ]
    assert index.downloads == ["torch-2.6.0-cp312-cp312-manylinux_2_28_x86_64.whl"]


@pytest.mark.parametrize(
    ("code", "sass"),
    [
        (fatbin("sm_80") * 20 + fatbin("sm_80 sm_90"), "80"),
        (fatbin("sm_80 sm_100") * 3 + fatbin("sm_80 sm_100 sm_100a sm_103f"), "80 100"),
        (fatbin("sm_80 sm_90a") + fatbin("sm_90a") * 3, "80 90a"),
    ],
    ids=["a few kernels", "adds no GPU", "the only code for its GPU"],
)
def test_which_targets_count(checkout, index, code, sass):
    checkout.set_rows("pytorch", ROW % "2.5.1")
    publish(index, "2.5.1", code)
    assert verify(["pytorch"], "all", checkout.matrix)[0].values == {"sass": sass}


def test_a_target_that_one_core_library_lacks_does_not_count(checkout, index):
    checkout.set_rows("pytorch", ROW % "2.5.1")
    files = {TORCH: library("a.so", (), "sm_80 sm_90"), "torch/lib/libtorch.so": library("b.so", (), "sm_80")}
    index.publish("torch", "2.5.1", files)
    assert verify(["pytorch"], "all", checkout.matrix)[0].values == {"sass": "80"}


def test_a_download_with_another_hash_is_not_read(checkout, index):
    checkout.set_rows("pytorch", ROW % "2.5.1")
    publish(index, "2.5.1", hashes={"sha256": "0" * 64})
    with pytest.raises(HostError, match="does not have the hash"):
        verify(["pytorch"], "all", checkout.matrix)


def test_an_index_that_refuses_is_not_taken_for_deleted_files(index):
    index.status = 403
    with pytest.raises(HostError, match="403"):
        verify(["cntk"])


def test_an_html_index_with_credentials(checkout, index, only_index, tmp_path):
    checkout.set_rows("pytorch", ROW % "2.5.1")
    publish(index, "2.5.1", "sm_75")
    (tmp_path / "simple").mkdir()
    for name, content in index.contents.items():
        (tmp_path / "simple" / name).write_bytes(content)
    with serving(tmp_path, credentials=b"us:secret") as mirror:
        only_index(f"http://us:secret@{mirror.address}/simple")
        assert verify(["pytorch"], "all", checkout.matrix)[0].values == {"sass": "75"}


BLOCK = "builds:\n- version: 3.0\n  variant: a\n  cuda: 12.0%s\n  source: wheel\n\n# The end.\nsources: {}"


def edited(checkout, folder, text, *versions):
    (folder / "frameworks").mkdir()
    (folder / "frameworks/cntk.yaml").write_text(f"format: 1\n{text}")
    rows = [Row(framework="cntk", version=version, variant="a", values={"cuda": "12.1"}) for version in versions]
    return edits(rows, Matrix([checkout.folder, folder]))[0].after


def test_rows_that_a_person_wrote_as_blocks_are_edited(checkout, tmp_path):
    assert edited(checkout, tmp_path, "# Größe\n" + BLOCK % "", "3.1", "2.9", "3.0").splitlines()[3:] == [
        "- {version: 2.9, variant: a, cuda: 12.1}",
        "- {version: 3.0, variant: a, cuda: 12.1, source: wheel}",
        "- {version: 3.1, variant: a, cuda: 12.1}",
        "",
        "# The end.",
        "sources: {}",
    ]


@pytest.mark.parametrize("text", [BLOCK % "  # Asked them.", "builds: []"])
def test_an_edit_that_would_lose_something_is_refused(checkout, tmp_path, text):
    with pytest.raises(InputError, match="without loss"):
        edited(checkout, tmp_path, text, "3.0")
