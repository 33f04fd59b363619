"""`gpuenv build`, and its stages singly: `lock` and `render`."""

import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Option

from gpuenv.cli import build_options, options
from gpuenv.cli.fleet import FleetFile, build_plan
from gpuenv.cli.format_outcome import Junit, Scripts, TimeLimit, describe_outcome, report_outcome, write_junit
from gpuenv.cli.format_reproduction import CheckReproducible, check_by_building_again
from gpuenv.cli.output import say, say_json, tell
from gpuenv.cli.publish import SigningKeyFile, describe_publication, signing_key
from gpuenv.errors import GpuenvError, HostError, InputError, RefusedError
from gpuenv.text import format_size

if TYPE_CHECKING:
    from gpuenv.engine import Engine

commands = typer.Typer()

DEFAULT_FOLDER = Path("gpuenv-build")

Verbose = Annotated[bool, Option("--verbose", "-v", help="Show the output of the tools that gpuenv runs.")]


@commands.command()
def build(
    context: typer.Context,
    framework: options.Framework = None,
    gpu: options.Gpus = None,
    driver: options.Driver = None,
    cuda: options.Cuda = None,
    cudnn: options.Cudnn = None,
    python: options.Python = None,
    allow_ptx: options.AllowPtx = False,
    base_image: build_options.BaseImage = None,
    pip: build_options.Pip = None,
    requirements: build_options.Requirements = None,
    apt: build_options.Apt = None,
    devel: build_options.Devel = False,
    project_path: build_options.ProjectPath = None,
    lock_file: build_options.FromLock = None,
    locked: build_options.Locked = False,
    upgrade: build_options.Upgrade = False,
    offline: build_options.Offline = False,
    find_links: build_options.FindLinks = None,
    fleet_file: FleetFile = None,
    tag: Annotated[str | None, Option("--tag", "-t", metavar="NAME", help="The image's name.")] = None,
    script: Scripts = None,
    time_limit: TimeLimit = None,
    junit: Junit = None,
    push: Annotated[
        str | None, Option(metavar="REPOSITORY", help="Publish the image there, if it is certified.")
    ] = None,
    to_repository: Annotated[bool, Option("--publish", help="The same, to the `repository` of gpuenv.yaml.")] = False,
    key: SigningKeyFile = None,
    verbose: Verbose = False,
    as_json: options.Json = False,
    twice: CheckReproducible = False,
) -> None:
    """Resolve, lock, build and audit an image, and run the workloads in it.

    Options go on top of this folder's gpuenv.yaml, if it has one.
    With a GPU of the target's kind the image is certified; without one it is rehearsed on the CPU.

    Example: gpuenv build --framework mxnet --gpu rtx2080ti
    """
    from gpuenv import pipeline
    from gpuenv.project import image_name, read_plan
    from gpuenv.project.checks import check_image_name

    if fleet_file:
        build_plan(context)
    # All that can be wrong is checked before the slow part.
    project = build_options.project_of(build_options.settings_of(context.params), project_path, lock_file, locked)
    plan, tag = read_plan(project, script or (), time_limit), tag or project.settings.image
    if tag:
        check_image_name(tag)
    if to_repository and not (push := push or project.settings.repository):
        raise InputError("--publish needs a `repository` in gpuenv.yaml.", "Add one, or use --push REPOSITORY.")
    if push:
        from gpuenv.certify.gpu_probe import note_if_nothing_can_be_pushed
        from gpuenv.publish import check_destination, publish

        signer = signing_key(key)
        check_destination(push)

    publication, reproduction, refusal = None, None, None
    with build_options.locked_job(
        project,
        given=lock_file,
        locked=locked,
        upgrade=upgrade,
        offline=offline,
        find_links=find_links,
        verbose=verbose,
    ) as job:
        engine = _require_engine(job)
        if push:
            note_if_nothing_can_be_pushed(engine, job.progress)
        outcome = pipeline.build(
            job.lock,
            engine,
            name=tag or image_name(project, job.lock),
            plan=plan,
            project_folder=job.project_folder,
            sources=job.sources,
            progress=job.progress,
        )
        write_junit(outcome, junit)
        report_outcome(outcome, engine.name)
        if not as_json:
            say("\n" + describe_outcome(outcome, engine.name))
        if twice:
            reproduction, refusal = check_by_building_again(job, engine, outcome.image_id, as_json)
        if push and outcome.status == "certified" and not refusal:
            publication = publish(engine, outcome.image_id, push, signer, name=outcome.image, progress=job.progress)
        elif push and not refusal:
            hint = "Certify it on a host with the GPU. `gpuenv publish --candidate` carries it there."
            refusal = RefusedError(f"Nothing was pushed: the image is {outcome.status}, not certified.", hint)
    result = {**dict(outcome), "lock": job.path, "publication": publication, "reproduction": reproduction}
    _finish_build(result, refusal, as_json)


