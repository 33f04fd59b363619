from contextlib import ExitStack, contextmanager

import pytest
from hypothesis import settings

from gpuenv.engine import NoEngineError, connect
from gpuenv.image import build_image
from gpuenv.lock import Sources, lock_stack
from gpuenv.progress import Progress
from gpuenv.stack import Recipe
from support.images import unique_tag
from support.needs import lacking, program
from support.toy import Toy, toy_stack, write_dressed_up_mxnet

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep tests that share an engine's store on one worker. Those with engines of their own can run on another."""
    for item in items:
        if {"engine", "each_engine"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group("engines"))
        elif "own" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("own-engines"))


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    """No test sees the user's cache."""
    monkeypatch.setenv("GPUENV_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session", autouse=True)
def _data_of_shared_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GPUENV_DATA_DIR", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(autouse=True)
def data_folder(tmp_path_factory, monkeypatch):
    """Nor the user's certificates."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("GPUENV_DATA_DIR", str(folder))
    return folder


@pytest.fixture(autouse=True)
def _not_on_github(monkeypatch):
    """No test writes to the page of the run that it is part of."""
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@contextmanager
def _connected(name):
    with ExitStack() as cleanup:
        try:
            engine = cleanup.enter_context(connect(name))
        except NoEngineError as error:
            lacking(error.message)
        yield engine


@pytest.fixture(scope="session")
def engine():
    """Whichever engine answers."""
    with _connected(None) as engine:
        yield engine


@pytest.fixture(scope="session", params=["docker", "podman"])
def each_engine(request):
    with _connected(request.param) as engine:
        yield engine


@pytest.fixture(scope="session")
def built_toy(engine, tmp_path_factory, pytestconfig):
    program("mmdebstrap")
    folder, notes, progress = tmp_path_factory.mktemp("toy"), [], Progress()
    progress.note = notes.append
    (folder / "cache").mkdir()
    for slow in ("files", "bases", "locks"):  # Kept between runs, until `pytest --cache-clear`.
        (folder / "cache" / slow).symlink_to(pytestconfig.cache.mkdir(f"toy-{slow}"))
    recipe = Recipe(
        # termcolor had no wheel then.
        pip=("mxnet-cu112==1.9.1", "termcolor==1.1.0"),
        released_before="2022-11-13",
        apt=("libgomp1", "libquadmath0"),
        env={"OWN": '{prefix} "$HOME" \\ `id`'},
        links={"libalias.so": "libgomp.so.1"},
        library_path=True,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GPUENV_CACHE_DIR", str(folder / "cache"))
        write_dressed_up_mxnet(folder / "wheels")
        sources, tag = Sources(find_links=(folder / "wheels",)), unique_tag()
        lock = lock_stack(toy_stack(recipe=recipe), sources=sources, engine=engine, progress=progress)
        build_image(lock, engine, tag, sources=sources)
    yield Toy(lock, tag, folder / "cache", sources, notes)
    engine.remove_image(tag)


@pytest.fixture
def toy(built_toy, cache, monkeypatch):
    """The small image, built once, with the cache that built it."""
    monkeypatch.setenv("GPUENV_CACHE_DIR", str(built_toy.cache))
    return built_toy
