import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpuenv.errors import InputError
from gpuenv.matrix import builtin, find_gpu


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("2080Ti", "GeForce RTX 2080 Ti"),
        ("rtx2080ti", "GeForce RTX 2080 Ti"),
        ("2x RTX 3080", "GeForce RTX 3080"),
        ("1080 TI (11GB) x4", "GeForce GTX 1080 Ti"),
        ("8*A100", "A100 SXM4 40GB"),
        ("Quadro T2000 with Max-Q Design", "Quadro T2000"),
        ("NVIDIA A100-SXM4-80GB", "A100 SXM4 80GB"),
        ("NVIDIA H100 80GB HBM3", "H100 SXM5 80GB"),
        ("GeFroce RTX 3070", "GeForce RTX 3070"),
        ("GTX 3090", "GeForce RTX 3090"),
        ("980gtx", "GeForce GTX 980"),
        ("2070S", "GeForce RTX 2070 SUPER"),
        ("930 MX", "GeForce 930MX"),
        ("RTX 3050", "GeForce RTX 3050"),
        ("RTX 3060 Mobile", "GeForce RTX 3060 Laptop GPU"),
        ("rtx6000ada", "RTX 6000 Ada Generation"),
        ("Quadro RTX 4000", "Quadro RTX 4000"),
        ("Quadro 4000", "Quadro 4000"),
        ("GTX Titan X", "GeForce GTX TITAN X"),
        ("titanrtx", "TITAN RTX"),
        ("DGX A100", "A100 SXM4 40GB"),
        ("DGX Spark", "GB10"),
        ("TU102 [GeForce RTX 2080 Ti Rev. A]", "GeForce RTX 2080 Ti"),
        ("GPU 0: NVIDIA GeForce RTX 4090 (UUID: GPU-a100-410)", "GeForce RTX 4090"),
        ("Intel UHD 630 + GTX 1650", "GeForce GTX 1650"),
        ("NVIDIA A100-SXM4-40GB MIG 1g.5gb", "A100 SXM4 40GB"),
        ("TU117M [GeForce GTX 1650 Mobile / Max-Q]", "GeForce GTX 1650"),
        ("GRID T4-16Q", "Tesla T4"),
        ("Tesla T4, 15360 MiB", "Tesla T4"),
        ("nvidia-tesla-t4-vws", "Tesla T4"),
        ("01:00.0 VGA compatible controller: NVIDIA Corporation GV100 [TITAN V] (rev a1)", "TITAN V"),
        ("Zotac RTX 3090 Twin Edge", "GeForce RTX 3090"),
        ("RTX 3090 NVLink", "GeForce RTX 3090"),
        ("EVGA RTX 3090 FTW3 Ultra", "GeForce RTX 3090"),
        ("Jetson AGX Thor", "Jetson T5000"),
        ("RTX 4000 (7.5)", "Quadro RTX 4000"),
        ("g5.xlarge", "A10G"),
        ("ml.g4dn.2xlarge", "Tesla T4"),
        ("standard_nc24ads_a100_v4", "A100 PCIe 80GB"),
        ("RTX 40xx", "RTX 40 series"),
    ],
)
def test_a_gpu_is_found_however_it_is_spelt(text, name):
    assert find_gpu(text).name == name


@pytest.mark.parametrize(
    ("text", "capability"), [("sm_86", "8.6"), ("8.6", "8.6"), ("SM90a", "9.0"), ("sm_120", "12.0")]
)
def test_a_capability_stands_for_a_gpu(text, capability):
    assert find_gpu(text).compute_capability == capability


def test_every_listed_name_finds_its_own_gpu():
    index = builtin().gpus
    for name, gpu in index.by_name.items():
        (matches,) = index.read(f"NVIDIA {name}")
        assert gpu.compute_capability in [match.compute_capability for match in matches], name
        has_twin = any(other.startswith(f"{name} (G") for other in index.by_name)
        assert len(matches) == 1 or has_twin, name


@pytest.mark.parametrize("text", ["Titan X", "RTX 4000", "RTX 6000", "GT 730", "Ampere", "RTX 2080 + TITAN Xp"])
def test_it_asks_rather_than_guess_between_capabilities(text):
    with pytest.raises(InputError, match="may mean"):
        find_gpu(text)


def test_an_unknown_gpu_gets_the_nearest_names():
    with pytest.raises(InputError) as raised:
        find_gpu("rtx3009")
    assert "GeForce RTX 3090" in raised.value.hint


@pytest.mark.parametrize("text", ["Apple M4", "Radeon 780M", "sm_99", "p4.xlarge", "t4 (8.6)", "", "x" * 5000])
def test_what_is_no_nvidia_gpu_is_refused(text):
    with pytest.raises(InputError):
        find_gpu(text)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.sampled_from(["rtx", "3090", "ti", "x", "2", "(", ",", "gb", "sm_", "titan", ".", " ", "é"])).map(
        "".join
    )
)
def test_any_text_gives_a_gpu_or_a_message(text):
    try:
        answer = find_gpu(text).compute_capability
    except InputError as error:
        answer = error.hint
    assert answer
