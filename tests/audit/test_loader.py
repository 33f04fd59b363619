"""The model of the loader, compared with glibc's own."""

import random
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from gpuenv.audit.ldconfig import read_cache
from gpuenv.audit.loader import Process
from gpuenv.audit.rootfs import folder_entries
from gpuenv.audit.scan import take_inventory
from gpuenv.audit.tree import Tree
from support.libraries import library
from support.needs import program

MAIN = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <link.h>
#include <stdio.h>
static int show(struct dl_phdr_info *info, size_t size, void *data) { puts(info->dlpi_name); return 0; }
int main(int count, char **words) { dlopen(words[1], RTLD_NOW); return dl_iterate_phdr(show, 0); }
"""
OPENER = """
#include <dlfcn.h>
void *part;
__attribute__((constructor)) static void start(void) { part = dlopen("libpart.so", RTLD_NOW); }
"""


def lay_out(root, rng):
    """A program opens top, which needs middle, which needs leaf and opens part, which needs twig."""

    def tag(folder):
        return rng.choice([{}, {"rpath": f"$ORIGIN/../{folder}"}, {"runpath": f"${{ORIGIN}}/../{folder}"}])

    top = {rng.choice(["rpath", "runpath"]): "$ORIGIN:$ORIGIN/../b"}
    files = {
        "bin/python3": library(None, source=MAIN, **tag("a")),
        "lib/libtop.so": library("libtop.so", ("libmiddle.so",), **top),
        "real/deep/libmiddle.so": library("libmiddle.so", ("libleaf.so",), source=OPENER, **tag("c")),
    }
    for name, needs in (("libleaf.so", ()), ("libpart.so", ("libtwig.so",)), ("libtwig.so", ())):
        files |= {
            f"{folder}/{name}": library(name, needs) for folder in ("a", "b", "c", "d", "real/c") if rng.random() < 0.7
        }
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
        (root / path).chmod(0o755)
    (root / "lib/libmiddle.so").symlink_to("../real/deep/libmiddle.so")
    return rng.choice([{}, {"LD_LIBRARY_PATH": f"{root}/nowhere:{root}/d"}])


def modelled(root, env):
    entries = (replace(entry, path=f"{root}{entry.path}") for entry in folder_entries(root))
    process = Process(take_inventory(entries, env))
    process.start(f"{root}/bin/python3")
    loaded = []
    for name, caller in ((f"{root}/lib/libtop.so", None), ("libpart.so", "libmiddle.so")):
        opened = process.find(name, caller and process.find(caller))
        outcome = opened and process.open(opened)
        # The C library is outside the folder.
        if not outcome or any(not name.startswith(("libc.", "libdl.", "ld-")) for name, _ in outcome.missing):
            break
        loaded += [library.real for library in outcome.loaded]
    return sorted(loaded)


@pytest.mark.parametrize("seed", range(80))
def test_the_same_copies_win_as_in_a_real_process(tmp_path, seed):
    env = lay_out(tmp_path, random.Random(seed))
    shown = subprocess.check_output([tmp_path / "bin/python3", tmp_path / "lib/libtop.so"], env=env, text=True)
    assert modelled(tmp_path, env) == sorted(
        str(Path(path).resolve()) for path in shown.split() if str(tmp_path) in path
    )


def test_the_cache_reads_as_ldconfig_prints_it():
    printed = subprocess.check_output([program("ldconfig"), "-p"], text=True)
    expected = re.findall(r"(\S+) \(libc6,x86-64(?:, OS ABI[^)]*)?\) => (\S+)", printed)
    content = Path("/etc/ld.so.cache").read_bytes()
    assert list(read_cache(content)) == expected != []
    assert read_cache(content[:200]) == read_cache(b"") == ()


def test_links_stay_inside_the_image():
    tree = Tree(["/etc/own"], {"/up": "../../../etc", "/host": "/etc/passwd", "/loop": "loop", "/a/b": "/etc"})
    assert tree.file("/up/own") == tree.file("/a/b/../etc/own") == "/etc/own"
    assert tree.file("/host") is tree.file("/loop") is tree.file("/loop/own") is None
