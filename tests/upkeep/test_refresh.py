import pytest

from gpuenv.upkeep import edits, refresh
from support.libraries import library

TORCH = "torch/lib/libtorch_cuda.so"
OLD = "{version: 2.5.1, variant: cu124, python: 3.12, pythons: 3.9-3.13, cuda: 12.4, cudnn: 9.1.0.70, source: wheel}"
# What the index cannot tell: who else was consulted, and what a GPU ran.
HISTORY = {"source", "certified", "certified_with"}


def written(checkout, *frameworks):
    rows = refresh(frameworks, checkout.matrix)
    for edit in edits(rows, checkout.matrix):
        edit.write()
    return rows


def code(name, targets="sm_80 sm_90 compute_90", needs=()):
    return {name: library("own.so", needs, targets)}


def assert_restores(checkout, deleted):
    before = checkout.file("pytorch").read_text().splitlines()
    written(checkout, "pytorch")
    restored = [build for build in checkout.matrix.find_framework("pytorch").builds if build.version == deleted.version]
    assert deleted.model_dump(exclude=HISTORY) in [build.model_dump(exclude=HISTORY) for build in restored]
    after = checkout.file("pytorch").read_text().splitlines()
    assert [line for line in after if line in before] == before


def test_the_newest_pytorch_row_comes_back(checkout, index, cache):
    build = checkout.delete_newest("pytorch")
    targets = [*(f"sm_{target}" for target in build.sass), *(f"compute_{target}" for target in build.ptx)]
    index.publish(
        "torch",
        build.version,
        code(TORCH, " ".join(targets)),
        [f"cuda-toolkit[cudart]=={build.cuda}.2", f"nvidia-cudnn-cu13=={build.cudnn}", "nvidia-cudnn-frontend==1.2"],
        pythons=" ".join([*build.pythons.split("-"), build.python]).replace(".", ""),
        day=build.released,
    )
    assert_restores(checkout, build)
    assert len(index.downloads) == 1
    assert list(cache.iterdir()) == []
    assert refresh(["pytorch"], checkout.matrix) == ()


@pytest.mark.full
def test_the_newest_pytorch_row_comes_back_from_the_real_wheel(checkout):
    assert_restores(checkout, checkout.delete_newest("pytorch"))


def test_only_final_releases_after_the_last_row_are_new(checkout, index):
    checkout.set_rows("pytorch", OLD)
    for version in ("2.5.0", "2.5.1", "2.5.1.post1", "2.6.0rc1", "2.6.0+cpu", "2.10.0", "2.10.0.post1"):
        index.publish("torch", version, code(TORCH), ["nvidia-cuda-runtime-cu12==12.8.90"])
    index.publish("torch", "2.11.0", code(TORCH), yanked=True)
    assert [(row.version, row.variant) for row in written(checkout, "pytorch")] == [("2.10.0.post1", "cu128")]
    assert [row.version for row in written(checkout, "pytorch<3")] == ["2.5.0"]
    assert [build.version for build in checkout.matrix.find_framework("pytorch").builds][:2] == ["2.5.0", "2.5.1"]


def test_what_a_release_does_not_tell_is_marked(checkout, index):
    checkout.set_rows("pytorch", OLD)
    index.publish("torch", "2.6.0", code(TORCH), ["nvidia-cuda-runtime-cu12~=12.0"], pythons="313 314")
    index.publish("torch", "3.0.0", code(TORCH, needs=("libcudart.so.13", "libcudnn.so.10")))
    loose, linked = (row.values for row in refresh(["pytorch"], checkout.matrix))
    assert (loose["cuda"], loose["cudnn"], loose["recalled"]) == ("12.4", "9.1.0.70", "cuda cudnn")
    assert loose["python"] == "3.13"
    assert (linked["cuda"], linked["cudnn"], linked["recalled"]) == ("13.0", "10", "cuda")


def test_an_extra_tells_the_cuda_but_another_platform_does_not(checkout, index):
    checkout.set_rows("pytorch", OLD)
    pins = ["12.6.77; extra == 'cuda'", "13.0.1; platform_machine == 'aarch64'"]
    index.publish("torch", "2.6.0", code(TORCH), [f"nvidia-cuda-runtime=={pin}" for pin in pins])
    assert refresh(["pytorch"], checkout.matrix)[0].values["cuda"] == "12.6"


def test_code_in_a_plug_in_is_found_through_the_extra(checkout, index):
    row = "{version: 0.7.0, variant: cuda%s, python: 3.12, pythons: 3.11-3.13, cuda: %s, source: wheel}"
    checkout.set_rows("jax", row % ("12", '12.1, accepts_cuda: ">=12.1,<13"'), row % ("13", "13.0"))
    extras = [f"jax-cuda{major}-plugin[with-cuda]==0.8.0; extra == 'cuda{major}'" for major in (12, 13)]
    index.publish("jax", "0.8.0", requires=[*extras, "numpy"], pythons="")
    needs = ["nvidia-cuda-runtime-cu12>=12.3.1; extra == 'with-cuda'", "nvidia-cudnn-cu12>=9.8,<10"]
    index.publish("jax-cuda12-plugin", "0.8.0", code("jax_cuda12_plugin/_linalg.so", "sm_60"), needs, "312 314")
    _, lacking = written(checkout, "jax")
    assert checkout.rows("jax")[2:] == [
        "{version: 0.8.0, variant: cuda12, released: 2027-01-05, python: 3.12, pythons: 3.12-3.14, cuda: 12.3, "
        'cudnn: 9.8, accepts_cuda: ">=12.3,<13", sass: 60, evidence: measured, source: wheel binary}'
    ]
    assert "no Linux x86-64 wheel of jax-cuda13-plugin" in lacking.problem


def test_a_package_that_the_framework_left_gets_no_rows(checkout, index):
    row = "{version: %s, variant: cu101, cuda: 10.1, source: wheel}"
    checkout.set_rows("tensorflow", row % "2.0.4, package: tensorflow-gpu", row % "2.1.4")
    gpu = code("tensorflow/libtensorflow_cc.so.2")
    for name, version in (("tensorflow-gpu", "2.1.0"), ("tensorflow-gpu", "2.12.0"), ("tensorflow", "1.15.0")):
        index.publish(name, version, gpu)
    index.publish("tensorflow", "2.1.0", gpu)
    assert refresh(["tensorflow"], checkout.matrix) == ()
    assert [(row.version, row.values.get("package")) for row in refresh(["tf>=1"], checkout.matrix)] == [
        ("2.1.0", None)
    ]


def test_an_unconfirmed_publisher_gets_no_rows(checkout, index):
    index.publish("mxnet-cu117", "2.0.0", code("mxnet/libmxnet.so"))
    assert refresh(["mxnet>=2"], checkout.matrix) == ()


@pytest.mark.parametrize(
    ("release", "complaint"),
    [
        ({"files": {}}, "no GPU code"),
        ({"files": {TORCH: b"text" * 9}}, "is not an ELF file"),
        ({"content": b"not a zip"}, "is damaged"),
        ({"requires": ["what?"]}, "is damaged"),
    ],
)
def test_an_unreadable_release_holds_back_no_other(checkout, index, release, complaint):
    checkout.set_rows("pytorch", OLD)
    index.publish("torch", "2.6.0", **release)
    index.publish("torch", "2.7.0", code(TORCH))
    bad, _ = written(checkout, "pytorch")
    assert complaint in bad.problem
    assert [build.version for build in checkout.matrix.find_framework("pytorch").builds] == ["2.5.1", "2.7.0"]
