"""The import check, run by a Python of this host in place of a container's."""

import subprocess

from pydantic import TypeAdapter

from gpuenv.certify.import_judge import ImportReport, judge_import
from gpuenv.certify.import_run import import_job
from gpuenv.matrix import builtin


def check_imports(python, home, wanted, folder="/", seconds=60):
    """Return the results by name. `home` is an empty folder for the script."""
    for name in ("out", "scratch"):
        (home / name).mkdir(parents=True)
    for name, content in import_job(wanted, str(folder), seconds, builtin()).items():
        (home / name).write_bytes(content)
    env = {"HOME": str(home / "scratch"), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}
    subprocess.run([python, "-E", home / "import_check.py"], env=env, check=True, stdout=subprocess.DEVNULL)
    reports = TypeAdapter(list[ImportReport]).validate_json((home / "out/imports.json").read_bytes())
    return {report.name: judge_import(report, wanted, False, builtin()) for report in reports}
