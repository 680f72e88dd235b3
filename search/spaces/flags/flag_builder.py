"""Builds with flags that reach beyond one file: for the linker, and from a training run."""

import hashlib
import shutil
import threading
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from featlog.extractor.project import Unit

from ...measuring.program_builder import Build, Builder
from ...measuring.sandbox import TrialError
from ...measuring.unit_flags import FIXED_SEED
from ...objectives import LINK_TIME, PROFILE

# A profile then fits its file under any spelling of the path, and one that is stale is no error.
PORTABLE_PROFILE = (
    "--param=profile-func-internal-id=1",
    "-Wno-missing-profile",
    "-Wno-error=coverage-mismatch",
)
GENERATE = "-fprofile-generate"
_FOR_LINKER = ("-Wl,", "-fuse-ld=", "-flto", "-no-pie", "-static")


class FlagBuilder(Builder):
    _training = threading.Lock()

    def build(self, flags: Sequence[str], folder: Path, seconds: float) -> Build:
        if PROFILE in flags:
            self._take_profile(flags, seconds)
        build = super().build(flags, folder, seconds)
        linking = [flag for flag in flags if flag.startswith(_FOR_LINKER)]
        digest = hashlib.sha256(" ".join([build.digest, *linking]).encode()).hexdigest()[:16]
        return replace(build, digest=digest if linking else build.digest, link_flags=flags)

    def profile_folder(self, flags: Sequence[str]) -> Path:
        """The counters follow the code's shape, so each configuration has a profile of its own."""
        words = " ".join(flag for flag in flags if flag not in (PROFILE, GENERATE))
        return self._tree.with_name(
            f"{self._tree.name}-{hashlib.sha256(words.encode()).hexdigest()[:16]}"
        )

    def profile_flags(self, unit: Unit, folder: Path) -> list[str]:
        """GCC would name a profile after the object, which lies elsewhere in each build."""
        name = quote(self.workload.file_name(unit), safe="").replace("%", "_")
        return ["-dumpdir", f"{folder}/", "-dumpbase", name]

    def _take_profile(self, flags: Sequence[str], seconds: float) -> None:
        if self.trainer is None or self.workload.build:
            raise TrialError(f"{PROFILE} needs a run command, and no `build` command")
        folder = self.profile_folder(flags)
        with self._training, self._sandbox.folder() as scratch:
            if folder.exists():
                return
            try:
                folder.mkdir()
                counting = [GENERATE if flag == PROFILE else flag for flag in flags]
                self.trainer(self.link(self.build(counting, scratch, seconds), seconds))
            except BaseException:
                shutil.rmtree(folder, ignore_errors=True)
                raise

    def _compile(self, unit: Unit, flags: Sequence[str], output: Path, seconds: float) -> None:
        more = [FIXED_SEED] if LINK_TIME in flags else []
        if PROFILE in flags or GENERATE in flags:
            more += [*PORTABLE_PROFILE, *self.profile_flags(unit, self.profile_folder(flags))]
        super()._compile(unit, [*flags, *more], output, seconds)
