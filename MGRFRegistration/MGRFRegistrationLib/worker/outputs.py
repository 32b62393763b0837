"""A pair's or a study's findings, and the calls of the engine's API that write them out."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from MGRFRegistrationLib.worker.tasks import PackedPair, PackedStudy

if TYPE_CHECKING:
    from mgrf_registration.api.nodules import FollowedNodules
    from mgrf_registration.api.study_nodules import Histories
    from mgrf_registration.landmarks.errors import LandmarkErrors
    from mgrf_registration.nodules.changes.found import FoundChanges
    from mgrf_registration.study.links import Pair


@dataclass(frozen=True)
class PairContent:
    pair: PackedPair
    errors: LandmarkErrors
    nodules: FollowedNodules
    changes: FoundChanges | None

    def dictation(self) -> str:
        from mgrf_registration.api.reports import dictation_text

        return dictation_text(self.pair.unpack(), nodules=self.nodules, changes=self.changes)

    def save_report(self, path: Path, identify: bool) -> list[Path]:
        from mgrf_registration.api.reports import write_report

        return write_report(
            self.pair.unpack(), path, errors=self.errors, nodules=self.nodules, changes=self.changes, identify=identify
        )

    def save_outlines(self, folder: Path) -> list[Path]:
        from mgrf_registration.api.export import export_outlines

        return export_outlines(self.pair.unpack(), folder, self.nodules)

    def save_dicom(self, folder: Path, files: list[list[str]] | None, images: Collection[str]) -> list[Path]:
        from mgrf_registration.api.export import export_dicom

        return export_dicom(self.pair.unpack(), folder, nodules=self.nodules, files=files, images=images)


@dataclass(frozen=True)
class StudyFindings:
    study: PackedStudy
    histories: Histories
    changes: dict[Pair, FoundChanges]

    def dictation(self) -> str:
        from mgrf_registration.api.study_reports import study_dictation_text

        return study_dictation_text(self.study.unpack(), histories=self.histories, changes=self.changes)

    def save_report(self, path: Path, identify: bool) -> list[Path]:
        from mgrf_registration.api.study_reports import write_study_report

        return write_study_report(
            self.study.unpack(), path, histories=self.histories, changes=self.changes, identify=identify
        )

    def save_outlines(self, folder: Path) -> list[Path]:
        from mgrf_registration.api.export_study import export_study_outlines

        return export_study_outlines(self.study.unpack(), folder, self.histories)

    def save_dicom(self, folder: Path, files: list[list[str]] | None, images: Collection[str]) -> list[Path]:
        from mgrf_registration.api.export_study import export_study_dicom

        return export_study_dicom(self.study.unpack(), folder, histories=self.histories, files=files, images=images)
