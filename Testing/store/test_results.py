import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pytest
import SimpleITK as sitk

from mgrf_registration import read_result, write_result
from mgrf_registration.base.errors import InputError, Notice
from mgrf_registration.chest.scan import ScanInfo
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.geometry.grid import Grid
from mgrf_registration.geometry.spline import Spline
from mgrf_registration.geometry.transform import Transform
from mgrf_registration.store.index import adding_to, read_index
from mgrf_registration.store.packed import pack_result, unpack_result
from mgrf_registration.store.results import storing_result
from sample_files import contents, noise_volume

SCAN = noise_volume()


@pytest.fixture
def result(phantom_result, tmp_path):
    """The phantom's result cut down, since these tests write it many times, and tied to two small files."""
    infos = []
    for name in ("baseline", "followup"):
        write_volume(SCAN, tmp_path / f"{name}.nrrd")
        infos.append(ScanInfo(str(tmp_path / f"{name}.nrrd"), None, date(2020, 1, 31), "ID-31415", "Phantom^Name"))
    rng = np.random.default_rng(0)
    oblique = Grid((9, 10, 11), np.array([1.0, 2, 3]), np.array([[0, 1, 9.0], [0, 8, -1], [-7, 0, 0]]))
    spline = Spline(oblique, np.pad(rng.normal(size=(3, 3, 4, 5)), [(0, 0)] + [(3, 3)] * 3))
    lungs = SCAN.with_array(SCAN.array < 0)
    return replace(
        unpack_result(pack_result(phantom_result)),
        transform=Transform(np.eye(3) + rng.normal(0, 0.1, (3, 3)), rng.normal(0, 50, 3), spline),
        quality=replace(phantom_result.quality, confidence=SCAN.with_array(rng.random(SCAN.grid.shape, np.float32))),
        baseline_lungs=lungs,
        followup_lungs=lungs.with_array(~lungs.array),
        baseline_scanned=lungs,
        followup_scanned=lungs,
        guides=(rng.normal(size=(2, 3)), rng.normal(size=(2, 3))),
        baseline_info=infos[0],
        followup_info=infos[1],
    )


@pytest.fixture
def folder(result, tmp_path):
    write_result(result, tmp_path / "out")
    return tmp_path / "out"


def another(result):
    return replace(result, transform=Transform.identity())


def test_simpleitk_maps_points_as_we_do(result, folder):
    points = result.transform.spline.knots.to_lps(np.random.default_rng(1).uniform(-2, 12, (200, 3)))
    for name, ours in (("affine.tfm", result.affine), ("transform.h5", result.transform)):
        theirs = sitk.ReadTransform(folder / name)
        assert np.array([theirs.TransformPoint(point) for point in points]) == pytest.approx(ours(points), abs=1e-6)
    assert read_result(folder).transform(points) == pytest.approx(result.transform(points), abs=1e-6)


def test_a_result_is_read_back_whole(result, folder):
    read = read_result(folder)
    assert (read.verdict, read.reasons, read.settings) == (result.verdict, result.reasons, result.settings)
    assert read.convergence == result.convergence
    assert read.baseline_info == replace(result.baseline_info, patient_id=None, patient_name=None)
    assert np.array_equal(read.model.neighbours, result.model.neighbours)
    assert np.array_equal(read.model.potentials, result.model.potentials)
    assert np.array_equal(read.model.fit.class_densities(np.ones(1)), result.model.fit.class_densities(np.ones(1)))
    assert np.array_equal(read.quality.confidence.array, result.quality.confidence.array)
    assert np.array_equal(read.followup_lungs.array, result.followup_lungs.array)
    assert read.baseline_lungs.array.dtype == bool
    assert np.array_equal(read.guides, result.guides)
    assert np.array_equal(read.baseline_scanned.array, result.baseline_scanned.array)


def test_no_file_holds_the_patients_name_or_id(folder):
    assert not any(b"ID-31415" in data or b"Phantom^Name" in data for data in contents(folder).values())


