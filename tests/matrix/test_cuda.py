import pytest

from gpuenv.errors import InputError
from gpuenv.matrix import architecture, code_support, lowest_driver, parse_driver
from gpuenv.matrix.versions import maybe_within, surely_within, within


@pytest.mark.parametrize(
    ("sass", "ptx", "capability", "expected"),
    [
        ("70", "", "7.5", "native"),
        ("75", "", "7.0", None),
        ("86", "", "8.9", "native"),
        ("80 89 100", "100", "9.0", None),
        ("80", "75", "9.0", "ptx"),
        ("90a", "", "9.0", "native"),
        ("100a", "90a 100a", "10.3", None),
        ("sm_100f", "", "10.7", "native"),
        ("103f", "", "10.0", None),
        ("", "compute_100f", "12.0", None),
        ("", "120f", "12.1", "ptx"),
    ],
)
def test_which_code_runs_where(sass, ptx, capability, expected):
    assert code_support(sass.split(), ptx.split(), capability) == expected


@pytest.mark.parametrize(
    ("cuda", "options", "driver"),
    [
        ("10.1.243", {}, "418.39"),
        ("10.0", {"windows": True}, "411.31"),
        ("11.8", {}, "450.80.02"),
        ("11.8", {"ptx": True}, "520.61.05"),
        ("12.6", {}, "525.60.13"),
        ("12.6", {"windows": True}, "527.41"),
        ("13.2", {}, "580"),
        ("13.2", {"ptx": True}, "595.45.04"),
    ],
)
def test_lowest_driver(cuda, options, driver):
    assert lowest_driver(cuda, **options) == driver


@pytest.mark.parametrize(
    ("text", "version", "windows"),
    [
        ("535.104.05", "535.104.05", False),
        ("R470", "470", False),
        ("410.48", "410.48", False),
        ("515.76", "515.76", False),
        ("550.120", "550.120", False),
        ("555.58", "555.58", False),
        ("570.144", "570.144", False),
        ("415.27", "415.27", False),
        ("560.94", "560.94", True),
        ("520.06", "520.06", True),
        ("535.98 (Windows)", "535.98", True),
        ("535.104.05-0ubuntu0.22.04.1", "535.104.05", False),
        ("nvidia-driver-535-server-open", "535", False),
        ("451.67", "451.67", True),
        ("31.0.15.3623", "536.23", True),
        ("nvidia-driver-535", "535", False),
    ],
)
def test_driver_numbers(text, version, windows):
    driver = parse_driver(text)
    assert (driver.version, driver.windows) == (version, windows)


def test_drivers_compare_as_numbers_and_a_branch_is_its_latest_release():
    assert parse_driver("535.104.05").reaches("535.54.03")
    assert parse_driver("525").reaches("525.60.13")
    assert not parse_driver("450.51.06").reaches("450.80.02")


def test_a_cuda_version_is_not_taken_for_a_driver():
    with pytest.raises(InputError, match="not an NVIDIA driver"):
        parse_driver("12.2")


def test_floors_and_ceilings():
    assert (architecture("7.5").min_cuda, architecture("7.5").max_cuda) == ("10.0", None)
    assert (architecture("7.0").max_cuda, architecture("7.0").max_cudnn) == ("12.9", "9.10")


def test_a_short_version_stands_for_its_whole_line():
    assert within("9.10.2.21", "<=9.10")
    assert not within("9.11", "<=9.10")
    assert maybe_within("7", ">=7.4,<8")
    assert maybe_within("11", "==11.7")
    assert not surely_within("11", "==11.7")
    assert not maybe_within("10", ">=11.0")
    assert within("R2021b", ">R2021a,<2022")
