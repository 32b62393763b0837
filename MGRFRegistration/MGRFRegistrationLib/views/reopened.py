"""A scene that was saved during a review, and is opened in another module."""

import slicer

from MGRFRegistrationLib.scene import store
from MGRFRegistrationLib.views.layouts import leave_saved_layout


def fill_empty_views() -> None:
    """Some modes show a stand-in for the baseline, which is not saved."""
    leave_saved_layout()
    if baseline := store.chosen_scans()[0]:
        for layers in slicer.util.getNodesByClass("vtkMRMLSliceCompositeNode"):
            if not slicer.mrmlScene.GetNodeByID(layers.GetBackgroundVolumeID() or ""):
                layers.SetBackgroundVolumeID(baseline.GetID())
