"""A company's network: credentials, mirrors, a proxy and a private CA, each on loopback."""

import json
import os
import ssl
import subprocess
from contextlib import contextmanager

import pytest

from gpuenv.download.downloader import Downloader
from gpuenv.errors import GpuenvError
from gpuenv.lock import Sources
from gpuenv.lock.conda_forge.solve import locate_conda, solve_conda
from gpuenv.lock.python.solve import PipProblem, PipTarget, locate_pip, solve_pip
from support.files_server import serving
from support.needs import program
from support.registry import free_port
from support.toy import write_wheel


@pytest.fixture(autouse=True)
def packages(index, tmp_path, monkeypatch):
    """A wheel and a conda channel, and no setting that leads to them."""
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("gpuenv.net.retry.DOWNLOAD_PAUSES", ())
    set_pip(f"index-url = http://127.0.0.1:{free_port()}/simple")
    write_wheel(tmp_path / "simple", "toy", "1")
    record = {"name": "toy", "version": "1", "build": "0", "build_number": 0, "sha256": "0" * 64, "size": 1}
    for subdir, records in {"linux-64": {"toy-1-0.conda": record}, "noarch": {}}.items():
        (tmp_path / "conda-forge" / subdir).mkdir(parents=True)
        listing = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": records}
        (tmp_path / "conda-forge" / subdir / "repodata.json").write_text(json.dumps(listing))
    (tmp_path / "conda-forge/linux-64/toy-1-0.conda").write_text("x")


def set_pip(*lines):
    with open("pip.conf", "w") as file:  # noqa: PTH123
        file.write("\n".join(["[global]", *lines]))


def get_wheel():
    target, sources = PipTarget("3.10", "2.31"), Sources()
    (file,) = solve_pip(PipProblem(["toy"]), target, sources)
    assert Downloader(sources).adopt(locate_pip([file], target, sources)[file.file][0])[0] == file.sha256


def get_conda_package():
    sources = Sources()
    (file,) = solve_conda(["toy"], "2.31", sources)
    assert Downloader(sources).adopt(locate_conda([file], sources)[file.file][0])[1] == 1


def test_credentials_in_uvs_file_serve_downloads_too_and_win_over_pips_index(index, tmp_path):
    (tmp_path / "uv.toml").write_text(f'[[index]]\nurl = "http://me:s3%2Fcret@{index.address}/simple"\ndefault = true')
    get_wheel()


def test_a_named_indexs_credentials_serve_downloads_too(index, tmp_path, monkeypatch):
    table = f'[[tool.uv.index]]\nname = "our-lab"\nurl = "http://{index.address}/simple"\ndefault = true'
    (tmp_path / "pyproject.toml").write_text(table)
    monkeypatch.setenv("UV_INDEX_OUR_LAB_USERNAME", "me")
    monkeypatch.setenv("UV_INDEX_OUR_LAB_PASSWORD", "s3/cret")
    get_wheel()
    assert Sources().login_for(f"http://127.0.0.1:{free_port()}/toy.whl") is None


def test_netrc_and_condarc(index, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password s3/cret\n")
    (tmp_path / "condarc").write_text(f"channel_alias: http://{index.address}/\n")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("CONDARC", str(tmp_path / "condarc"))
    set_pip(f"index-url = http://{index.address}/simple")
    get_wheel()
    get_conda_package()


def test_pips_proxy_carries_everything(index, tmp_path, monkeypatch):
    """Nothing listens at the index's own URL. A proxy is asked for whole URLs, so they are its paths."""
    index.credentials, closed = None, f"127.0.0.1:{free_port()}"
    (tmp_path / "http:").mkdir()
    (tmp_path / "http:" / closed).symlink_to(tmp_path)
    set_pip(f"index-url = http://{closed}/simple", f"proxy = http://{index.address}")
    monkeypatch.setenv("GPUENV_CONDA_CHANNEL", f"http://{closed}/conda-forge")
    get_wheel()
    get_conda_package()


@contextmanager
def serving_with_a_private_ca(folder):
    request = [program("openssl"), "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
    request += ["-config", os.devnull]  # The system's settings add extensions, and a repeated one is an error.
    ca_options = ["-addext", "keyUsage=keyCertSign", "-addext", "basicConstraints=critical,CA:TRUE"]
    server_options = [
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-addext",
        "basicConstraints=CA:FALSE",
        "-subj",
        "/CN=index",
    ]
    for options in (
        ["-keyout", "ca.key", "-out", "ca.pem", "-subj", "/CN=CA", *ca_options],
        ["-keyout", "server.key", "-out", "server.pem", "-CA", "ca.pem", "-CAkey", "ca.key", *server_options],
    ):
        subprocess.run([*request, *options], cwd=folder, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "server.pem", folder / "server.key")
    with serving(folder) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        yield f"https://{server.address}"


def test_a_private_ca_is_trusted_only_when_pip_is_told_to(tmp_path, monkeypatch):
    with serving_with_a_private_ca(tmp_path) as url:
        set_pip(f"index-url = {url}/simple")
        with pytest.raises(GpuenvError, match="certificate"):
            get_wheel()
        set_pip(f"index-url = {url}/simple", "trusted-host = 127.0.0.1")
        with pytest.warns(match="Unverified"):
            get_wheel()
        set_pip(f"index-url = {url}/simple", f"cert = {tmp_path / 'ca.pem'}")
        monkeypatch.setenv("GPUENV_CONDA_CHANNEL", f"{url}/conda-forge")
        get_wheel()
        get_conda_package()
