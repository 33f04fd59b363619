"""A package's name, version and requirements, read from small packages."""

import time

import pytest

from gpuenv.parsing.package_metadata import PackageMetadata, read_metadata

FILES = {
    "requirements.txt": "a>=1  # why\n\n# only a comment\nb\n",
    "more/requirements.txt": "--no-binary :all:\n-r ../requirements.txt\n-r requirements.txt\nc\n",
    "pkg/__init__.py": "import torch\nfrom .version import __version__\n",
    "pkg/version.py": "PARTS = (1, 2)\n__version__ = '1.2'\n",
    "VERSION": "1.2\n",
}
IMPORTS = "import os, re, sys, imp, time, pathlib, pkg_resources, other\nfrom setuptools import setup\n"


def read(code):
    return read_metadata((FILES | {"setup.py": IMPORTS + code}).get)


@pytest.mark.parametrize(
    "code",
    [
        "r = ['a>=1.*']; r += ['b']",
        "r = []\nfor x in 'a>=1', 'z', 'b':\n  if x == 'z': continue\n  r.append(x)",
        "r = open(os.path.join(os.path.dirname(__file__), 'requirements.txt')).readlines()",
        "r = (pathlib.Path(__file__).resolve().parent / 'requirements.txt').read_text()",
        "with open('requirements.txt') as f: r = [str(x) for x in pkg_resources.parse_requirements(f)]",
        "def lines(name='requirements.txt'):\n  for x in open(name):\n    yield x.strip()\nr = list(lines())",
        "d = {re.split('[<>]', x)[0]: x for x in ['a>=1', 'b']}; r = [d['a'], d.get('b')]",
        "r = [f'a>={1}', '%s' % 'b'] + (['z'] if sys.platform == 'win32' or os.getenv('Z') else [])",
        "r = ['a>=1', 'b']\nif other.is_old(): raise SystemExit",
    ],
)
def test_requirements_are_evaluated(code):
    metadata = read(f"{code}\nk = dict(install_requires=r)\nif __name__ == '__main__': setup(name='p', **k)")
    assert (metadata.requires, metadata.version, metadata.is_inferred) == (("a>=1", "b"), "0.0.0", False)


@pytest.mark.parametrize(
    "code",
    [
        "if other.x: r.append('b')",
        "if other.x: r = ['b']",
        "other.change(r)",
        "for x in other.x: r += ['b']",
        "for x in 'bc':\n  if other.x: break\n  r = [x]",
        "def f():\n  if other.x: return ['b']\n  return r\nr = f()",
        "def f():\n  global r\n  if other.x: r = ['b']\nf()",
        "r = [f'b=={other.version}']",
        "r = open('absent.txt').read()",
    ],
)
def test_what_depends_on_other_code_is_unknown(code):
    metadata = read(f"r = ['a']\n{code}\nsetup(name='p', install_requires=r)")
    assert (metadata.name, metadata.requires) == ("p", None)


@pytest.mark.parametrize(
    "code",
    [
        "from pkg import __version__ as v",
        "about = {}; exec(open('pkg/version.py').read(), about); v = about['__version__']",
        "v = re.search(r\"^__version__ = '(.*)'\", open('pkg/version.py').read(), re.M).group(1)",
        "v = '.'.join(map(str, imp.load_source('v', 'pkg/version.py').PARTS))",
        "sys.path.insert(0, 'pkg'); from version import __version__ as v",
        "open('v.py', 'w').write('# {}\\nv = \"{}\"'.format(time.time(), 1.2)); exec(open('v.py').read())",
    ],
)
def test_the_version_is_evaluated(code):
    assert read(f"{code}\nsetup(version=v)").version == "1.2"


@pytest.mark.parametrize("arguments", ["version=other.version()", "use_scm_version=True", "**other.arguments"])
def test_a_version_is_not_guessed(arguments):
    assert read(f"setup(name='p', {arguments})").version is None


def test_a_condition_on_the_python_release_becomes_a_marker():
    metadata = read(
        "r = ['a'] if sys.version_info < (3, 8) else []\n"
        "setup(install_requires=r, extras_require={':os_name==\"nt\"': 'b', 'My_X': ['c'], 'y': other.y})"
    )
    assert metadata.requires == ('a; python_version < "3.8"', 'b; os_name == "nt"')
    assert metadata.extras == {"my-x": ("c",)}


def test_a_file_that_unknown_code_is_given_is_inferred():
    metadata = read("r = other.parse('more/requirements.txt')\nsetup(install_requires=r)")
    assert (metadata.requires, metadata.is_inferred) == (("c", "a>=1", "b"), True)
    assert metadata.read_from == ("setup.py", "more/requirements.txt", "requirements.txt")


