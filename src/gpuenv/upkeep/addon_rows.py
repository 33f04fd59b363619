"""`matrix verify` and `matrix refresh` for the rows of addon-builds.yaml."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from packaging.requirements import Requirement
from packaging.version import Version

from gpuenv.download.downloader import Downloader
from gpuenv.download.index_pages import IndexFile
from gpuenv.download.locked_file import LockedFile
from gpuenv.lock.python.merged_page import version_of
from gpuenv.lock.python.prebuilt import stated_address
from gpuenv.matrix import Matrix
from gpuenv.matrix.addon_builds import AddonBuild
from gpuenv.matrix.addons import Addon
from gpuenv.matrix.libraries import matches
from gpuenv.progress import Progress
from gpuenv.upkeep.addon_facts import measured_values
from gpuenv.upkeep.index import WheelIndex
from gpuenv.upkeep.new_rows import is_final
from gpuenv.upkeep.release import unyanked
from gpuenv.upkeep.report import Correction, Row
from gpuenv.upkeep.wheel import UnreadableError, WheelContents, read_wheel

Depth = Literal["none", "defaults", "all"]


@dataclass(frozen=True)
class AddonReader:
    """A reader of add-ons' releases from a package index."""

    matrix: Matrix
    index: WheelIndex
    progress: Progress

    def verify(self, wanted: Requirement, read: Depth | None) -> Iterator[Row]:
        """Check that each row's release is in the index, and compare the wheels of some with their rows.

        `defaults` reads the package's newest. Without `read`, all are read if `wanted` has versions.
        """
        builds = self.matrix.addon_builds.of(wanted.name)
        depth = read or ("all" if wanted.specifier else "defaults")
        for version, variants in groupby((row for row in builds if row.form != "git"), lambda row: row.version):
            if wanted.specifier.contains(version, prereleases=True):
                is_read = depth == "all" or (depth == "defaults" and version == builds[-1].version)
                yield from self._rows(list(variants), is_read, is_new=False)

    def refresh(self, wanted: Requirement) -> Iterator[Row]:
        """Read each release after the package's last row or, given versions, each of those that was not read."""
        builds = [build for build in self.matrix.addon_builds.of(wanted.name) if build.form == "wheel"]
        known = {Version(build.version) for build in builds}
        wheels = self.index.wheels(wanted.name) if builds else ()
        # A wheel for any platform has no GPU code.
        offered = {wheel.version for wheel in wheels if not (wheel.yanked or wheel.name.endswith("-any.whl"))}
        for version in sorted(filter(is_final, offered - known)):
            if version in wanted.specifier if wanted.specifier else version > max(known):
                before = max((one for one in known if one < version), default=min(known))
                templates = (build for build in builds if Version(build.version) == before)
                yield from self._rows([_for_release(build, version) for build in templates], is_read=True, is_new=True)

    def _rows(self, variants: Sequence[AddonBuild], is_read: bool, is_new: bool) -> list[Row]:
        """Return the results for the rows of one release, whose wheel is downloaded once."""
        rows = [
            Row(framework=build.package, version=build.version, variant=build.variant, addon=True, new=is_new)
            for build in variants
        ]
        try:
            if not (wheel := self._read(variants, is_read)):
                return rows
            pairs = zip(rows, variants, strict=True)
            return [_compared(row, build, self._measured(build, wheel)) for row, build in pairs]
        except UnreadableError as error:
            return [rows[0].model_copy(update={"problem": error.message})]

    def _read(self, variants: Sequence[AddonBuild], is_read: bool) -> WheelContents | None:
        """Return a release's wheel if it is to be read. Raise UnreadableError if the index lacks the release."""
        build, version = variants[0], Version(variants[0].version)
        label = f"{build.package} {version}"
        if build.form != "wheel":
            files = [file for file in self.index.files(build.package) if version_of(file) == str(version)]
            if all(file.yanked for file in files):
                raise UnreadableError(f"The index has no file of {label} that is not yanked.")
            if is_read:
                self._require_address(build, files)
            return None
        wheels = unyanked([wheel for wheel in self.index.wheels(build.package) if wheel.version == version], label)
        if not is_read:
            return None
        framework = build.framework and self.matrix.find_framework(Requirement(build.framework).name)
        symbols = self.matrix.libraries.frameworks[framework.name].symbols if framework else None
        patterns = [pattern for variant in variants for pattern in self._patterns(variant)]
        with self.progress.step(f"Read {label}"):
            newest = max(wheels, key=lambda wheel: wheel.size or 0)
            return read_wheel(newest, patterns, self.index.sources, self.progress, symbols.pattern if symbols else None)

    def _require_address(self, build: AddonBuild, files: Sequence[IndexFile]) -> None:
        """Raise UnreadableError if a source archive no longer says where its makers' wheels are."""
        wheels = self.matrix.toolchains.prebuilt_of(build.package)
        if not (wheels and (source := next((file for file in files if not file.name.endswith(".whl")), None))):
            return
        sha256, _ = Downloader(self.index.sources).adopt(source.url)
        archive = LockedFile(index="pip", name=build.package, version=build.version, file=source.name, sha256=sha256)
        if not stated_address(archive, wheels):
            raise UnreadableError("Its source archive has no address that `prebuilt` in toolchains.yaml matches.")

    def _measured(self, build: AddonBuild, wheel: WheelContents) -> dict[str, str]:
        own = {path: elf for path, elf in wheel.libraries.items() if matches(path, self._patterns(build))}
        contents = WheelContents(wheel.requirements, wheel.extras, own, wheel.undefined)
        return measured_values(build, contents, self._addon(build).opened_by(build.version), self.matrix)

    def _patterns(self, build: AddonBuild) -> list[str]:
        addon = self._addon(build)
        return [pattern.replace("{variant}", build.variant) for pattern in addon.kernels_in or addon.loads or ["*.so"]]

    def _addon(self, build: AddonBuild) -> Addon:
        return self.matrix.addons.find(build.package) or Addon()


def _for_release(template: AddonBuild, version: Version) -> AddonBuild:
    """Return a row for another release. The template's pin of the framework does not carry over."""
    framework = template.framework
    if framework and "==" in framework:
        framework = Requirement(framework).name
    return template.model_copy(update={"version": str(version), "releases": None, "framework": framework})


def _compared(row: Row, build: AddonBuild, measured: Mapping[str, str]) -> Row:
    dumped = build.model_dump(exclude_defaults=True, exclude={"package", "version", "variant"})
    stated = {key: value if isinstance(value, str) else " ".join(value) for key, value in dumped.items()}
    found = {**measured, "evidence": "measured"}
    if row.new:
        return row.model_copy(
            update={"read": True, "values": {key: text for key, text in (stated | found).items() if text}}
        )
    values = {key: text for key, text in found.items() if text != stated.get(key, "")}
    wrong = (key for key in values if key in stated and key in measured)
    corrections = tuple(Correction(key=key, was=stated[key], found=values[key] or "none") for key in wrong)
    return row.model_copy(update={"read": True, "values": values, "corrections": corrections})
