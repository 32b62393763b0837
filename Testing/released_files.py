"""What release 0.1.0 (commit 6fead3a) stored for a small simulated pair. Never write the archive anew: add another.

scans/    the pair, 12 landmark pairs of which the first two were guides, and two nodule points
result/   `mgrf register --guides`, `mgrf evaluate --tolerance 1.5` and `mgrf nodules --days 180`
cohort/   `mgrf batch manifest.csv --stage affine`, with one good row and one refused
scene.mrb `result` opened in the module, with dates typed in; scene-figures.json is what the module then showed
"""

import tarfile
from pathlib import Path


def unpack_release(folder):
    with tarfile.open(Path(__file__).parent / "released" / "0.1.0.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder
