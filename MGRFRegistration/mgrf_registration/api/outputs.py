"""The optional files of a result folder."""

from collections.abc import Collection
from pathlib import Path

from mgrf_registration.api.registered import RegisteredPair
from mgrf_registration.api.warping import lung_volume, warped_volume
from mgrf_registration.base.cautions import WARPED_CAUTION
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.quality.assessment import Verdict

OUTPUTS = ("warped", "masks", "energy", "jacobian", "checkerboard")
_MAP_FILES = {
    "energy": {
        "baseline-energy": "energy.nrrd",
        "followup-energy": "followup-energy.nrrd",
        "agreement": "agreement.nrrd",
    },
    "jacobian": {"jacobian": "jacobian.nrrd"},
}


def check_outputs(names: Collection[str]) -> None:
    if unknown := [name for name in names if name not in OUTPUTS]:
        raise InputError(f"There is no output {unknown[0]!r}. Choose from: {', '.join(OUTPUTS)}.")


def write_outputs(names: Collection[str], result: RegisteredPair, folder: Path) -> None:
    """A failed result's files get `failed-` in front, so that no script or reader takes them for aligned."""
    if not names:
        return
    # Imported here, so that a plain registration does not wait for it.
    from mgrf_registration.api.maps import checkerboard, maps_of

    def path(name: str) -> Path:
        return folder / (f"failed-{name}" if result.verdict == Verdict.FAILED else name)

    if "warped" in names:
        write_volume(warped_volume(result), path("warped.nrrd"), WARPED_CAUTION)
    if "masks" in names:
        for side in SIDES:
            write_volume(lung_volume(result, side), path(f"{side}-mask.nrrd"))
    if files := {kind: file for name in names for kind, file in _MAP_FILES.get(name, {}).items()}:
        maps = maps_of(result)
        for kind, file in files.items():
            write_volume(maps.compute(kind), path(file))
    if "checkerboard" in names:
        for stage in ("before", "after"):
            checkerboard(result, stage).save(path(f"checkerboard-{stage}.png"), compress_level=2)
