"""The Lung-RADS v2022 category that size and growth suggest. It is a suggestion, which the reader may correct."""

from mgrf_registration.nodules.lung_rads.rules import lung_rads_at_baseline, lung_rads_of
from mgrf_registration.nodules.lung_rads.series import lung_rads_over_time
from mgrf_registration.nodules.lung_rads.suggestion import READERS_PART, CategorySource, Suggestion, lung_rads_of_scan

__all__ = [
    "READERS_PART",
    "CategorySource",
    "Suggestion",
    "lung_rads_at_baseline",
    "lung_rads_of",
    "lung_rads_of_scan",
    "lung_rads_over_time",
]
