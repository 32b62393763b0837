import re
import sys
from functools import cache
from types import SimpleNamespace

import pytest
import slicer
import vtk

from host import desktop as host
from host.pythonqt import qt
from host.segment_editor import SegmentEditor
from mgrf_registration import find_changes
from mgrf_registration.store.packed import pack_result
from MGRFRegistrationLib.scene.registration import describe_inputs, keep_result
from MGRFRegistrationLib.scene.sources import add_sample
from MGRFRegistrationLib.worker.tasks import sample_scans

_packed = cache(pack_result)
# The subject hierarchy caches items by a node's address, and the stand-in removes only volumes' items. So now and then
# a new node lands where a deleted one was. Slicer says so, and repairs its cache.
_REUSED_ADDRESS = re.compile(r"ERROR: In vtkMRMLSubjectHierarchyNode.*\n.*DataNodeCache inconsistency found\s*")


@pytest.fixture
def desktop(monkeypatch):
    """An empty scene with the module open. Whatever Slicer would print as an error or a warning fails the test."""
    desktop, faults, log = host.start(), [], vtk.vtkStringOutputWindow()
    monkeypatch.setattr(sys, "excepthook", lambda _kind, error, _trace: faults.append(error))
    vtk.vtkOutputWindow.SetInstance(log)
    desktop.messages.clear()
    desktop.open_module()
    yield desktop
    desktop.close_scene()
    desktop.close_module()
    vtk.vtkOutputWindow.SetInstance(None)
    if faults:
        raise faults[0]
    assert not _REUSED_ADDRESS.sub("", log.GetOutput())
    assert not desktop.messages, "a test must pop the messages that it expects"
    assert not list(desktop.temporary.glob("MGRF*"))


@pytest.fixture
def review(desktop):
    return desktop.widget.logic.review


@pytest.fixture
def scans(review, phantom):
    """The phantom's two nodes, chosen as the baseline and the follow-up."""
    add_sample(review, sample_scans(phantom))
    return review.scans.nodes


@pytest.fixture
def give_result(review, scans):
    """Makes a result the phantom's, which saves a test the seconds that registering takes."""
    return lambda result: keep_result(review, _packed(result), describe_inputs(review, [], []))


@pytest.fixture
def registered(desktop, give_result, phantom_result):
    """The desktop with the phantom chosen and registered."""
    give_result(phantom_result)
    return desktop


@pytest.fixture
def editor(desktop, monkeypatch):
    editor = SegmentEditor()
    monkeypatch.setattr(slicer.util, "selectModule", lambda _name: desktop.widget.exit())
    monkeypatch.setattr(slicer.util, "getModuleWidget", {"SegmentEditor": SimpleNamespace(editor=editor)}.get)
    yield editor
    editor.logic.SetSegmentEditorNode(None)
    editor.logic.SetMRMLScene(None)


@pytest.fixture
def opened(monkeypatch):
    """The files that would have opened in the browser."""
    paths = []
    monkeypatch.setattr(qt, "QDesktopServices", SimpleNamespace(openUrl=lambda url: paths.append(url.toLocalFile())))
    return paths


@pytest.fixture(scope="session")
def found_changes(phantom_result):
    return find_changes(phantom_result)