def test_a_new_result_removes_what_was_made_from_the_old_and_keeps_the_users_files(result, folder):
    with adding_to(folder) as staging:
        for name in ("report.html", "nodules.csv"):
            (staging / name).write_text("of the old result")
    (folder / "nodules.csv").write_text("with my remarks")
    (folder / "notes.txt").write_text("my notes")
    (folder / "warped.nrrd").write_text("my own scan")
    with (
        pytest.warns(Notice, match="now kept-1-"),
        storing_result(another(result), read_result(folder).records, folder) as staging,
    ):
        (staging / "warped.nrrd").write_text("new")
    others = {path.name for path in folder.iterdir()} - {"result.json", *read_index(folder)["files"]}
    assert {name: (folder / name).read_text() for name in others} == {
        "kept-1-nodules.csv": "with my remarks",
        "kept-1-warped.nrrd": "my own scan",
        "notes.txt": "my notes",
    }


@pytest.mark.parametrize("stop", [OSError, KeyboardInterrupt])
def test_a_write_that_stops_changes_nothing(result, folder, stop):
    before = contents(folder.parent)
    for target in (folder, folder.parent / "new" / "nested"):
        with pytest.raises(stop), storing_result(another(result), read_result(folder).records, target):
            raise stop
    assert contents(folder.parent) == before


@pytest.mark.parametrize("files_moved", [0, 3, 6])
def test_a_death_amid_the_commit_never_shows_a_mixed_result(result, folder, monkeypatch, files_moved):
    moves, real_replace = iter(range(files_moved)), Path.replace

    def replace_or_die(source, target):
        if next(moves, None) is None:
            raise SystemExit
        return real_replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", replace_or_die)
        with pytest.raises(SystemExit):
            write_result(another(result), folder)
    assert not (folder / "result.json").exists()
    assert read_result(folder).transform.spline is None
    assert not list(folder.glob(".*"))


def test_commands_that_write_to_one_result_take_turns(folder):
    def add(name):
        with adding_to(folder) as staging:
            (staging / name).write_text(name)

    names = [f"{n}.txt" for n in range(8)]
    with ThreadPoolExecutor(4) as writers:
        list(writers.map(add, names))
    assert set(names) <= set(read_index(folder)["files"])


def test_a_newer_format_is_refused_and_not_overwritten(result, folder):
    newer = json.dumps(read_index(folder) | {"format_version": 99})
    (folder / "result.json").write_text(newer)
    with pytest.raises(InputError, match=r"format version 99.*Update"):
        read_result(folder)
    with pytest.warns(Notice):
        write_result(result, folder)
    assert (folder / "kept-1-result.json").read_text() == newer


@pytest.mark.parametrize("name", ["result.json", "transform.h5", "model.json", "confidence.nrrd"])
def test_a_damaged_result_is_refused(folder, name):
    (folder / name).write_bytes((folder / name).read_bytes()[:-20])
    with pytest.raises(InputError, match="damaged"):
        read_result(folder)


def test_scans_are_found_when_the_result_moves_alone_or_with_them(folder, tmp_path, tmp_path_factory):
    alone = shutil.copytree(folder, tmp_path_factory.mktemp("alone") / "out")
    assert read_result(alone).scans[1].info.path == str(tmp_path / "followup.nrrd")
    moved = tmp_path.rename(tmp_path.with_name("moved cohort"))
    assert read_result(moved / "out").scans[1].info.path == str(moved / "followup.nrrd")
    with pytest.raises(InputError, match=r"baseline scan is no longer at"):
        _ = read_result(alone).scans
    assert read_result(alone, moved / "baseline.nrrd", moved / "followup.nrrd").scans[0].volume.grid.shape == (
        8,
        12,
        16,
    )


@pytest.mark.parametrize("change", ["one voxel", "slice order", "origin"])
def test_a_changed_scan_is_noticed(folder, change):
    edited = SCAN.array.copy()
    edited[3, 3, 3] += 1
    changed = {
        "one voxel": SCAN.with_array(edited),
        "slice order": SCAN.with_array(SCAN.array[::-1]),
        "origin": replace(SCAN, grid=replace(SCAN.grid, origin=SCAN.grid.origin + 1)),
    }
    write_volume(changed[change], folder.parent / "followup.nrrd")
    with pytest.raises(InputError, match=r"follow-up scan at .* has changed"):
        _ = read_result(folder).scans


def test_a_result_is_written_and_read_where_itk_takes_only_ascii(result, tmp_path, monkeypatch):
    monkeypatch.setattr("mgrf_registration.formats.itk_paths._ASCII_ONLY", True)
    write_result(result, tmp_path / "résultat")
    assert read_result(tmp_path / "résultat").transform([1, 2, 3]) == pytest.approx(result.transform([1, 2, 3]))
