"""The engine's transforms as Slicer's, and the parent transforms that place a node."""

from typing import Any

import numpy as np
import slicer
import vtk
from vtk.util.numpy_support import numpy_to_vtk

from mgrf_registration.base.arrays import Array
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.transform import Transform
from MGRFRegistrationLib.scene.coordinates import homogeneous, ras_matrix_of, to_ras
from MGRFRegistrationLib.scene.nodes import Node

RESULT_ATTRIBUTE = "MGRFRegistration.Result"


def vtk_transform_of(transform: Transform, *, for_display: bool = False) -> Any:
    """For a node's transform from its parent: the direction in which slice views resample, so they invert nothing.

    `for_display` tabulates the spline at half its knot spacing, which slice views draw faster. In the lungs of real
    pairs that moves a point by 0.05 mm on average and by 0.3 mm at most.
    """
    affine = vtk.vtkTransform()
    affine.SetMatrix(ras_matrix_of(transform.matrix, transform.offset).ravel().tolist())
    spline = transform.spline
    if spline is None:
        return affine
    if for_display:
        warp, grid = slicer.vtkOrientedGridTransform(), spline.knots.with_spacing(spline.knots.spacing / 2)
        warp.SetDisplacementGridData(_vector_image(spline.displacement_on(grid), grid, np.float32))
    else:
        warp, grid = slicer.vtkOrientedBSplineTransform(), spline.knots
        warp.SetCoefficientData(_vector_image(spline.coefficients, grid, np.float64))
        warp.SetBorderModeToZero()
    directions = homogeneous(to_ras(grid.directions[::-1]).T, np.zeros(3))
    warp.SetGridDirectionMatrix(slicer.util.vtkMatrixFromArray(directions))
    whole = vtk.vtkGeneralTransform()
    whole.PostMultiply()
    whole.Concatenate(warp)
    whole.Concatenate(affine)
    return whole


def _vector_image(lps_vectors: Array, grid: Grid, dtype: type) -> Any:
    image = vtk.vtkImageData()
    image.SetDimensions(grid.shape[::-1])
    image.SetOrigin(to_ras(grid.origin).tolist())
    image.SetSpacing(grid.spacing[::-1].tolist())
    vectors: Array = to_ras(np.moveaxis(lps_vectors, 0, -1).reshape(-1, 3)).astype(dtype)
    image.GetPointData().SetScalars(numpy_to_vtk(vectors, deep=True))
    return image


def own_parents(node: Node) -> list[Node]:
    """The transforms above a node, up to the first that is one of our results.

    We look through those: a new registration replaces them, and a nodule must be measured before it is warped.
    """
    parents = []
    while (node := node.GetParentTransformNode()) and not node.GetAttribute(RESULT_ATTRIBUTE):
        parents.append(node)
    return parents


def is_under_result(node: Node) -> bool:
    return [node, *own_parents(node)][-1].GetParentTransformNode() is not None


def placement_of(node: Node) -> Any:
    """The VTK transform of `own_parents`: from the node's RAS to where we take it to be."""
    whole = vtk.vtkGeneralTransform()
    whole.PostMultiply()
    for parent in own_parents(node):
        whole.Concatenate(parent.GetTransformToParent())
    return whole
