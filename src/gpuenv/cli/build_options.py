"""The options of `init`, `lock`, `render` and `build`. Each class adds to the one before."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from gpuenv.cli import options
from gpuenv.cli.options import StackOptions, publishing_option, stack_option, test_option

if TYPE_CHECKING:
    from gpuenv.project import ProjectOptions, Settings

_package_option = partial(Option, rich_help_panel="Packages")
_lock_option = partial(Option, rich_help_panel="Project and lock")

BaseImage = Annotated[str | None, stack_option("--base-image", metavar="IMAGE", help="Another base image, with glibc.")]
Pip = Annotated[
    list[str] | None, _package_option("--pip", metavar="REQUIREMENT", help="A Python package to add. Repeatable.")
]
Requirements = Annotated[
    list[Path] | None,
    _package_option(
        "--requirements", "-r", metavar="FILE", help="A file such as requirements.txt or environment.yml. Repeatable."
    ),
]
Apt = Annotated[
    list[str] | None, _package_option("--apt", metavar="PACKAGE", help="A Debian package to add. Repeatable.")
]
Conda = Annotated[
    list[str] | None,
    _package_option("--conda", metavar="PACKAGE", help="A program or library from conda-forge to add. Repeatable."),
]
AsOf = Annotated[
    datetime | None,
    _package_option("--as-of", metavar="DATE", formats=["%Y-%m-%d"], help="Take packages as they were on this day."),
]
Devel = Annotated[bool, _package_option("--devel", help="Keep nvcc and the C and C++ compilers in the image.")]

ProjectPath = Annotated[
    Path | None, _lock_option("--project", metavar="PATH", help="A gpuenv.yaml, or its folder. Default: this folder's.")
]
FromLock = Annotated[
    Path | None, _lock_option("--lock", metavar="FILE", help="Use this lock as it is, and resolve nothing.")
]
Locked = Annotated[
    bool, _lock_option("--locked", help="Fail if the lock is missing or out of date, and never change it.")
]
Upgrade = Annotated[bool, _lock_option("--upgrade", help="Ignore the locked versions, and lock again.")]
UpgradeApt = Annotated[
    bool, _lock_option("--upgrade-apt", help="Lock the Debian packages again, and keep every other pin.")
]
Offline = Annotated[
    bool, _lock_option("--offline", help="Use only the cache, --find-links and the engine's own images.")
]
FindLinks = Annotated[
    list[Path] | None, _lock_option("--find-links", metavar="DIR", help="A folder of package files. Repeatable.")
]

FleetFile = Annotated[
    Path | None, Option("--plan", metavar="FLEET.yaml", help="The same as `gpuenv fleet build FLEET.yaml`.")
]
Tag = Annotated[str | None, Option("--tag", "-t", metavar="NAME", help="The image's name.")]
Push = Annotated[
    str | None, publishing_option("--push", metavar="REPOSITORY", help="Publish there, if the image is certified.")
]
Publish = Annotated[bool, publishing_option("--publish", help="Like --push, to the `repository` of gpuenv.yaml.")]
Candidate = Annotated[
    str | None,
    publishing_option(
        "--candidate", metavar="REPOSITORY", help="Audit the image and push it there, with no workloads."
    ),
]
UseDockerfile = Annotated[
    bool, Option("--use-dockerfile", help="Let the engine build the Dockerfile, in place of gpuenv's own layers.")
]
Verbose = Annotated[bool, Option("--verbose", "-v", help="Show the output of the tools that gpuenv runs.")]
CheckReproducible = Annotated[
    bool, test_option("--check-reproducible", help="Build again from scratch, and list the files that differ.")
]


@dataclass
class SettingsOptions(StackOptions):
    """The options that gpuenv.yaml has a key for."""

    base_image: BaseImage = None
    pip: Pip = None
    requirements: Requirements = None
    apt: Apt = None
    conda: Conda = None
    as_of: AsOf = None
    devel: Devel = False

    def settings(self) -> "Settings":
        from gpuenv.project import parse_settings

        return parse_settings(
            self.request().model_dump(exclude_defaults=True)
            | {
                "base_image": self.base_image or None,
                "pip": self.pip or (),
                "requirements": [str(path) for path in self.requirements or ()],
                "apt": [name for name in " ".join(self.apt or ()).replace(",", " ").lower().split(" ") if name],
                "conda": self.conda or (),
                "as_of": self.as_of and self.as_of.date(),
                "devel": self.devel,
            }
        )


@dataclass
class LockOptions(SettingsOptions):
    """The options that lead to a lock."""

    project_path: ProjectPath = None
    lock_file: FromLock = None
    locked: Locked = False
    upgrade: Upgrade = False
    upgrade_apt: UpgradeApt = False
    offline: Offline = False
    find_links: FindLinks = None

    def project_options(self) -> "ProjectOptions":
        from gpuenv.project import ProjectOptions

        return ProjectOptions(
            self.settings(),
            path=self.project_path,
            lock_file=self.lock_file,
            locked=self.locked,
            upgrade=self.upgrade,
            upgrade_apt=self.upgrade_apt,
            offline=self.offline,
            find_links=tuple(self.find_links or ()),
        )


@dataclass
class BuildOptions(LockOptions):
    """All the options of `build`."""

    fleet_file: FleetFile = None
    tag: Tag = None
    script: options.Scripts = None
    time_limit: options.TimeLimit = None
    junit: options.Junit = None
    push: Push = None
    to_repository: Publish = False
    key: options.SigningKeyFile = None
    verbose: Verbose = False
    as_json: options.Json = False
    twice: CheckReproducible = False
    candidate: Candidate = None
    use_dockerfile: UseDockerfile = False
