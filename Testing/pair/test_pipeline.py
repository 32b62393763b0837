from dataclasses import replace

import numpy as np
import pytest

from mgrf_registration import Cancelled, InputError, register
from mgrf_registration.geometry.volume import Volume
from references import errors_mm


def test_the_phantoms_known_motion_is_recovered_without_folds(phantom, phantom_result):
    points = phantom.baseline_points, phantom.followup_points
    assert errors_mm(phantom_result.affine, *points).mean() < 2
    assert errors_mm(phantom_result.transform, *points).mean() < 0.4
    assert phantom_result.verdict == "good"
    assert phantom_result.transform.jacobian_on(phantom.baseline.grid).min() > 0
    assert all(np.diff(curve.values).min(initial=1) >= 0 for curve in phantom_result.convergence)


def test_the_result_is_the_same_on_any_number_of_cores_and_progress_only_rises(phantom, phantom_result, monkeypatch):
    monkeypatch.setenv("MGRF_THREADS", "5")
    fractions, affines = [], []
    again = register(
        phantom.baseline, phantom.followup, progress=lambda done, _: fractions.append(done), on_affine=affines.append
    )
    assert (again.transform.spline.coefficients == phantom_result.transform.spline.coefficients).all()
    assert (affines[0].matrix == phantom_result.affine.matrix).all()
    assert fractions == sorted(fractions)
    assert (fractions[0], fractions[-1]) == (0, 1)


def test_cancelling_stops_the_run(phantom):
    fractions = []
    with pytest.raises(Cancelled):
        register(
            phantom.baseline,
            phantom.followup,
            progress=lambda done, _: fractions.append(done),
            cancelled=lambda: max(fractions, default=0) > 0.16,
        )
    assert max(fractions) < 0.3


def test_an_affine_alone_is_not_called_failed_and_says_what_is_left(phantom):
    result = register(phantom.baseline, phantom.followup, stage="affine")
    assert result.transform.spline is None
    assert result.verdict == "check"
    assert "only as a whole" in result.reasons[0]


def test_a_guide_pulls_its_own_neighbourhood(phantom, phantom_result):
    guide, target = phantom.baseline_points[:1], phantom.followup_points[:1] + np.array([0, 0, 6])
    result = register(phantom.baseline, phantom.followup, guides=(guide, target))
    assert errors_mm(result.transform, guide, target) < 2
    far = np.linalg.norm(phantom.baseline_points - guide, axis=1) > 50
    assert errors_mm(result.transform, phantom.baseline_points, phantom.followup_points)[far].mean() < 0.5


def stretched(scan, factor):
    return Volume(scan.array, replace(scan.grid, steps=factor * scan.grid.steps))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda scan: {"baseline": scan.crop((slice(50, 52), slice(None), slice(None)))}, "only 2 slice"),
        (lambda scan: {"followup": scan.with_array(np.zeros_like(scan.array))}, "follow-up scan: it is blank"),
        (lambda scan: {"baseline": scan.with_array(np.clip(scan.array / 8 + 128, 0, 255))}, "give lung masks"),
        (lambda scan: {"baseline_mask": scan.with_array(np.zeros(scan.grid.shape, bool))}, "mask is empty"),
        (lambda scan: {"baseline_mask": scan.with_array(np.pad([[[1]]], 4)).crop((slice(9),) * 3)}, "holds only"),
        (lambda scan: {"guides": ([[0, 0, 5000]], [[0, 0, 0]])}, "Guide 1 lies outside the baseline"),
        (lambda scan: {"followup": stretched(scan, 10)}, "scan would be 3[0-9]{3} mm long"),
        (
            lambda scan: {
                "followup": stretched(scan, 2),
                "followup_mask": stretched(scan.with_array(scan.array < 0), 2),
            },
            "lungs would be",
        ),
        (lambda scan: {"metric": "best"}, "no metric 'best'"),
    ],
)
def test_bad_input_is_refused_with_its_cause(phantom, change, cause):
    with pytest.raises(InputError, match=cause):
        register(**{"baseline": phantom.baseline, "followup": phantom.followup, **change(phantom.baseline)})


def test_a_body_without_lungs_is_refused_though_it_holds_gas(phantom):
    grid = phantom.baseline.grid
    _, j, i = offsets = np.indices(grid.shape) - np.array(grid.shape)[:, None, None, None] / 2
    values = np.where(np.hypot(j, i) < 40, 30, -1000) + np.random.default_rng(0).normal(0, 15, grid.shape)
    values[np.linalg.norm(offsets, axis=0) < 15] -= 1030
    with pytest.raises(InputError, match="No lungs were found in the baseline"):
        register(Volume(values, grid), phantom.followup)
