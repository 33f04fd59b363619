import hashlib
import random
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate

import pytest

from gpuenv.download.blob_store import cached_path
from gpuenv.download.downloader import Downloader
from gpuenv.errors import HostError
from gpuenv.lock import LocalBase, Lock, LockedFile, Sources, fetch
from support.commands import eventually
from support.files_server import serving
from support.toy import toy_stack

CONTENT = random.Random(0).randbytes(4 << 20)
SHA256 = hashlib.sha256(CONTENT).hexdigest()
FILE = LockedFile(index="conda-forge", name="a", version="1", file="a-1.conda", sha256=SHA256, size=len(CONTENT))
LOCK = Lock(stack=toy_stack(), base=LocalBase(image="base", digest=f"sha256:{SHA256}"), conda=(FILE,))


@pytest.fixture
def server(tmp_path, monkeypatch):
    (tmp_path / FILE.file).write_bytes(CONTENT)
    with serving(tmp_path, credentials=b"me:s3cret") as server:
        monkeypatch.setenv("GPUENV_CONDA_CHANNEL", f"http://me:s3cret@{server.address}")
        monkeypatch.setattr("gpuenv.net.retry.DOWNLOAD_PAUSES", (0.01,) * 3)
        monkeypatch.setattr("gpuenv.download.downloader.STALL_SECONDS", 1)
        yield server


def test_a_cached_file_is_fetched_once_and_again_only_if_damaged(server):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(fetch, [LOCK] * 4))
    assert len(server.requests) == 1
    cached_path(SHA256).write_bytes(CONTENT[:-1] + b"!")
    fetch(LOCK)
    assert (len(server.requests), cached_path(SHA256).read_bytes()) == (2, CONTENT)


@pytest.mark.parametrize(
    "faults",
    [
        ["cut"],
        ["cut unannounced"],
        ["stall"],
        ["trickle"],
        ["cut", "no ranges"],
        ["cut", "earlier range"],
        ["cut", 429, 503],
    ],
    ids=str,
)
def test_a_broken_download_resumes(server, faults):
    server.faults += faults
    fetch(LOCK)
    assert cached_path(SHA256).read_bytes() == CONTENT
    assert server.requests[-1] == (FILE.file, f"bytes={2 << 20}-")


def test_a_download_that_gets_further_each_time_outlasts_the_retries(server):
    server.faults += ["cut"] * 5
    fetch(LOCK)
    assert (len(server.requests), cached_path(SHA256).read_bytes()) == (6, CONTENT)


@pytest.mark.parametrize("fault", ["stall", (503, {"Retry-After": 50})], ids=["in a read", "in a pause"])
def test_a_cancelled_download_gives_up_at_once(server, tmp_path, monkeypatch, fault):
    monkeypatch.setattr("gpuenv.download.downloader.STALL_SECONDS", 50)
    server.faults.append(fault)
    downloader = Downloader(Sources())
    with ThreadPoolExecutor(1) as pool:
        download = pool.submit(downloader.download, f"http://me:s3cret@{server.address}/{FILE.file}", tmp_path / "copy")
        eventually(lambda: not server.faults, "the request")
        time.sleep(0.2)
        downloader.cancel()
        with pytest.raises(HostError, match="cancelled"):
            download.result(20)


@pytest.mark.parametrize("as_date", [False, True])
def test_retry_after_is_obeyed(server, as_date):
    until = int(time.time()) + 2
    server.faults.append((429, {"Retry-After": formatdate(until, usegmt=True) if as_date else 2}))
    fetch(LOCK)
    assert time.time() >= until


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        (["damaged"], f"the lock says {SHA256}"),
        (["endless"], f"longer than the {len(CONTENT)} bytes"),
        ([500] * 4, "answers 500"),
        ([404], "answers 404"),
        ([(503, {"Retry-After": 3600})], "asks for a pause of 3600 s"),
        ([(429, {"Retry-After": "Fri, 99 Foo 99999"})] * 4, "answers 429 Too Many Requests.$"),
    ],
)
def test_a_failure_names_its_cause_but_no_password_and_the_next_try_succeeds(server, faults, message):
    server.faults += faults
    with pytest.raises(HostError, match=message) as raised:
        fetch(LOCK)
    assert "s3cret" not in raised.value.message + raised.value.hint
    assert not cached_path(SHA256).exists()
    fetch(LOCK)
    assert cached_path(SHA256).read_bytes() == CONTENT


@pytest.mark.parametrize("partial_content", [b"wrong", CONTENT + b"more"], ids=["damaged", "too long"])
def test_a_bad_partial_file_is_started_again(server, partial_content):
    cached_path(SHA256).parent.mkdir(parents=True)
    cached_path(SHA256).with_suffix(".part").write_bytes(partial_content)
    fetch(LOCK)
    assert cached_path(SHA256).read_bytes() == CONTENT


def test_offline_takes_folders_and_asks_no_server(server, tmp_path):
    with pytest.raises(HostError, match=r"nor a find-links folder has a-1\.conda"):
        fetch(LOCK, sources=Sources(offline=True))
    fetch(LOCK, sources=Sources(offline=True, find_links=(tmp_path,)))
    assert (server.requests, cached_path(SHA256).read_bytes()) == ([], CONTENT)


def test_free_space_is_checked_before_any_download(server):
    with pytest.raises(HostError, match="The downloads need"):
        fetch(LOCK, [FILE.model_copy(update={"size": 1 << 60})])
    assert server.requests == []


def test_a_channels_token_is_sent_but_not_shown(server, monkeypatch):
    monkeypatch.setenv("GPUENV_CONDA_CHANNEL", f"http://me:s3cret@{server.address}/t/t0ken/conda-forge")
    with pytest.raises(HostError, match=r"/t/\*\*\*/conda-forge") as raised:
        fetch(LOCK)
    assert "t0ken" not in raised.value.message
    assert server.requests[0][0].startswith("t/t0ken/")
