"""The whole pipeline on `spread`, masks given, when the follow-up's grey values no longer match the baseline's."""

import numpy as np

from benchmarks.cases import load_case
from benchmarks.papers.report import Report, timed
from mgrf_registration import register
from mgrf_registration.formats.scans import read_scan

_MAPS = {
    "Unchanged": lambda hu: hu,
    "Inverted": lambda hu: -hu,
    "Folded at -700 HU": lambda hu: np.abs(hu + 700),
    "Cosine with a period of 1200 HU": lambda hu: 500 * np.cos(2 * np.pi * hu / 1200),
}
_METRICS = ("apw-mi", "mi")


def run(report: Report) -> None:
    case = load_case("spread")
    baseline, followup = (read_scan(path).volume for path in (case.baseline, case.followup))
    masks = {"baseline_mask": case.baseline_mask, "followup_mask": case.followup_mask}
    rows = []
    for name, remap in _MAPS.items():
        remapped = followup.with_array(remap(followup.array.astype(np.float32)))
        runs = [timed(register, baseline, remapped, metric=metric, **masks) for metric in _METRICS]
        for metric, (result, seconds) in zip(_METRICS, runs, strict=True):
            misses = [
                transform(case.baseline_points) - case.followup_points
                for transform in (result.affine, result.transform)
            ]
            rows.append(
                [name, metric, *np.linalg.norm(misses, axis=2).mean(axis=1), result.verdict, seconds / runs[-1][1]]
            )
    report.table(
        "Mean landmark error in mm. The target for apw-mi is at most 1.8 after the deformable stage.",
        ["Follow-up's values", "Metric", "Affine", "Deformable", "Verdict", "Time / mi's"],
        rows,
    )
