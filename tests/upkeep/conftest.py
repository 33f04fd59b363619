import hashlib
import json
import shutil
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from io import BytesIO

import pytest

from gpuenv.cli.app import run
from gpuenv.matrix import Matrix
from gpuenv.system.paths import data_dir
from support.hosted_registry import pauses  # noqa: F401


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        index, name = self.server, self.path.strip("/").rpartition("/")[2]
        files = index.projects.get(name)
        if name in index.contents:
            index.downloads.append(name)
            kind, body = "application/zip", index.contents[name]
        else:
            kind, body = "application/vnd.pypi.simple.v1+json", json.dumps({"files": files}).encode()
        self.send_response(index.status or (200 if files or name in index.contents else 404))
        self.send_header("Content-Type", kind)
        self.end_headers()
        self.wfile.write(body)


class FakeIndex(ThreadingHTTPServer):
    """A JSON index on loopback, with dates and yanks."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.projects, self.contents, self.downloads, self.status = {}, {}, [], None

    def publish(self, name, version, files=None, requires=(), pythons="311 312 313", day="2027-01-05", **entry):
        stem, packed = f"{name.replace('-', '_')}-{version}", BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
            lines = [
                f"Name: {name}",
                "Provides-Extra: cuda",
                *(f"Requires-Dist: {requirement}" for requirement in requires),
            ]
            for path, content in {f"{stem}.dist-info/METADATA": "\n".join(lines), **(files or {})}.items():
                archive.writestr(path, content)
        content = entry.pop("content", packed.getvalue())
        tags = [f"cp{python}-cp{python}-manylinux_2_28_x86_64" for python in pythons.split()] or ["py3-none-any"]
        for file in (f"{stem}-{tag}.whl" for tag in (*tags, "cp399-cp399-win_amd64")):
            self.contents[file] = content
            known = {"hashes": {"sha256": hashlib.sha256(content).hexdigest()}, "upload-time": f"{day}T10:00:00Z"}
            self.projects.setdefault(name, []).append({"filename": file, "url": f"../../{file}", **known, **entry})


@pytest.fixture
def only_index(monkeypatch):
    """Makes a URL the one index that pip's and uv's settings name."""

    def use(url):
        for name in ("PIP_EXTRA_INDEX_URL", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL", "UV_DEFAULT_INDEX"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("PIP_CONFIG_FILE", "/dev/null")
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("PIP_INDEX_URL", url)

    return use


@pytest.fixture
def index(only_index):
    with FakeIndex() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        only_index(f"http://127.0.0.1:{server.server_port}/simple")
        yield server
        server.shutdown()


class Checkout:
    """A copy of the matrices."""

    def __init__(self, folder):
        self.folder = shutil.copytree(data_dir("matrices"), folder)

    @property
    def matrix(self):
        return Matrix([self.folder])

    def file(self, framework):
        return self.folder / "frameworks" / f"{framework}.yaml"

    def set_rows(self, framework, *rows):
        head = self.file(framework).read_text().partition("\nbuilds:\n")[0]
        self.file(framework).write_text(f"{head}\nbuilds:\n" + "".join(f"  - {row}\n" for row in rows))

    def rows(self, framework):
        return [line[4:] for line in self.file(framework).read_text().partition("\nbuilds:\n")[2].splitlines()]

    def delete_newest(self, framework):
        """Removes the newest row that is on PyPI, and returns its build."""
        build = [build for build in self.matrix.find_framework(framework).builds if build.index == "usual"][-1]
        lines = self.file(framework).read_text().splitlines(keepends=True)
        start = f"  - {{version: {build.version}, variant: {build.variant},"
        self.file(framework).write_text("".join(line for line in lines if not line.startswith(start)))
        return build


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path / "matrices")


@pytest.fixture
def gpuenv(capsys):
    def call(*arguments):
        status = run(arguments)
        return status, *capsys.readouterr()

    return call


@pytest.fixture
def site(tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    monkeypatch.setenv("GPUENV_MATRICES", str(tmp_path / "site"))
    return tmp_path / "site"
