import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

from filelock import FileLock

from gpuenv.cache import prune, usage
from gpuenv.cli.app import run as gpuenv
from gpuenv.image import build, build_image
from gpuenv.image.build_folder import start_build_folder
from gpuenv.lock import LocalBase
from support.images import small_image, unique_tag


def fill(cache, days_unused):
    for name, days in days_unused.items():
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_text("ten bytes.")
        os.utime(cache / name, (time.time() - days * 86400,) * 2)


def remaining(cache):
    return {str(path.relative_to(cache)) for path in cache.rglob("*") if path.is_file() and "locks" not in path.parts}


def hashed(letter):
    return letter * 64


def test_the_unused_and_the_abandoned_go_and_certificates_never_do(cache, capsys):
    never_pruned = {f"certificates/{hashed('a')}/1.json": 900, "homes/1000/.nv/kernel": 900}
    being_written = {f"files/aa/{hashed('a')}.part": 0}
    recent = {f"files/bb/{hashed('b')}": 29, f"rehearsals/{hashed('b')}.json": 1}
    names = ("files/cc/{}", "bases/{}.tar", "tools/{}", "inventories/{}.json", "rehearsals/{}.json", "built/{}")
    old = {name.format(hashed("c")): 31 for name in (*names, "conda-forge/index/3018e552.info.json")}
    fill(cache, never_pruned | being_written | recent | old | {f"files/dd/{hashed('d')}.part": 1})

    assert gpuenv(["cache", "show", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["size"] == 130
    assert prune().model_dump() == {"files": 8, "size": 80, "in_use": ()}
    assert remaining(cache) == {*never_pruned, *being_written, *recent}
    assert gpuenv(["cache", "prune", "--unused-days", "0"]) == 0
    assert remaining(cache) == {*never_pruned, *being_written}


def test_an_earlier_versions_conda_index_goes_at_any_age_since_it_may_hold_a_password(cache):
    names = ("3018e552.info.json", "8720a3f8.shards-cache-v1", f"shards-v1/{hashed('a')}.msgpack")
    fill(cache, {f"conda-forge/{name}": 0 for name in (*names, "index/3018e552.info.json")})
    prune()
    assert remaining(cache) == {"conda-forge/index/3018e552.info.json"}


def test_a_file_named_by_a_date_is_not_taken_for_condas_index(cache):
    users_files = {"conda-forge/20240101.json", "conda-forge/20240101.lock", "conda-forge/index/20240101.json"}
    fill(cache, dict.fromkeys([*users_files, "conda-forge/3018e552.json", "conda-forge/3018e552.info.json"], 900))
    prune()
    assert remaining(cache) == users_files


def test_a_killed_builds_folder_goes_but_for_what_others_put_there(cache):
    start_build_folder(cache / "contexts/mxnet", ["Dockerfile", "layers/one"])
    fill(cache, {f"contexts/mxnet/{name}": 0 for name in ("Dockerfile", "layers/one", "layers/mine")})
    fill(cache, {"contexts/jax/.gpuenv-context": 0, "contexts/jax/layers/of-release-0.1": 0})
    prune()
    assert remaining(cache) == {"contexts/mxnet/layers/mine"}


def test_uvs_cache_in_the_stand_in_home_is_shown_and_goes_whole_or_not_at_all(cache):
    uvs, others = {"home/.cache/uv/archive-v0/a/old.py": 40, "home/.cache/uv/new": 1}, {"home/ada/notes.txt": 900}
    fill(cache, uvs | others)
    assert [(part.files, part.size) for part in usage() if part.folder == "home"] == [(2, 20)]
    assert (prune().files, remaining(cache)) == (0, {*uvs, *others})
    with FileLock(cache / "home/.cache/uv/.lock"):
        assert prune(0).files == 0
    assert (prune(0).size, remaining(cache)) == (20, {*others})
    assert not (cache / "home/.cache/uv").exists()


def test_a_build_keeps_what_it_has_fetched(engine, small_lock, sources, tmp_path, monkeypatch):
    pruned, write_context, tag = [], build.write_context, unique_tag()

    def prune_then_write_context(*args, **kwargs):
        with ThreadPoolExecutor(1) as other:
            pruned.append(other.submit(prune, 0).result())
        write_context(*args, **kwargs)

    monkeypatch.setattr(build, "write_context", prune_then_write_context)
    with small_image(engine, tmp_path / "base") as name:
        base = LocalBase(image=name, digest=engine.image(name).content.digest)
        build_image(small_lock.model_copy(update={"base": base}), engine, tag, sources=sources)
        engine.remove_image(tag)
    assert (pruned[0].files, "files" in pruned[0].in_use) == (0, True)
    assert prune(0).files == 2  # The package, and the record of the build.
