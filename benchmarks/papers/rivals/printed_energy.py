"""The other reading of the printed Gibbs energy: the paper does not say what a voxel outside the lungs scores."""

from dataclasses import replace

import numpy as np

from mgrf_registration.base.arrays import Array
from mgrf_registration.chest.level import PyramidLevel
from mgrf_registration.similarity.comparison import Comparison, some_of
from mgrf_registration.similarity.gibbs.anchored import equalised, field_of, learn_level
from mgrf_registration.similarity.gibbs.appearance import GREYS
from mgrf_registration.similarity.gibbs.published import published_score

_MOST_CLIQUES = 150_000


def lung_only_gibbs(baseline: PyramidLevel, followup: PyramidLevel, voxels: Array) -> Comparison:
    """As `gibbs-published`, but the follow-up's background has a level of its own, whose potentials are zero."""
    model = learn_level(baseline, field_of(baseline))
    model = replace(model, potentials=np.pad(model.potentials, [(0, 0), (0, 1), (0, 1)]))
    needed, score = published_score(model, baseline.lungs, some_of(voxels, _MOST_CLIQUES // len(model.potentials)))
    return Comparison(needed, np.where(followup.lungs, equalised(followup), np.float32(GREYS)), score)
