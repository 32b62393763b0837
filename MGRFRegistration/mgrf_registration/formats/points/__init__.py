"""Landmark files, and how two of them pair up."""

from mgrf_registration.formats.points.conventions import CONVENTIONS
from mgrf_registration.formats.points.pairing import PAIRINGS, pair_landmarks
from mgrf_registration.formats.points.reading import read_landmarks
from mgrf_registration.formats.points.writing import FORMATS, write_landmarks

__all__ = [
    "CONVENTIONS",
    "FORMATS",
    "PAIRINGS",
    "pair_landmarks",
    "read_landmarks",
    "write_landmarks",
]
