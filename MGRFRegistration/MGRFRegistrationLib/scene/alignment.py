"""A pair's result, and the stage of it that every view and table follows."""

from dataclasses import dataclass, replace
from typing import Any, Self

from slicer.i18n import tr as _

from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.pair.result import Result
from mgrf_registration.quality.assessment import Verdict
from mgrf_registration.store.packed import unpack_result
from MGRFRegistrationLib.scene.scan_info import without_patient
from MGRFRegistrationLib.scene.scans import ScanPair
from MGRFRegistrationLib.scene.state import Field, NodeField, PairState
from MGRFRegistrationLib.worker.tasks import PackedPair


@dataclass(frozen=True)
class RegisteredInputs:
    """What one run of the registration was given."""

    run_id: str
    signatures: dict[str, Any]  # by side: see `PlacedImage.signature`
    guide_points: list[Any]  # in the baseline, LPS
    guide_keys: list[int]  # of the landmark pairs

    @classmethod
    def load(cls, stored: dict[str, Any]) -> Self:
        return cls(stored["id"], {side: stored[side] for side in SIDES}, stored["guidePoints"], stored["guideKeys"])

    def dump(self) -> dict[str, Any]:
        return self.signatures | {"id": self.run_id, "guidePoints": self.guide_points, "guideKeys": self.guide_keys}


class AlignmentState(PairState):
    packed_result = Field("result", "")
    inputs = Field[RegisteredInputs | None]("registered", None, load=RegisteredInputs.load, dump=RegisteredInputs.dump)
    chosen_stage = Field[str | None]("stage", None)  # None for the last
    transform_node = NodeField("transform")
    affine_node = NodeField("affineTransform")


class Alignment:
    def __init__(self, scans: ScanPair) -> None:
        self._scans, self.state = scans, AlignmentState(scans)
        self.preview: Transform | None = None  # the affine of a registration that is still running
        self._unpacked: dict[str, Result | str] = {}  # the latest, by its run's ID

    def free_result(self) -> None:
        self._unpacked.clear()

    @property
    def result(self) -> Result | None:
        """None unless the scans are still as they were registered. It may have failed: see its verdict."""
        found = self._result_or_reason()
        return found if isinstance(found, Result) else None

    def packed_pair(self) -> PackedPair:
        """The result and its scans for the child process. Raises InputError if there is no result."""
        self.require_result()
        return PackedPair(self.state.packed_result, [without_patient(self._scans.scan(side)) for side in SIDES])

    @property
    def run_id(self) -> str:
        """Differs after each registration. Empty before the first."""
        return inputs.run_id if (inputs := self.state.inputs) else ""

    def why_no_result(self) -> str:
        found = self._result_or_reason()
        return "" if isinstance(found, Result) else found

    def require_result(self) -> Result:
        found = self._result_or_reason()
        if not isinstance(found, Result):
            raise InputError(found)
        return found

    def why_not_aligned(self) -> str:
        """Empty if there is a result that did not fail, and no newer one is on its way."""
        if self.preview:
            return _("A registration is running.")
        if (result := self.result) and result.verdict == Verdict.FAILED:
            return _("The registration failed.")
        return self.why_no_result()

    @property
    def transforms(self) -> dict[str, Transform]:
        """Baseline to follow-up, for each stage that is known."""
        final, stages = self.preview or ((result := self.result) and result.transform), {"before": Transform.identity()}
        if final:
            stages |= {"affine": final.affine, "deformable": final} if final.spline else {"affine": final}
        return stages

    @property
    def stage(self) -> str:
        known, chosen = list(self.transforms), self.state.chosen_stage
        return chosen if chosen and chosen in known and not self.preview else known[-1]

    @stage.setter
    def stage(self, stage: str) -> None:
        self.state.chosen_stage = stage

    def _result_or_reason(self) -> Result | str:
        if reason := self._scans.why_unusable():
            return reason
        inputs = self.state.inputs
        if inputs is None:
            return _("Press Register first.")
        if not all(self._scans.image(side).matches(inputs.signatures[side]) for side in SIDES):
            return _("A scan was moved or changed after the registration. Undo that, or register again.")
        if inputs.run_id not in self._unpacked:
            self._unpacked.clear()
            self._unpacked[inputs.run_id] = self._unpack()
        return self._unpacked[inputs.run_id]

    def _unpack(self) -> Result | str:
        baseline, followup = (self._scans.scan(side).info for side in SIDES)
        try:
            return replace(unpack_result(self.state.packed_result), baseline_info=baseline, followup_info=followup)
        except InputError as error:
            return str(error)
