"""The anchored Gibbs energy: each follow-up voxel scored against the baseline's neighbours."""

from weakref import WeakKeyDictionary

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.similarity.comparison import Comparison, Score, some_of, split_greys
from mgrf_registration.similarity.gibbs.appearance import GREYS, AppearanceModel, learn_model
from mgrf_registration.similarity.gibbs.cooccurrence import GreyField
from mgrf_registration.similarity.gibbs.energy import conditional_energies
from mgrf_registration.similarity.gibbs.equalisation import equalise
from mgrf_registration.similarity.mutual_information import histogram_score, mutual_information

_WIDEST_RADIUS = 3  # voxels, of the candidate offsets
_COARSE_FROM_MM = 3.0
_LEARNING_VOXELS = 20_000  # about 80 for each cell of a co-occurrence table
_JOINING_WEIGHT = 10.0  # of mutual information against the anchored energy; chosen on the benchmark cases
_LEARNED: WeakKeyDictionary[PyramidLevel, AppearanceModel] = WeakKeyDictionary()  # most levels are used twice


def equalised(level: PyramidLevel, greys: int = GREYS) -> Array:
    return equalise(level.image, level.image[level.lungs], greys)


def field_of(level: PyramidLevel) -> GreyField:
    return GreyField(equalised(level), level.lungs, GREYS, _WIDEST_RADIUS)


def learn_level(level: PyramidLevel, field: GreyField) -> AppearanceModel:
    """The appearance model of one pyramid level. Coarse levels get shorter offsets, since long ones blur them."""
    radius = _WIDEST_RADIUS if level.spacing_mm < _COARSE_FROM_MM else _WIDEST_RADIUS - 1
    if level not in _LEARNED:
        voxels = some_of(np.flatnonzero(level.lungs), _LEARNING_VOXELS)
        _LEARNED[level] = learn_model(field, voxels, radius, level.grid.steps)
    return _LEARNED[level]


def anchored_table(model: AppearanceModel, field: GreyField, voxels: Array) -> Array:
    """W[voxel, grey], per neighbour so that its scale is the same for any neighbourhood."""
    return conditional_energies(model, field, voxels) / (2 * len(model.potentials))


def table_score(table: Array) -> Score:
    """The mean of W, interpolated between greys. Its cost does not depend on the number of neighbours."""
    count, greys = table.shape
    flat, rows = table.ravel(), np.arange(count) * greys

    def score(values: Array) -> tuple[float, Array]:
        below, share = split_greys(values, greys)
        low = flat.take(rows + below)
        slope = flat[1:].take(rows + below) - low
        return float((low + share * slope).mean(dtype=float)), slope / count

    return score


def anchored_gibbs(baseline: PyramidLevel, followup: PyramidLevel, voxels: Array) -> Comparison:
    field = field_of(baseline)
    table = anchored_table(learn_level(baseline, field), field, voxels)
    return Comparison(voxels, equalised(followup), table_score(table))


def joined_gibbs(baseline: PyramidLevel, followup: PyramidLevel, voxels: Array) -> Comparison:
    """The anchored energy plus that of a clique which joins the two scans at the same place.

    Its potential is the log of observed over expected co-occurrence, so its energy is their mutual information.
    """
    field = field_of(baseline)
    anchored = table_score(anchored_table(learn_level(baseline, field), field, voxels))
    joining = histogram_score(mutual_information, field.at(field.sites(voxels)), GREYS)

    def score(values: Array) -> tuple[float, Array]:
        (energy, slope), (information, joining_slope) = anchored(values), joining(values)
        return energy + _JOINING_WEIGHT * information, slope + _JOINING_WEIGHT * joining_slope

    return Comparison(voxels, equalised(followup), score)
