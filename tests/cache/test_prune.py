import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

from gpuenv.cache import prune
from gpuenv.cli.app import run as gpuenv
from gpuenv.image import build, build_image
from gpuenv.lock import LocalBase
from support.images import small_image, unique_tag


def fill(cache, days_unused):
    for name, days in days_unused.items():
        (cache / name).parent.mkdir(parents=True, exist_ok=True)
        (cache / name).write_text("ten bytes.")
        os.utime(cache / name, (time.time() - days * 86400,) * 2)


def left(cache):
    return {str(path.relative_to(cache)) for path in cache.rglob("*") if path.is_file() and "locks" not in path.parts}


def test_the_unused_and_the_abandoned_go_and_certificates_never_do(cache, capsys):
    for_ever = {"certificates/a/1.json": 900, "homes/1000/.nv/kernel": 900, "unknown/file": 900}
    being_written = {"files/aa/now.part": 0, "bases/.now.tar.1.tmp": 0}
    recent = {"files/aa/recent": 29, "rehearsals/recent.json": 1}
    folders = ("files/aa", "bases", "tools", "inventories", "rehearsals", "conda-forge/index")
    old = {f"{each}/old": 31 for each in folders}
    abandoned = {"files/aa/cut.part": 1, "bases/.killed.tar.1.tmp": 1, "contexts/mxnet/layers/one": 0}
    fill(cache, for_ever | being_written | recent | old | abandoned)

    assert gpuenv(["cache", "show", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["size"] == 150
    assert prune().model_dump() == {"files": 9, "size": 90, "in_use": ()}
    assert left(cache) == {*for_ever, *being_written, *recent}
    assert gpuenv(["cache", "prune", "--unused-days", "0"]) == 0
    assert left(cache) == {*for_ever, *being_written}


def test_an_earlier_versions_conda_index_goes_at_any_age_since_it_may_hold_a_password(cache):
    names = ("3018e552.info.json", "8720a3f8.shards-cache-v1", "shards-v1/ab.msgpack", "index/3018e552.info.json")
    fill(cache, {f"conda-forge/{each}": 0 for each in names})
    prune()
    assert left(cache) == {"conda-forge/index/3018e552.info.json"}


def test_a_link_is_not_followed(cache, tmp_path):
    fill(tmp_path, {"mine/data": 900})
    fill(cache, {"contexts/mxnet/Dockerfile": 0})
    (cache / "contexts/mxnet/link").symlink_to(tmp_path / "mine")
    prune(0)
    assert (tmp_path / "mine/data").exists()


def test_a_build_keeps_what_it_has_fetched(engine, small_lock, sources, tmp_path, monkeypatch):
    pruned, write_context, tag = [], build.write_context, unique_tag()

    def at_the_worst_moment(*given, **named):
        with ThreadPoolExecutor(1) as other:
            pruned.append(other.submit(prune, 0).result())
        write_context(*given, **named)

    monkeypatch.setattr(build, "write_context", at_the_worst_moment)
    with small_image(engine, tmp_path / "base") as name:
        base = LocalBase(image=name, digest=engine.image(name).content.digest)
        build_image(small_lock.model_copy(update={"base": base}), engine, tag, sources=sources)
        engine.remove_image(tag)
    assert (pruned[0].files, "files" in pruned[0].in_use) == (0, True)
    assert prune(0).files == 2  # The package, and the record of the build.
