"""Where uv, conda's channels, apt and image layers behave unexpectedly."""

import gzip
import json

import pytest

from gpuenv.download.uv_config import read_uv_config
from gpuenv.errors import HostError, InputError
from gpuenv.lock import RegistryBase, Sources
from gpuenv.lock.base_image import apt_setup_of
from gpuenv.lock.conda_forge.solve import solve_conda
from gpuenv.lock.deb.apt import AptSetup, solve_apt
from gpuenv.lock.deb.runners import on_host
from gpuenv.lock.python.problem import PipProblem, PipTarget
from gpuenv.lock.python.solve import solve_pip
from gpuenv.oci import Manifest, Registry, parse_reference
from gpuenv.oci.manifests import OCI_MANIFEST
from support.hosted_registry import hosted_registry
from support.images import tar_of
from support.needs import program
from support.registry import upload_image
from support.toy import write_wheel


def solved():
    return {file.name: file.version for file in solve_pip(PipProblem(["toy"]), PipTarget("3.10", "2.31"), Sources())}


@pytest.fixture
def project(index, tmp_path, monkeypatch):
    """The current folder. The index has `toy`, which needs `needed` 2 or 3."""
    write_wheel(tmp_path / "simple", "toy", "1", requires=["needed>=2"])
    for version in "123":
        write_wheel(tmp_path / "simple", "needed", version)
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "user"))
    return folder


@pytest.mark.parametrize(
    "setting",
    [
        'override-dependencies = ["needed==1"]',
        'exclude-dependencies = ["needed"]',
        'required-version = "<0.5"',
        'resolution = "lowest"',
        "pip = {no-deps = true}",
        'pip = {no-emit-package = ["needed"]}',
    ],
)
def test_uvs_settings_in_the_current_folder_do_not_change_a_lock(project, setting):
    (project / "pyproject.toml").write_text(f'[project]\nname = "x"\nversion = "1"\n[tool.uv]\n{setting}\n')
    assert solved() == {"toy": "1", "needed": "3"}


def test_uvs_override_variable_is_ignored_but_a_constraint_holds(project, monkeypatch):
    (project / "overrides.txt").write_text("needed==1")
    monkeypatch.setenv("UV_OVERRIDE", "overrides.txt")
    (project / "uv.toml").write_text('constraint-dependencies = ["needed<3"]')
    assert solved() == {"toy": "1", "needed": "2"}


def test_uvs_files_are_merged_as_uv_does_it(project, tmp_path, monkeypatch):
    files = {
        "uv.toml": 'find-links = ["too-far-up"]',
        "project/pyproject.toml": '[tool.uv]\nworkspace.members = ["libs/*"]\nfind-links = ["own"]\nno-index = true',
        "project/libs/a/pyproject.toml": '[tool.uv]\nfind-links = ["a-members"]',
        "user/uv/uv.toml": 'find-links = ["../wheels"]\nno-index = false\n[pip]\nindex-strategy = "first-index"',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (project / "own").mkdir()
    (tmp_path / "user/wheels").symlink_to(tmp_path / "simple")
    monkeypatch.chdir(project / "libs/a")
    config = read_uv_config()
    assert config["find-links"][:2] == [str(project / "own"), str(tmp_path / "user/uv/../wheels")]
    assert (config["no-index"], config["pip"]["index-strategy"]) == (True, "first-index")
    assert solved()["toy"] == "1"


@pytest.mark.parametrize("text", ["tool = 1", "tool.uv = 1", "[", "a" + ".a" * 100_000 + " = 1"], ids=len)
def test_a_malformed_pyproject_is_skipped(project, text):
    expected = read_uv_config()
    (project / "pyproject.toml").write_text(text)
    assert read_uv_config() == expected


@pytest.mark.parametrize("text", ['index = "http://me:secret@a"', "pip = 1", "pip.find-links = [1]", "["])
def test_a_malformed_uv_toml_is_named(project, text):
    (project / "uv.toml").write_text(text)
    with pytest.raises(InputError, match=r"uv\.toml cannot be read") as raised:
        read_uv_config()
    assert "secret" not in raised.value.message


def test_an_index_that_refuses_the_credentials_is_not_said_to_lack_the_package(project, index):
    index.credentials = b"changed"
    with pytest.raises(HostError, match="refuses the credentials"):
        solved()


def test_a_conda_mirror_that_gives_no_hashes_or_has_a_malformed_url(tmp_path, monkeypatch):
    record = {"name": "toy", "version": "1", "build": "0", "build_number": 0}
    for subdir, records in {"linux-64": {"toy-1-0.tar.bz2": record}, "noarch": {}}.items():
        (tmp_path / subdir).mkdir()
        (tmp_path / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, "packages": records}))
    monkeypatch.setenv("GPUENV_CONDA_CHANNEL", tmp_path.as_uri())
    with pytest.raises(HostError, match="no SHA-256 for toy-1-0"):
        solve_conda(["toy"], "2.31", Sources())
    monkeypatch.setenv("GPUENV_CONDA_CHANNEL", "http://[")
    with pytest.raises(InputError, match="a URL that cannot be read"):
        solve_conda(["toy"], "2.31", Sources())


def test_every_form_of_apts_sources_gives_its_urls():
    lines = b"  deb [arch=amd64 trusted=yes] http://a/ x main\n# deb http://no/ x main\ndeb-src http://no/ x main\n"
    stanza = b"Types: deb\nuris: http://b/ http://c/\n http://d/\nSuites: x\n"
    setup = AptSetup({"etc/apt/sources.list": lines, "etc/apt/sources.list.d/x.sources": stanza})
    assert setup.addresses == [f"http://{host}" for host in "abcd"]


def test_a_bases_pins_and_old_keyring_count_and_what_a_later_layer_removed_does_not(tmp_path):
    program("apt-get")
    entry = "Package: toy\nVersion: {0}\nArchitecture: amd64\nFilename: toy_{0}.deb\nSize: 1\nSHA256: {1}\n\n"
    (tmp_path / "Packages").write_text("".join(entry.format(version, version * 64) for version in "12"))
    lower = {
        "var/lib/dpkg/status": "",
        "etc/apt/sources.list.d/removed.list": "deb file:/absent ./\n",
        "etc/apt/keyrings/removed.gpg": "",
        "etc/apt/trusted.gpg": "",
        "etc/apt/preferences.d/toy": "Package: toy\nPin: version 1\nPin-Priority: 900\n",
    }
    upper = {
        "etc/apt/sources.list.d/own.list": f"deb [trusted=yes] file:{tmp_path} ./\n",
        "etc/apt/sources.list.d/.wh..wh..opq": "",
        "etc/apt/.wh.keyrings": "",
    }
    with hosted_registry() as server, Registry(parse_reference(f"{server.host}/base")) as registry:
        first = registry.manifest(upload_image(f"{server.host}/base:1", tar_of(lower))).body
        second = registry.put_blob(gzip.compress(tar_of(upper)), first.layers[0].media_type)
        registry.put_manifest(both := Manifest.of(OCI_MANIFEST, config=first.config, layers=[*first.layers, second]))
        setup = apt_setup_of(RegistryBase(image=f"{server.host}/base", digest=both.digest), None, Sources())
    assert ("etc/apt/trusted.gpg" in setup.files, [name for name in setup.files if "removed" in name]) == (True, [])
    assert [package.version for package in solve_apt(setup, [["toy"]], on_host, Sources())[0]] == ["1"]
