"""Finds the module that stands for an installed package, from its metadata. Nothing is imported.

Wheels also ship tests, scripts and optional parts that nobody imports. So each package gets one module: the one that is
named like it, or else its largest.
"""

import csv
import glob
import json
import os
import re
import sys
from collections import Counter
from urllib.parse import unquote, urlparse


def normalised(name):
    return re.sub(r"[-_.]+", "-", name).lower()


def installed():
    """Return each package's metadata folder by name. The first on the path wins, as it does for an import."""
    folders = {}
    for site in filter(os.path.isdir, sys.path):
        for entry in sorted(os.listdir(site)):
            stem, extension = os.path.splitext(entry)
            if extension in (".dist-info", ".egg-info"):
                folders.setdefault(normalised(re.split(r"-[0-9]", stem)[0]), os.path.join(site, entry))
    return folders


def owner_of(path, packages):
    """Return the name of the package that installed a file, or None."""
    for name, metadata in packages.items():
        if os.path.relpath(path, os.path.dirname(metadata)) in files_of(metadata):
            return name
    return None


def main_module(name, metadata, is_junk):
    """Return the module that a user of the package would import, or None if it has none."""
    sizes = modules_in(files_of(metadata)) + editable_modules(metadata)
    if not files_of(metadata):  # An .egg-info lists no files.
        sizes += Counter(filter(str.isidentifier, lines_of(metadata, "top_level.txt")))
    alike = [module for module in sizes if plain(name) in (plain(module), plain(module.split(".")[-1]))]
    exact = [module for module in alike if normalised(module) == name]
    real = [module for module in sizes if not any(map(is_junk, module.split(".")))]
    candidates = exact or [module for module in alike if module in real] or real
    return max(sorted(candidates), key=sizes.get, default=None)


def plain(name):
    """Strip what packages add to their module's name, as PyYAML and python-dateutil do."""
    return re.sub(r"^py(thon)?|py(thon)?$", "", re.sub(r"[-_.]", "", name.lower()))


def modules_in(files):
    """Count the Python files of each outermost module. In a namespace such as `google`, that is `google.protobuf`."""
    code = (file for file in files if file.endswith((".py", ".so")) and not re.search(r"(^|/)lib\w*\.so$", file))
    paths = [re.sub(r"(\.[^/.]+)?\.so$|\.py$", "", file).split("/") for file in code]
    paths = [parts for parts in paths if all(map(str.isidentifier, parts))]
    packages = {tuple(parts[:-1]) for parts in paths if parts[-1] == "__init__"}
    sizes = Counter()
    for parts in paths:
        # A namespace's loose files may be scripts or plain libraries, so only their folder counts.
        depths = (depth for depth in range(1, len(parts)) if tuple(parts[:depth]) in packages)
        sizes[".".join(parts[: next(depths, max(len(parts) - 1, 1))])] += 1
    return sizes


def editable_modules(metadata):
    """Count the Python files of each module of an editable install, whose RECORD lists only a link to its source."""
    origin = json.loads("".join(lines_of(metadata, "direct_url.json")) or "{}")
    source = unquote(urlparse(origin["url"]).path) if origin.get("dir_info", {}).get("editable") else None
    site = os.path.dirname(metadata)
    links = (line for file in files_of(metadata) if file.endswith(".pth") for line in lines_of(site, file))
    folders = [line for line in links if os.path.isabs(line)]
    if not (source or folders):
        return Counter()
    names = list(filter(str.isidentifier, lines_of(metadata, "top_level.txt")))
    if not names:
        markers = (path for folder in folders for path in glob.glob(glob.escape(folder) + "/*/__init__.py"))
        names = [name for name in (path.split("/")[-2] for path in markers) if name.isidentifier()]
    folders = folders or [source, os.path.join(source, "src")]
    return Counter({name: 1 + sum(python_files(os.path.join(folder, name)) for folder in folders) for name in names})


def python_files(folder):
    return sum(file.endswith(".py") for _, _, files in os.walk(folder) for file in files)


def files_of(metadata):
    return [row[0] for row in csv.reader(lines_of(metadata, "RECORD")) if row]


def lines_of(folder, name):
    try:
        with open(os.path.join(folder, name), encoding="utf-8", errors="replace") as file:
            return [line.strip() for line in file]
    except OSError:
        return []
