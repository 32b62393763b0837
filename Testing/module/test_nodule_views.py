"""Calipers, going to a nodule, and one scan alone."""

import numpy as np
import pytest
import slicer

from host.measures import grey_at, views_in_layout
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.nodule import Nodule, Sighting
from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.views.framing import centre_of

PLACES = {"baseline": np.array([40.0, 10, 20]), "followup": np.array([50.0, 0, -10])}


def sighting_at(centre):
    """Its point lies 3 mm below the slice of its calipers."""
    long_line, short_line = (
        (tuple(centre - reach), tuple(centre + reach)) for reach in np.array([[10, 0, 0], [0, 6, 0]])
    )
    figures = Figures(900, 20, 12, 0, Texture.SOLID, 2, False, long_line=long_line, short_line=short_line)
    return Sighting(centre - (0, 0, 3), figures=figures)


def has_caliper(view, lps):
    red, green, blue = grey_at(view, lps)
    return min(red, blue) > green + 60


def test_calipers_are_drawn_on_their_own_scan_and_slice(desktop, scans):
    views, nodule = desktop.widget.panel.views, Nodule("N1", *map(sighting_at, PLACES.values()))
    views.go_to_nodule(nodule)
    views.show_calipers({side: nodule.on(side).figures for side in PLACES})
    for name, centre in zip(("Red", "Red+"), PLACES.values(), strict=True):
        view = desktop.views[name]
        assert centre_of(view.node) == pytest.approx(centre, abs=0.01)
        assert view.node.GetFieldOfView()[0] == pytest.approx(60)
        drawn = [has_caliper(view, centre + step) for step in ((9, 0, 0), (11, 0, 0), (0, -5, 0), (0, -7, 0))]
        assert drawn == [True, False, True, False]
    assert not has_caliper(desktop.views["Green"], PLACES["baseline"] + (9, 0, 0))
    red = desktop.views["Red"]
    red.node.SetSliceOffset(22)
    assert not has_caliper(red, PLACES["baseline"] + (9, 0, 2))
    views.set_mode("checkerboard")
    views.centre(PLACES["followup"], None)
    assert not has_caliper(red, PLACES["followup"] + (9, 0, 0))
    desktop.widget.exit()
    assert not slicer.util.getNodes("*calipers*")


def test_one_scan_alone_is_shown_in_a_lung_window_and_can_be_clicked(desktop, review, scans):
    views, clicks, records = desktop.widget.panel.views, [], store.records()
    scans[0].GetDisplayNode().SetWindowLevel(10, 10)
    review.scans.choose(scans[0], None)
    assert scans[0].GetDisplayNode().GetWindow() == 1500
    views.pick(lambda side, lps: clicks.append((side, lps)))
    assert views_in_layout() == ["Red", "Green", "Yellow"]
    views.centre(PLACES["baseline"], None)
    assert desktop.views["Red"].layers.GetForegroundVolumeID() is None
    desktop.views["Red"].click(PLACES["baseline"])
    desktop.wait_until(lambda: clicks, seconds=5)
    assert clicks[0][0] == "baseline"
    assert clicks[0][1] == pytest.approx(PLACES["baseline"], abs=0.5)
    assert store.records() == records
