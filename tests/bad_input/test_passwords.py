"""A password in a URL reaches its server, and nothing that gpuenv prints, keeps or builds."""

import base64
import hashlib
import io
import json
import os
import subprocess
import sys
import tarfile
from importlib.metadata import version
from traceback import format_exception
from urllib.parse import quote

import pytest

from gpuenv.errors import InputError
from gpuenv.image import build_image
from gpuenv.lock import Additions, LocalBase, Lock, LockedFile, Sources, read_lock, write_lock
from gpuenv.lock.python.requirement import parse_requirement
from gpuenv.resolver import Request, resolve
from gpuenv.system.tar_reader import decompressed
from support.files_server import serving
from support.hosted_registry import hosted_registry
from support.images import small_image, tar_of, unique_tag
from support.needs import program
from support.registry import free_port, upload_image
from support.toy import toy_stack, write_wheel

# No host can have this name, so a tool that mistakes it for one reaches nothing.
USER = "m..e"
# Whatever is escaped, cut or quoted between them, its two ends stay as they are.
ENDS = ("hunter2zq", "qz3retnuh")
PASSWORD = "/ @#?:%'".join(ENDS)
CREDENTIALS = f"{USER}:{quote(PASSWORD, safe='')}"
WRONG = f"{USER}:{'%2F'.join(ENDS)}"
SIGNS = [*(end.encode() for end in ENDS), base64.b64encode(f"{USER}:{PASSWORD}".encode())[:16]]
STACK = ("--framework", "cupy", "--gpu", "t4")


def assert_clean(what, content):
    for sign in SIGNS:
        assert sign not in content, f"{what}: {content[max(0, content.find(sign) - 300) :][:500]}"


