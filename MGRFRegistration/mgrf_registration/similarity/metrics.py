"""The measures behind each metric that a user can choose."""

from dataclasses import dataclass

from mgrf_registration.similarity import mutual_information as information
from mgrf_registration.similarity.comparison import Measure, SamplingMeasure, at_random_voxels
from mgrf_registration.similarity.gibbs.anchored import anchored_gibbs, joined_gibbs
from mgrf_registration.similarity.gibbs.published import published_gibbs
from mgrf_registration.similarity.local_contrast import local_contrast


@dataclass(frozen=True)
class Metric:
    first_affine: Measure
    last_affine: Measure
    spline: SamplingMeasure
    values_correspond: bool  # whether it takes brighter in one scan to mean brighter in the other
    spline_weight: float = 1.0  # brings the spline's measure to the scale that its stiffness is set for
    is_for_comparison: bool = False  # its affine stands as found, however wrong

    @classmethod
    def of_histogram(cls, measure: information.HistogramMeasure, spline_weight: float = 0.15) -> "Metric":
        compare = information.histogram_measure(measure)
        return cls(compare, compare, at_random_voxels(compare), False, spline_weight)


BY_NAME = {
    "gibbs": Metric(anchored_gibbs, joined_gibbs, local_contrast, True),
    "gibbs-published": Metric(published_gibbs, published_gibbs, local_contrast, True, is_for_comparison=True),
    "apw-mi": Metric.of_histogram(information.adaptive_parzen_mi),
    "parzen-mi": Metric.of_histogram(information.parzen_mi),
    "mi": Metric.of_histogram(information.mutual_information),
    # NMI is about 1 + MI over the joint entropy.
    "nmi": Metric.of_histogram(information.normalised_mi, spline_weight=0.9),
}