def test_a_choice_by_what_is_installed_is_inferred_as_in_an_isolated_build():
    metadata = read("r = []\ntry: import cv2\nexcept ImportError: r.append('a')\nsetup(install_requires=r)")
    assert (metadata.requires, metadata.is_inferred) == (("a",), True)


def test_extensions_and_source_folders():
    metadata = read("setup(ext_modules=[other.Extension(other.include())], package_dir={'': 'lib', 'x': '../x'})")
    assert (metadata.requires, metadata.has_extensions, metadata.source_folders) == ((), True, ("lib",))
    assert not read("setup(ext_modules=[])").has_extensions


@pytest.mark.parametrize(
    "files",
    [
        {
            "setup.py": "from setuptools import setup; setup()",
            "setup.cfg": "[metadata]\nname = pkg\nversion = attr: pkg.__version__\n"
            "[options]\ninstall_requires = file: requirements.txt",
        },
        {
            "pyproject.toml": '[project]\nname = "pkg"\ndynamic = ["version", "dependencies"]\n'
            '[tool.setuptools.dynamic]\nversion.file = "VERSION"\ndependencies.file = ["requirements.txt"]'
        },
        {
            "pyproject.toml": 'build-system.build-backend = "hatchling.build"\n'
            'tool.hatch.version.path = "pkg/version.py"\n'
            '[project]\nname = "pkg"\ndynamic = ["version"]\ndependencies = ["a>=1", "b"]'
        },
        {
            "pyproject.toml": 'build-system.build-backend = "flit_core.buildapi"\n'
            '[project]\nname = "pkg"\ndynamic = ["version"]\ndependencies = ["a>=1", "b"]'
        },
        {
            "pyproject.toml": '[tool.poetry]\nname = "pkg"\nversion = "1.2"\n'
            '[tool.poetry.dependencies]\npython = "^3.8"\na = ">=1"\nb = "*"\nc = {optional = true}'
        },
    ],
)
def test_settings_files(files):
    metadata = read_metadata((FILES | files).get)
    assert (metadata.name, metadata.version, metadata.requires) == ("pkg", "1.2", ("a>=1", "b"))


@pytest.mark.parametrize("files", [{}, {"setup.py": "print 'hello'\nsetup(name='p')"}])
def test_no_package_and_python_2_are_unknown(files):
    assert read_metadata(files.get) == PackageMetadata()


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"pyproject.toml": "\n[project"}, "pyproject.toml is not valid TOML"),
        ({"pyproject.toml": "project.dependencies = 1"}, "pyproject.toml: .* wrong type"),
        ({"setup.cfg": "[metadata]\nname"}, "setup.cfg, line 2"),
        ({"setup.py": "setup(install_requires=list(open('r.txt')))", "r.txt": "a\nb c\n"}, "r.txt, line 2: 'b c'"),
    ],
)
def test_a_malformed_file_is_named(files, words):
    with pytest.raises(ValueError, match=words):
        read_metadata(files.get)


def test_no_file_outside_the_package_is_asked_for_and_none_is_written(tmp_path):
    asked = []
    code = f"open('{tmp_path}/x', 'w').write('x'); setup(install_requires=open('a/../../requirements.txt').read())"
    metadata = read_metadata(lambda path: asked.append(path) or {"setup.py": code}.get(path))
    assert (metadata.requires, list(tmp_path.iterdir())) == (None, [])
    assert set(asked) == {"pyproject.toml", "setup.cfg", "setup.py"}


ROUNDS = f"for _ in '{'x' * 200}':"


@pytest.mark.parametrize(
    "code",
    [
        "while True: r += r",
        "def f(): return f() + f()\nr = f()",
        f"{ROUNDS} r += r",
        f"{ROUNDS} r = r.replace('a', r + r)",
        f"{ROUNDS} r = f'{{r}}{{r}}'",
        "r = 'a' * 10**10",
        "r = '%9999999999s' % r + '{:9999999999}'.format(r)",
        f"r = re.match('(a+)+b', '{'a' * 99}')",
        f"r = re.match('{'a*' * 20}b', '{'a' * 99}')",
        "r = " + "-" * 100_000 + "1",
        pytest.param(f"{ROUNDS} r = [r, r]\nr = str(r)", marks=pytest.mark.full),
        pytest.param(f"{ROUNDS}\n {ROUNDS}\n  {ROUNDS}\n   {ROUNDS} pass", marks=pytest.mark.full),
    ],
    ids=lambda code: code.replace("x" * 200, "")[:40],
)
def test_endless_work_ends_quickly(code):
    start = time.process_time()
    assert read(f"r = 'a'\n{code}\nsetup(install_requires=r)").requires is None
    assert time.process_time() - start < 5