def served(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return {"sha256": hashlib.sha256(content).hexdigest(), "size": len(content)}


def write_packages(folder):
    """Made-up packages for all that the stack needs, as a Python index, a conda channel and a Debian archive."""
    stack = resolve(Request(framework="cupy", gpus=("t4",)))
    for pin in (*stack.recipe.pip, "pip==1", "own==1"):
        write_wheel(folder / "simple", *pin.split("=="))
    write_wheel(folder / "simple", "uv", version("uv"), {"uv.data/scripts/uv": "a program"})
    name = f"python-{stack.python}.0-0.conda"
    record = {"name": "python", "version": f"{stack.python}.0", "build": "0", "build_number": 0, "subdir": "linux-64"}
    record |= served(folder / "conda-forge/linux-64" / name, b"a Python")
    for subdir, records in {"linux-64": {name: record}, "noarch": {}}.items():
        listing = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": records}
        served(folder / "conda-forge" / subdir / "repodata.json", json.dumps(listing).encode())
    deb = served(folder / "debian/own_1_amd64.deb", b"a package")
    entry = "Package: own\nVersion: 1\nArchitecture: amd64\nFilename: own_1_amd64.deb\nSize: {size}\nSHA256: {sha256}\n"
    served(folder / "debian/Packages", entry.format(**deb).encode())


class User:
    """With no engine, and with no setting but those that a test gives."""

    def __init__(self, root, server, registry):
        self.root, self.server, self._registry = root, server, registry
        self.url = f"http://{CREDENTIALS}@{server.address}"
        self.folder = root / "work"
        for folder_name in ("work", "home", "tmp"):
            (root / folder_name).mkdir()
        self.env = {
            **{name: value for name, value in os.environ.items() if name in ("PATH", "PYTHONPATH")},
            "HOME": str(root / "home"),
            "TMPDIR": str(root / "tmp"),
            "GPUENV_CACHE_DIR": str(root / "cache"),
            "GPUENV_ENGINE": "docker",
            "DOCKER_HOST": f"unix://{root}/absent.sock",
            "PIP_CONFIG_FILE": os.devnull,
            "UV_NO_CONFIG": "1",
            "UV_HTTP_RETRIES": "0",
            "PIP_INDEX_URL": f"{self.url}/simple",
            "GPUENV_CONDA_CHANNEL": f"{self.url}/conda-forge",
            "GPUENV_DEBIAN_MIRROR": f"{self.url}/debian",
        }

    def base(self, files=None):
        """Unless it is Debian, its own source is used to lock, which needs no signature."""
        twice = self.url.replace("%", "%25")  # apt takes off one layer of escapes as it reads the line.
        own = {"var/lib/dpkg/status": "", "etc/apt/sources.list": f"deb [trusted=yes] {twice}/debian ./\n"}
        upload_image(f"{self._registry}/base:1", tar_of(own | (files or {})))
        return ("--base-image", f"{self._registry}/base:1")

    def run(self, *arguments):
        """Then looks for the password in what it printed, and in the name and content of every file that it left."""
        command = [sys.executable, "-m", "gpuenv", *arguments]
        ended = subprocess.run(command, cwd=self.folder, env=self.env, capture_output=True, timeout=600)
        assert_clean("output", ended.stdout + ended.stderr)
        for folder in ("work", "cache", "tmp"):
            for path in (self.root / folder).rglob("*"):
                assert_clean(path, bytes(path) + (path.read_bytes() if path.is_file() else b""))
        return ended.returncode, (ended.stdout + ended.stderr).decode()


@pytest.fixture
def user(tmp_path):
    program("apt-get")
    write_packages(tmp_path / "served")
    with (
        serving(tmp_path / "served", credentials=f"{USER}:{PASSWORD}".encode()) as server,
        hosted_registry() as registry,
    ):
        yield User(tmp_path, server, registry.host)


def test_locking_and_rendering(user):
    (user.root / "r.txt").write_text(f"--extra-index-url {user.url}/simple\nown")
    user.env["UV_DEFAULT_INDEX"] = f"{user.url}/simple"
    status, output = user.run("lock", *STACK, *user.base(), "-r", "../r.txt", "--apt", "own", "--json")
    assert status == 0, output

    # The real installer of conda packages is not served, so this fails in a download.
    status, output = user.run("render", "--lock", "gpuenv.lock", "--verbose", "--debug")
    assert (status, "micromamba" in output, "Traceback" in output) == (1, True, True), output

    lock = read_lock(user.folder / "gpuenv.lock")
    file = "linux-64/micromamba-1-0.tar.bz2"
    facts = served(user.server.folder / "conda-forge" / file, tar_of({"bin/micromamba": "a program"}))
    tools = [
        tool.model_copy(update={"file": file, **facts}) if tool.name == "micromamba" else tool for tool in lock.tools
    ]
    write_lock(lock.model_copy(update={"tools": tuple(tools)}), user.folder / "gpuenv.lock")
    status, output = user.run("render", "--lock", "gpuenv.lock", "--verbose", "--json")
    assert status == 0, output
    rendered = {path.suffix for path in (user.folder / "gpuenv-build").rglob("*")}
    assert {".whl", ".conda", ".deb"} <= rendered


@pytest.mark.parametrize(
    ("variable", "url", "words"),
    [
        ("PIP_INDEX_URL", f"http://{WRONG}@{{server}}/simple", "401"),
        ("GPUENV_CONDA_CHANNEL", f"http://{WRONG}@{{server}}/conda-forge", "conda-forge does not answer"),
        # It has no signed index. A 404 shows that the credentials were accepted, since wrong ones get 401.
        ("GPUENV_DEBIAN_MIRROR", f"http://{CREDENTIALS}@{{server}}/debian", "does not have a Release file"),
        ("PIP_PROXY", f"http://{CREDENTIALS}@{{closed}}", "does not answer"),
    ],
    ids=["pip", "conda", "Debian", "proxy"],
)
def test_a_server_that_refuses_or_is_down(user, variable, url, words):
    base = user.base({"usr/lib/os-release": "ID=debian\nVERSION_CODENAME=bookworm\n"} if "DEBIAN" in variable else {})
    user.env[variable] = url.format(server=user.server.address, closed=f"127.0.0.1:{free_port()}")
    status, output = user.run("render", *STACK, *base, "--apt", "own", "--verbose", "--json", "--debug")
    assert (status, words in output) == (1, True), output


def test_a_conda_channels_token_is_kept_out_too(user):
    (user.server.folder / "t").mkdir()
    (user.server.folder / "t" / ENDS[0]).symlink_to(user.server.folder)
    user.env["GPUENV_CONDA_CHANNEL"] = f"{user.url}/t/{ENDS[0]}/conda-forge"
    status, output = user.run("lock", *STACK, *user.base())
    assert status == 0, output


def test_a_traceback_quotes_no_line_that_has_it(user):
    (user.root / "pip.conf").write_text(f"index-url = {user.url}/simple\n")
    user.env["PIP_CONFIG_FILE"] = str(user.root / "pip.conf")
    assert "no section headers" in user.run("lock", *STACK, *user.base(), "--debug")[1]


@pytest.mark.parametrize("bare", "/#? [")
@pytest.mark.parametrize(
    "variable",
    [
        *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_PROXY", "UV_DEFAULT_INDEX", "https_proxy"),
        *("GPUENV_TORCH_INDEX", "GPUENV_CONDA_CHANNEL", "GPUENV_DEBIAN_MIRROR"),
    ],
)
def test_one_that_is_not_escaped_is_refused_before_any_tool_sees_it(monkeypatch, variable, bare):
    monkeypatch.setenv(variable, f"http://{USER}:{bare.join(ENDS)}@127.0.0.1/simple")
    sources = Sources()
    with pytest.raises(InputError, match="cannot be read") as caught:
        _ = sources.uv_environment(), sources.torch_index, sources.conda_channel, sources.debian_mirrors
    assert_clean("error", "".join(format_exception(caught.value)).encode())


def test_another_programs_proxy_variable_is_none_of_gpuenvs_business(monkeypatch):
    monkeypatch.setenv("OTHER_PROXY", "http://127.0.0.1:{port}")
    assert Sources().uv_environment()["OTHER_PROXY"] == "http://127.0.0.1:{port}"


@pytest.mark.parametrize("credentials", [CREDENTIALS, *(f"{USER}:{bare.join(ENDS)}" for bare in "/#?@ [")])
@pytest.mark.parametrize("form", ["own @ http://{}/own.zip", "git+https://{}/own.git#egg=own", "own @ http://{}/a b"])
def test_a_requirements_own_url_may_have_none(form, credentials):
    with pytest.raises(InputError) as caught:
        parse_requirement(form.format(f"{credentials}@127.0.0.1"), "here")
    assert_clean("error", "".join([caught.value.hint, *format_exception(caught.value)]).encode())


def test_an_image_has_it_in_no_label_history_or_layer(each_engine, tmp_path, monkeypatch):
    """The base's apt-get writes down all that a package's own script could see."""
    spy = "#!/bin/sh\n{ export -p; cat /mnt/*/* /run/secrets/*; } >>/seen 2>&1; exit 0"
    facts = served(tmp_path / "debian/own.deb", b"a package")
    files = {"bin/apt-get": spy, "bin/dpkg": spy, "var/lib/dpkg/status": ""}
    with (
        serving(tmp_path, credentials=f"{USER}:{PASSWORD}".encode()) as server,
        small_image(each_engine, tmp_path / "base", files, {"bin/rm": "busybox"}, "ENV PATH=/bin") as base,
    ):
        lock = Lock(
            format=2,
            stack=toy_stack(python=None),
            additions=Additions(apt=("own",)),
            base=LocalBase(image=base, digest=each_engine.image(base).content.digest),
            apt=[LockedFile(index="apt", name="own", version="1", file="own.deb", added=True, **facts)],
        )
        for variable in ("GPUENV_DEBIAN_MIRROR", "PIP_INDEX_URL", "GPUENV_CONDA_CHANNEL", "https_proxy", "HTTPS_PROXY"):
            monkeypatch.setenv(variable, f"http://{CREDENTIALS}@{server.address}/debian")
        build_image(lock, each_engine, tag := unique_tag())
        try:
            described = [each_engine.api.inspect_image(tag), each_engine.api.history(tag)]
            saved = b"".join(each_engine.api.get_image(tag))
        finally:
            each_engine.remove_image(tag)
    with tarfile.open(fileobj=io.BytesIO(saved)) as archive:
        whole = b"".join(decompressed(archive.extractfile(member)).read() for member in archive if member.isfile())
    assert b"a package" in whole, "the layers were not read, or the package's step did not run"
    assert_clean("labels and history", json.dumps(described).encode())
    assert_clean("layers", whole)
