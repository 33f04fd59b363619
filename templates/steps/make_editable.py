"""Run by the image's Python (3.6 or later): builds a package's wheel, then makes that wheel an editable one.

Every backend can build a plain wheel, and old ones can build no other. Its files show where the sources are, and only
those that the build made stay in it.

Usage: python make_editable.py PROJECT FOLDER VERSION WHEELS COMMAND...    COMMAND builds FOLDER into WHEELS.
"""

import collections
import glob
import importlib.machinery
import json
import os
import pathlib
import posixpath
import re
import subprocess
import sys

from rewrite_wheel import Wheel


def read(path):
    with open(path, "rb") as file:
        return file.read()


def source_folder(files, sources):
    """Return the folder of the sources that has most of these modules under the same paths, or None."""
    votes = collections.Counter(
        source[: -len(path)]
        for path, content in files.items()
        for source in sources.get(posixpath.basename(path), ())
        if path.endswith(".py") and source.endswith("/" + path) and read(source) == content
    )
    return min(votes, key=lambda folder: (-votes[folder], len(folder), folder), default=None)


def module_name(path):
    for suffix in [*importlib.machinery.EXTENSION_SUFFIXES, "/__init__.py", ".py"]:
        if path.endswith(suffix):
            return path[: -len(suffix)].replace("/", ".")
    return None


def split_off_sources(wheel, sources, folder):
    """Remove the files that the sources have from the wheel. Return the paths, renamed packages and built modules."""
    by_top, known = collections.defaultdict(dict), {source for group in sources.values() for source in group}
    for path, content in wheel.files.items():
        by_top[path.partition("/")[0]][path] = content
    # As with `setup.py develop`, the folder of the egg-info is on the path, even if the wheel has no module.
    paths = [os.path.dirname(path) for path in glob.glob(glob.escape(folder) + "/**/*.egg-info", recursive=True)]
    paths = sorted(paths, key=lambda path: (len(path), path))[:1]
    renamed, built = {}, {}
    for top, files in sorted(by_top.items()):
        inner = {path[len(top) + 1 :]: content for path, content in files.items()}
        parent = source_folder(files, sources)
        place = parent + top if parent else "__init__.py" in inner and source_folder(inner, sources)
        if not place or ("__init__.py" in inner and posixpath.join(place, "__init__.py") not in known):
            continue  # The build made it, so it is installed as it is.
        if parent:
            paths.append(parent)
        else:
            renamed[top] = place + "__init__.py"
        for path in files:
            if place.rstrip("/") + path[len(top) :] in known:
                del wheel.files[path]
            elif module_name(path):
                built[module_name(path)] = path
    return paths or ([] if renamed else [folder]), renamed, built


def add_hook(wheel, project, folder, paths, renamed, built):
    # No identifier, so that nothing takes it for one of the package's modules.
    hook = "__editable__-" + re.sub(r"\W", "_", wheel.name.lower())
    paths = list(collections.OrderedDict.fromkeys(os.path.relpath(path, project) for path in paths))
    renamed = {name: os.path.relpath(path, project) for name, path in renamed.items()}
    arguments = (project, folder, paths, renamed, dict(sorted(built.items())))
    wheel.files[hook + ".py"] = read(os.path.join(os.path.dirname(__file__), "editable_hook.py"))
    wheel.files[hook + ".pth"] = f"import sys; __import__({hook!a}).install{arguments!a}\n".encode()
    origin = {"url": pathlib.Path(project, folder).as_uri(), "dir_info": {"editable": True}}
    wheel.info["direct_url.json"] = json.dumps(origin, sort_keys=True).encode()


def main(project, folder, version, wheels, *command):
    sources, package = collections.defaultdict(list), os.path.normpath(os.path.join(project, folder))
    for parent, _, names in os.walk(project):
        for name in names:
            sources[name].append(os.path.join(parent, name))
    if subprocess.call((*command, "--out-dir", wheels, package), env=dict(os.environ, **pretended(version))):
        sys.exit(1)
    wheel = Wheel(wheels)
    # These would make a namespace package look only in site-packages.
    wheel.files = {path: content for path, content in wheel.files.items() if not path.endswith("-nspkg.pth")}
    names = {name.partition(".")[0] for name in map(module_name, wheel.files) if name}
    wheel.info["top_level.txt"] = "".join(f"{name}\n" for name in sorted(names)).encode()
    add_hook(wheel, project, folder, *split_off_sources(wheel, sources, package))
    wheel.write(version)


def pretended(version):
    """The copy has no Git history for a backend to take the version from."""
    tools = ("SETUPTOOLS_SCM_PRETEND_VERSION", "PDM_BUILD_SCM_VERSION", "PBR_VERSION")
    return dict.fromkeys((*tools, "POETRY_DYNAMIC_VERSIONING_BYPASS", "UV_DYNAMIC_VERSIONING_BYPASS"), version)


if __name__ == "__main__":
    main(*sys.argv[1:])