def _require_engine(job: build_options.Job) -> "Engine":
    if job.engine:
        return job.engine
    assert job.no_engine
    job.progress.note(f"{job.no_engine.message} Only the lock and the build folder can be written.")
    job.render(DEFAULT_FOLDER)
    raise HostError(
        f"{job.no_engine.message} {job.path} and {DEFAULT_FOLDER / 'Dockerfile'} are written, but nothing is built.",
        f"{job.no_engine.hint}\nThen run: gpuenv build --lock {shlex.quote(str(job.path))}",
    )


def _finish_build(result: dict[str, Any], refusal: GpuenvError | None, as_json: bool) -> None:
    if as_json:
        say_json(result | ({"error": {"message": refusal.message, "hint": refusal.hint}} if refusal else {}))
    elif result["publication"]:
        say("\n" + describe_publication(result["publication"]))
    if refusal:
        tell(f"error: {refusal.message}\n{refusal.hint}")
    raise typer.Exit(RefusedError.exit_status if refusal or result["status"] == "failed" else 0)


@commands.command()
def lock(
    context: typer.Context,
    framework: options.Framework = None,
    gpu: options.Gpus = None,
    driver: options.Driver = None,
    cuda: options.Cuda = None,
    cudnn: options.Cudnn = None,
    python: options.Python = None,
    allow_ptx: options.AllowPtx = False,
    base_image: build_options.BaseImage = None,
    pip: build_options.Pip = None,
    requirements: build_options.Requirements = None,
    apt: build_options.Apt = None,
    devel: build_options.Devel = False,
    project_path: build_options.ProjectPath = None,
    locked: build_options.Locked = False,
    upgrade: build_options.Upgrade = False,
    offline: build_options.Offline = False,
    find_links: build_options.FindLinks = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The lock to write. Default: gpuenv.lock.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Name every file of an image by its hash, and the base by its digest.

    Example: gpuenv lock --framework mxnet --gpu rtx2080ti
    """
    from gpuenv.lock.staleness import note_changed_inputs

    project = build_options.project_of(build_options.settings_of(context.params), project_path)
    with build_options.locked_job(
        project, output=output, locked=locked, upgrade=upgrade, offline=offline, find_links=find_links
    ) as job:
        note_changed_inputs(job.lock, job.sources, job.progress)
        files, output = set(job.lock.files()), job.path
    size = sum(file.size or 0 for file in files)
    if as_json:
        say_json(
            {"lock": output, "digest": job.lock.digest, "files": len(files), "size": size, "stack": job.lock.stack}
        )
    else:
        say(f"{output} locks {len(files)} files, {format_size(size)} in all.")
        say(f"Next: gpuenv build --lock {shlex.quote(str(output))}")


@commands.command()
def render(
    context: typer.Context,
    framework: options.Framework = None,
    gpu: options.Gpus = None,
    driver: options.Driver = None,
    cuda: options.Cuda = None,
    cudnn: options.Cudnn = None,
    python: options.Python = None,
    allow_ptx: options.AllowPtx = False,
    base_image: build_options.BaseImage = None,
    pip: build_options.Pip = None,
    requirements: build_options.Requirements = None,
    apt: build_options.Apt = None,
    devel: build_options.Devel = False,
    project_path: build_options.ProjectPath = None,
    lock_file: build_options.FromLock = None,
    locked: build_options.Locked = False,
    upgrade: build_options.Upgrade = False,
    offline: build_options.Offline = False,
    find_links: build_options.FindLinks = None,
    output: Annotated[Path, Option("--output", "-o", metavar="DIR", help="The folder to write.")] = DEFAULT_FOLDER,
    verbose: Verbose = False,
    as_json: options.Json = False,
) -> None:
    """Write a Dockerfile, and every file that it installs, into a folder that builds without gpuenv.

    Example: gpuenv render --lock gpuenv.lock --output gpuenv-build
    """
    from gpuenv.image.build_folder import require_free_folder

    project = build_options.project_of(build_options.settings_of(context.params), project_path, lock_file, locked)
    require_free_folder(output)
    with build_options.locked_job(
        project,
        given=lock_file,
        locked=locked,
        upgrade=upgrade,
        offline=offline,
        find_links=find_links,
        verbose=verbose,
    ) as job:
        job.render(output)
    if as_json:
        say_json({"folder": output, "dockerfile": output / "Dockerfile", "lock": job.path, "stack": job.lock.stack})
    else:
        say(f"{output} holds the Dockerfile and all that it installs.")
        say(f"Next: DOCKER_BUILDKIT=1 docker build --network none {shlex.quote(str(output))}")
