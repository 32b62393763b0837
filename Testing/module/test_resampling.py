"""A scan under a non-linear transform is resampled while the window answers."""

import numpy as np
import pytest
import slicer

from host.measures import through, tilt_node
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.resample import sample
from mgrf_registration.geometry.volume import Volume
from MGRFRegistrationLib.scene import resampling
from MGRFRegistrationLib.scene.volumes import add_volume_node

GRID = Grid.axial((9, 20, 20), (10, 4, 4), (0, 0, 0))


@pytest.fixture
def tilted(desktop, monkeypatch):
    """Each voxel holds its own P. It has just been chosen, and takes a step for every two slices."""
    monkeypatch.setattr(resampling, "_VOXELS_PER_STEP", 1000)
    node = add_volume_node(Volume(GRID.points()[..., 1].astype(np.float32), GRID), "P")
    node.SetAndObserveTransformNodeID(tilt_node(GRID).GetID())
    desktop.choose("baselineSelector", node)
    assert desktop.control("baselineSelector").currentText.startswith("Resampling")
    return node


def test_it_is_chosen_once_every_slice_is_in_place(desktop, review, tilted):
    assert review.scans.nodes == [None, None]
    desktop.wait_until(lambda: review.scans.nodes == [tilted, None], seconds=20)
    stored = GRID.crop((slice(None), slice(2, -2), slice(None))).points().reshape(-1, 3)
    displayed = through(tilted.GetParentTransformNode().GetTransformToParent(), stored)
    assert np.allclose(sample(review.scans.image("baseline").volume, displayed, fill=np.nan), stored[:, 1], atol=0.05)


def test_deleting_it_meanwhile_frees_the_lists(desktop, review, tilted):
    slicer.mrmlScene.RemoveNode(tilted)
    desktop.wait_until(lambda: desktop.control("baselineSelector").enabled, seconds=20)
    assert review.scans.nodes == [None, None]
