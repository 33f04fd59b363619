"""Run by the image's Python (3.6 or later): gives the wheel that was just built the version that the lock has.

They differ where the version is computed, as from a Git history. Usage: python rewrite_wheel.py FOLDER VERSION
"""

import base64
import csv
import glob
import hashlib
import io
import os
import re
import sys
import zipfile


class Wheel:
    """The only wheel in a folder. `files`, `info` (.dist-info) and `data` (.data) hold contents by path."""

    def __init__(self, folder):
        (self.path,) = glob.glob(os.path.join(folder, "*.whl"))
        self.name = os.path.basename(self.path).partition("-")[0]
        self.files, self.info, self.data, self.programs = {}, {}, {}, set()
        with zipfile.ZipFile(self.path) as archive:
            for entry in archive.infolist():
                if not entry.is_dir():
                    self._add(entry.filename, archive.read(entry), entry.external_attr >> 16 & 0o100)
        self.info.pop("RECORD", None)

    def _add(self, path, content, is_program):
        top, _, inner = path.partition("/")
        if top.endswith(".dist-info"):
            self.info[inner] = content
        elif not top.endswith(".data"):
            self.files[path] = content
            self.programs.update([path] if is_program else [])
        elif inner.startswith(("purelib/", "platlib/")):
            self._add(inner.partition("/")[2], content, is_program)
        else:
            self.data[inner] = content

    def write(self, version):
        """Replace the wheel's file with one of this version."""
        stem, tags = f"{self.name}-{version}", os.path.basename(self.path).split("-")[-3:]
        line = f"Version: {version}".encode()
        info = dict(self.info, METADATA=re.sub(rb"(?m)^Version:[^\r\n]*", line, self.info["METADATA"], count=1))
        files = dict(self.files)
        files.update((f"{stem}.data/{path}", content) for path, content in self.data.items())
        files.update((f"{stem}.dist-info/{path}", content) for path, content in info.items())
        files[f"{stem}.dist-info/RECORD"] = record_of(files, f"{stem}.dist-info/RECORD")
        os.unlink(self.path)
        with zipfile.ZipFile(os.path.join(os.path.dirname(self.path), "-".join([stem, *tags])), "w") as archive:
            for path, content in sorted(files.items()):
                entry = zipfile.ZipInfo(path)
                is_program = path in self.programs or path.startswith(f"{stem}.data/scripts/")
                entry.external_attr = (0o100755 if is_program else 0o100644) << 16
                archive.writestr(entry, content)


def record_of(files, own_path):
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for path, content in sorted(files.items()):
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
        rows.writerow([path, f"sha256={digest}", len(content)])
    rows.writerow([own_path, "", ""])
    return text.getvalue().encode()


if __name__ == "__main__":
    Wheel(sys.argv[1]).write(sys.argv[2])
