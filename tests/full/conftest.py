"""A whole framework takes up to 20 GB while it builds, so each test gives back all that it took."""

import shutil

import pytest

from support.images import unique_tag


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cache")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def cache(shared_cache, monkeypatch):
    """Only what is small and slow to make stays for the next test: the base and conda-forge's list of packages."""
    monkeypatch.setenv("GPUENV_CACHE_DIR", str(shared_cache))
    monkeypatch.setenv("UV_CACHE_DIR", str(shared_cache / "uv"))
    yield shared_cache
    for path in shared_cache.iterdir():
        if path.name not in ("bases", "conda-forge"):
            shutil.rmtree(path)


@pytest.fixture
def tag(engine):
    """The image to build. It is removed afterwards, with what the engine cached during the test."""
    list_cached, remove = _BUILD_CACHES[engine.name]
    name, before = unique_tag(), list_cached(engine)
    yield name
    engine.remove_image(name)
    # An entry goes only after those that are built on it.
    left = None
    while (own := list_cached(engine) - before) and own != left:
        left = own
        remove(engine, own)
    assert not own, f"{engine.name} keeps {len(own)} cache entries of this build"


def _buildkit_records(engine):
    return {record["ID"] for record in engine.api.df()["BuildCache"] or ()}


def _remove_records(engine, ids):
    # The filter takes one value, which is a regular expression.
    engine.api.prune_builds(filters={"id": f"^({'|'.join(ids)})$"}, all=True)


def _unnamed_images(engine):
    """Podman caches a step as an image."""
    return {image["Id"] for image in engine.api.images(all=True, filters={"dangling": True})}


def _remove_images(engine, ids):
    for image_id in ids:
        engine.remove_image(image_id)


_BUILD_CACHES = {"docker": (_buildkit_records, _remove_records), "podman": (_unnamed_images, _remove_images)}
