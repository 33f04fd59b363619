"""The simple API, as mirrors serve it."""

import pytest

from gpuenv.errors import HostError
from gpuenv.lock import Sources
from gpuenv.upkeep.index import WheelIndex
from support.hosted_registry import hosted_registry, refusal

PAGE = b'<base href="/files/"><a href="toy-1-py3-none-any.whl#sha256=abc" data-yanked>toy</a>'


@pytest.fixture
def mirror(only_index):
    with hosted_registry() as server:
        only_index(f"http://{server.host}/simple")
        yield server


def test_a_page_is_waited_for_and_its_links_are_read_from_its_base(mirror, pauses, tmp_path, monkeypatch):
    (tmp_path / "uv.toml").write_text('required-version = "<0.5"')
    monkeypatch.chdir(tmp_path)
    replies = iter([refusal(429, Retry_After="7"), refusal(408), (200, {"Content-Type": "text/html"}, PAGE)])
    mirror.intercept = lambda call: next(replies)
    (wheel,) = WheelIndex(Sources()).wheels("Toy")
    assert (wheel.url, wheel.sha256) == (f"http://{mirror.host}/files/toy-1-py3-none-any.whl", "abc")
    assert (bool(wheel.yanked), pauses[0]) == (True, 7)


def test_a_wait_of_hours_is_reported_instead(mirror, pauses):
    mirror.intercept = lambda call: refusal(429, Retry_After="21600")
    with pytest.raises(HostError, match="429"):
        WheelIndex(Sources()).wheels("toy")
    assert not pauses
