"""Imports packages and modules inside an image. It only reports what happened: the host judges.

Reads job.json beside this file, and writes out/imports.json. The imports run in a child process, so that a crash, an
exit or a hang ends only that. Like every file in this folder, it runs on Python 3.6 and later.
"""

import ast
import contextlib
import fnmatch
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time

import package_modules

HERE = os.path.dirname(os.path.abspath(__file__))
STILL_RUNNING = "gpuenv: next import"
MAX_OUTPUT_BYTES = 64 << 20

# It loads no module that Python has not loaded already, since a project may have its own `json` or `random`.
CHILD = """
def main():
    import os, sys
    log, place, modules = sys.argv[1], sys.argv[2], sys.argv[3:]
    del sys.argv[1:]
    if place != "project" and sys.path[0] == "":
        del sys.path[0]
    process = os.getpid()

    def record(value):
        if os.getpid() != process:
            os._exit(0)
        file = os.open(log, os.O_WRONLY | os.O_APPEND)
        os.write(file, ascii(value).encode() + b"\\n")
        os.close(file)

    for module in modules:
        try:
            __import__(module)
        except BaseException as error:
            errors, files = [], []
            while error is not None and len(errors) < 5:
                errors.append((type(error).__name__ + ": " + str(error).strip())[:2000])
                frames, entry = [], error.__traceback__
                while entry:
                    frames.append((entry.tb_frame.f_code.co_filename, entry.tb_lineno))
                    entry = entry.tb_next
                files = files or frames
                error = error.__cause__ or error.__context__
            record({"errors": errors, "frames": files})
            break
        record(None)
    sys.stdout.flush()
    # Some packages hang or crash while they shut down, which says nothing of their import.
    os._exit(0)

main()
"""


def import_in_turn(modules, place, seconds):
    """Import modules in one new process. Return how many imported, and how the next one failed, or None."""
    with tempfile.NamedTemporaryFile(dir=HERE + "/scratch") as log, tempfile.TemporaryFile(
        dir=HERE + "/scratch"
    ) as output:
        command = [sys.executable, "-c", CHILD, log.name, place, *modules]
        child = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True
        )
        stopped = wait_for(child, log, output, seconds)
        records = [ast.literal_eval(line.decode()) for line in log]
        imported = records.count(None)
        if imported == len(modules):
            return imported, None
        output.seek(max(0, output.seek(0, os.SEEK_END) - 20000))
        # Python's own report of a crash lists frames and modules, after the library's message.
        printed = output.read().decode(errors="replace").split("Fatal Python error")[0][-2000:]
    failure = records[-1] if len(records) > imported else {"status": child.returncode, "stopped": stopped}
    return imported, dict(failure, output=printed)


def wait_for(child, log, output, seconds):
    """Wait for the child, then end all that it started. Return why it had to be stopped, or None."""
    logged, deadline, stopped = None, 0, None
    while child.poll() is None and not stopped:
        size = os.fstat(log.fileno()).st_size
        if size != logged:
            logged, deadline = size, time.monotonic() + seconds
            print(STILL_RUNNING, flush=True)
        elif time.monotonic() > deadline:
            stopped = "hung"
        elif os.fstat(output.fileno()).st_size > MAX_OUTPUT_BYTES:
            stopped = "flooded"
        time.sleep(0.01)
    with contextlib.suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    return stopped


def failures_of(modules, place, job):
    """Yield each module that does not import, with its failure."""
    pending = list(modules)
    while pending:
        imported, failure = import_in_turn(pending, place, job["seconds"])
        if not failure:
            return
        module, pending = pending[imported], pending[imported + 1 :]
        if imported:  # What was imported before it may be to blame.
            failure = import_in_turn([module], place, job["seconds"])[1]
        for first, pattern in job["import_first"].items():
            if failure and re.search(pattern, "\n".join(failure.get("errors", ()))):
                imported, second = import_in_turn([first, module], place, job["seconds"])
                failure = second if imported else failure
        if failure:
            yield module, failure


def with_origin(failure, packages):
    """Replace a failure's frames with the last one outside Python's own library, and the package that it is in."""
    library = os.path.dirname(os.__file__) + os.sep
    frames = [
        (file, line)
        for file, line in failure.pop("frames", ())
        if not file.startswith("<") and ("-packages/" in file or not file.startswith(library))
    ]
    if not frames:
        return failure
    file, line = frames[-1]
    place = "{}, line {}".format(file.split("-packages/")[-1], line)
    return dict(failure, place=place, package=package_modules.owner_of(file, packages))


def module_of(name, packages, job):
    for pattern, module in job["package_modules"].items():
        if fnmatch.fnmatchcase(name, pattern):
            return module
    if name not in packages:
        return None
    return package_modules.main_module(
        name, packages[name], lambda part: any(fnmatch.fnmatchcase(part.lower(), junk) for junk in job["junk"])
    )


def skipped_by(name, module, job):
    """Return the entries of `skip` that name this package, its module, or a module above that."""
    return [
        entry
        for entry in job["skip"]
        if package_modules.normalised(entry) == package_modules.normalised(name)
        or (module or "").startswith(entry + ".")
        or module == entry
    ]


def main():
    with open(os.path.join(HERE, "job.json")) as file:
        job = json.load(file)
    os.chdir(job["folder"])
    packages, reports = package_modules.installed(), []
    # Only a project's modules see the working folder, where a `datasets` of its own would hide the package.
    for place, modules in (
        ("packages", {name: module_of(name, packages, job) for name in job["packages"]}),
        ("project", {name: name for name in job["modules"]}),
    ):
        skips = {name: skipped_by(name, module, job) for name, module in modules.items()}
        wanted = sorted({module for name, module in modules.items() if module and not skips[name]})
        failures = {module: with_origin(failure, packages) for module, failure in failures_of(wanted, place, job)}
        reports += [
            {"name": name, "module": module, "skipped_by": skips[name], "failure": failures.get(module)}
            for name, module in modules.items()
        ]
    with open(os.path.join(HERE, "out", "imports.json"), "w") as file:
        # A message may hold bytes of a file name that are not text.
        file.write(re.sub(r"\\udc[89a-f][0-9a-f]", r"\\ufffd", json.dumps(reports)))


if __name__ == "__main__":
    main()
