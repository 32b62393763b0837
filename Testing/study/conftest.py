import pytest

from mgrf_registration import register_study
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.volume import Volume
from mgrf_registration.phantom import PhantomHistory, PhantomStudy, make_phantom_study

_SCALE = 0.5  # a child's chest, which registers quickly
_VOLUMES_MM3 = [(500, 600, 720), (500, 500, 500), (0, 400, 800), (500, 500, 0)]


@pytest.fixture(scope="session")
def visits():
    """Three scans, with nodules that grow by a fifth each time, stay, come and go."""
    large = make_phantom_study(4.0, volumes_mm3=[[mm3 / _SCALE**3 for mm3 in row] for row in _VOLUMES_MM3])
    scans = [Volume(s.array, Grid(s.grid.shape, s.grid.origin * _SCALE, s.grid.steps * _SCALE)) for s in large.scans]
    nodules = [
        PhantomHistory([place * _SCALE for place in nodule.lps], volumes)
        for nodule, volumes in zip(large.nodules, _VOLUMES_MM3, strict=True)
    ]
    return PhantomStudy(scans, large.dates, [points * _SCALE for points in large.points], nodules)


@pytest.fixture(scope="session")
def study(visits):
    return register_study(visits.scans[::-1], dates=visits.dates[::-1])
