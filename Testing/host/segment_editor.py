"""Slicer's Segment Editor, without its widget."""

import numpy as np
import slicer
from vtk.util.numpy_support import vtk_to_numpy


class SegmentEditor:
    """The three slots of qMRMLSegmentEditorWidget that the module calls, on the real logic as there."""

    def __init__(self):
        self.logic = slicer.vtkSlicerSegmentEditorLogic()
        self.logic.SetMRMLScene(slicer.mrmlScene)
        self.logic.SetSegmentEditorNode(slicer.mrmlScene.AddNewNodeByClass("vtkMRMLSegmentEditorNode"))
        self.setSegmentationNode = self.logic.SetSegmentationNode
        self.setSourceVolumeNode = self.logic.SetSourceVolumeNode
        self.setCurrentSegmentID = self.logic.SetCurrentSegmentID

    def paint(self, is_painted, mode):
        """Apply a brush, given as a function of LPS points, as the editor's effects do."""
        self.logic.ResetModifierLabelmapToDefault()
        brush, matrix = self.logic.GetModifierLabelmap(), slicer.util.vtkMatrixFromArray(np.eye(4))
        brush.GetImageToWorldMatrix(matrix)
        ijk = np.indices(brush.GetDimensions()[::-1]).reshape(3, -1).T[:, ::-1] + brush.GetExtent()[::2]
        ras = np.column_stack([ijk, np.ones(len(ijk))]) @ slicer.util.arrayFromVTKMatrix(matrix).T
        vtk_to_numpy(brush.GetPointData().GetScalars())[:] = is_painted(ras[:, :3] * [-1, -1, 1])
        brush.Modified()
        node, mode = self.logic.GetSegmentationNode(), getattr(self.logic, f"ModificationMode{mode}")
        self.logic.ModifySegmentByLabelmap(node, self.logic.GetCurrentSegmentID(), brush, mode, False, False)
        slicer.app.processEvents()
