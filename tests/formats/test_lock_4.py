from pathlib import Path

from gpuenv.lock import format_lock, parse_lock, read_lock

SAMPLE = Path(__file__).with_name("lock-4.yaml")


def test_it_opens_whole_and_keeps_its_digest():
    lock = read_lock(SAMPLE)
    assert format_lock(lock) == SAMPLE.read_text()
    assert lock.digest == "sha256:6801133202d3937bf2343c56889cbe0723a306fbf2f185695a1c1684dfdfa900"


def test_its_images_copy_for_earlier_releases_has_the_same_packages():
    lock = read_lock(SAMPLE)
    copy = parse_lock(format_lock(lock.in_format_2()), "the image")
    assert (copy.format, copy.pip, copy.apt) == (2, lock.pip, lock.apt)
