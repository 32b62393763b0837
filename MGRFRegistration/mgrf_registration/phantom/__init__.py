"""Simulated chest CTs of one person, with known motion and nodules."""

from mgrf_registration.phantom.pair import PhantomNodule, PhantomPair, make_phantom_pair
from mgrf_registration.phantom.study import PhantomHistory, PhantomStudy, make_phantom_study

__all__ = ["PhantomHistory", "PhantomNodule", "PhantomPair", "PhantomStudy", "make_phantom_pair", "make_phantom_study"]
