import json
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgrf_registration.base.errors import ConventionNeeded, InputError
from mgrf_registration.formats.points import CONVENTIONS, read_landmarks, write_landmarks
from mgrf_registration.formats.scans import read_scan
from mgrf_registration.landmarks.landmark import Landmark
from sample_files import noise_volume

GRID = noise_volume().grid
POINTS = [(-36.35, 7.0, -1204.5), (98.8, -26.0, 3.25)]
FCSV = "# Markups fiducial file version = 4.4\n# CoordinateSystem = {}\n"

coordinates = st.floats(-2000, 2000).map(lambda value: round(value, 4))
positions = st.tuples(coordinates, coordinates, coordinates)
labels = st.text("=+-@'\"<b>,; #a1é肺", max_size=8).map(str.strip)
landmarks = st.builds(Landmark, labels, st.none() | positions, st.booleans(), st.booleans())


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("points")


def read(folder, text, **options):
    (folder / "points").write_text(text, "utf-8", newline="")
    return read_landmarks(folder / "points", **options)


def places(points):
    return np.array([point.lps for point in points])


@pytest.mark.parametrize("extension", [".mrk.json", ".fcsv", ".csv"])
@given(points=st.lists(landmarks, min_size=1, max_size=6))
def test_points_labels_and_marks_survive_export_and_import(folder, extension, points):
    write_landmarks(points, folder / f"a{extension}")
    assert read_landmarks(folder / f"a{extension}") == points


@given(st.lists(positions, min_size=1, max_size=6), st.sampled_from([None, *CONVENTIONS]))
def test_plain_numbers_survive_in_every_convention(folder, points, convention):
    write_landmarks([Landmark("", point) for point in points], folder / "a.txt", convention=convention, grid=GRID)
    assert places(read_landmarks(folder / "a.txt", convention=convention, grid=GRID)) == pytest.approx(
        np.array(points), abs=1e-5
    )


@given(
    st.lists(positions, min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), (";", "."), ("\t", ","), ("\t", "."), (" ", ".")]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["", "\ufeff", "Landmarks of scan 1\n\n", "sep=;\n"]),
    st.sampled_from(["{}", '"{}"', " {}"]),
    st.permutations(range(3)),
    st.sampled_from(["lps", "LPS", "RAS"]),
)
def test_a_table_reads_the_same_however_it_was_saved(folder, points, marks, newline, title, cell, order, axes):
    (delimiter, decimal), signs = marks, (-1, -1, 1) if axes == "RAS" else (1, 1, 1)
    rows = [axes, *([f"{value:.4f}".replace(".", decimal) for value in np.multiply(p, signs)] for p in points)]
    lines = [delimiter.join(cell.format(row[axis]) for axis in order) for row in rows]
    text = (title + "\n".join([*lines, delimiter * 2, ""])).replace("\n", newline)
    assert places(read(folder, text)) == pytest.approx(np.array(points))


@pytest.mark.parametrize("extension", [".mrk.json", ".fcsv", ".csv", ".txt"])
@given(place=st.floats(0, 1), removed=st.integers(0, 400), inserted=st.text('",;.\n\r-e9 {[#', max_size=3))
def test_a_damaged_file_is_read_or_refused_and_never_crashes(folder, extension, place, removed, inserted):
    write_landmarks([Landmark("a", point) for point in POINTS], folder / f"a{extension}")
    text = (folder / f"a{extension}").read_text()
    start = int(place * len(text))
    with suppress(InputError):
        points = read(folder, text[:start] + inserted + text[start + removed :], convention="lps")
        assert all(point.lps is None or np.isfinite(point.lps).all() for point in points)


@pytest.mark.parametrize(
    "text",
    [
        FCSV.format(0) + "1,36.35,-7,-1204.5,0,0,0,1,1,1,0,a,,\n2,-98.8,26,3.25,0,0,0,1,1,1,0,b,,\n",
        FCSV.format("LPS").replace("\n", ";;;\r\n") + "1;-36,35;7;-1204,5\r\n2;98,8;-26;3,25\r\n",
        "point\n2\n-36.35 7 -1204.5\n98.8\t-26 3.25\n\n",
        "Label,x_lps_mm,y_lps_mm,z_lps_mm\na,-36.35,7,-1204.5\nb,98.8,-26,3.25\n",
        "seriesuid,coordX,coordY,coordZ,diameter_mm\n2.25.2,-36.35,7,-1204.5,6\n2.25.2,98.8,-26,3.25,8\n",
        "Centroid R,Centroid A,Centroid S,i,j,k\n36.35,-7,-1204.5,1,2,3\n-98.8,26,3.25,1,2,3\n",
        'L (mm),P (mm),S (mm)\n"-36,35",7,"-1204,5"\n"98,8",-26,"3,25"\n',
        json.dumps(
            {
                "markups": [
                    {
                        "coordinateSystem": "RAS",
                        "coordinateUnits": "um",
                        "controlPoints": [{"position": [36350, -7000, -1204500]}, {"position": [-98800, 26000, 3250]}],
                    }
                ]
            }
        ),
    ],
)
def test_a_file_that_states_its_convention_needs_no_option_and_ignores_one(folder, text):
    assert places(read(folder, text)) == pytest.approx(np.array(POINTS))
    assert places(read(folder, text, convention="voxel1")) == pytest.approx(np.array(POINTS))


@pytest.mark.parametrize(
    "text",
    [
        "1 2 3\n",
        "1,2,3\n",
        "1,0;2,0;3,0\n",
        "x,y,z\n1,2,3\n",
        "#X Y Z\n1\t2\t3\n",
        "1, 2, 3",
        "X point, Y point, Z point\n1, 2, 3\n",
        "pos_z;pos_y;pos_x\n3;2;1\n",
        "coordX,coordY,coordZ\n1,2,3\n",
    ],
)
def test_bare_columns_are_never_guessed(folder, text):
    with pytest.raises(ConventionNeeded):
        read(folder, text)
    expected = {"lps": (1, 2, 3), "ras": (-1, -2, 3), "voxel0": (-9.5, 21.5, -292.5), "voxel1": (-10, 20.75, -295)}
    assert {name: read(folder, text, convention=name, grid=GRID)[0].lps for name in CONVENTIONS} == expected


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no points"),
        ("l,p,s\n1,2,3\n1,2\n", "line 3: a point needs 3 numbers"),
        ("l,p,s\n1,5,2,5,3,5\n", "line 2: there are 6 values for 3 columns"),
        ("l,p,s\n1,2,abc\n", "line 2: 'abc' is not a number"),
        ("l;p;s\n-36351;1;-1204500\n", "decimal mark missing"),
        ("point\n3\n1 2 3\n", "announces 3 points, but has 1"),
        ("label,l,p,s\na,1,2,3\nTotal,1,2,3\n", "line 3: 'Total' looks like a summary row"),
        ("1,2,3\n#DIV/0!,2,3\n", "line 2: '#DIV/0!' is not a number"),
        ('label,l,p,s,description\nA,1,2,3,"old one\nB,1,2,3,x\n', "line 2: a quote"),
        ('label,l,p,s,description\nA,1,2,3,x\nB,1,2,3,"old', "line 3: a quote"),
        ('label,l,p,s,description\nA,1,2,3,"old\nB,1,2,3,"new"\nC,1,2,3,\n', "line 2: a quote"),
        ('label,l,p,s,description\nA,1,2,3,"old\nB,1,2,3,1"\nC,1,2,3,\n', "line 2: a quote"),
        (FCSV.format(1) + '1,1,2,3,0,0,0,1,1,1,0,"a,,\n2,1,2,3,0,0,0,1,1,1,0,b,,\n', "line 3: a quote"),
        ("label,l,p,s\nN1,1,2,3\nExported on Monday,,,\n", "line 3: this row has text but no coordinates"),
        ("l,p,s,notes\n1,2,3,\n,,,checked\n", "line 3: this row has text but no coordinates"),
        ("Herd,Ort,l,p,s\nN2,apex,1,2,3\nN5,base,1,2,3\n", "'herd' or 'ort'"),
        ("seriesuid,coordX,coordY,coordZ\n2.25.2,1,2,3\n2.25.3,1,2,3\n", "points of 2 scans"),
        ("name,age\nA,1\n", "not a landmark file"),
        ('{"markups": [{"controlPoints": [', "not a whole Slicer markups file"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(folder, text, cause):
    with pytest.raises(InputError, match=cause):
        read(folder, text)


@pytest.mark.parametrize(
    ("header", "first", "second", "expected"),
    [
        ("Nodule", "N2", "N5", ["N2", "N5"]),
        ("Nodule no.", "2", "5", ["2", "5"]),
        ("结节", "甲", "乙", ["甲", "乙"]),
        ("", "N2", "N5", ["N2", "N5"]),
        ("ID,Lesion", "1,N2", "2,N5", ["N2", "N5"]),
        ("Patient,Herd,Lappen,Größe", "P1,N2,RUL,6.5", "P1,N5,RUL,4", ["N2", "N5"]),
        ("Herd,description", 'N2,"two\nlines, and ""more"""', "N5,new", ["N2", "N5"]),
        ("diameter,comment", "6.5,old", "4,new", ["", ""]),
    ],
)
def test_the_users_labels_are_kept_whatever_their_column_is_called(folder, header, first, second, expected):
    assert [point.label for point in read(folder, f"{header},L,P,S\n{first},1,2,3\n{second},4,5,6\n")] == expected


def test_a_numbered_row_without_coordinates_is_a_point_not_yet_placed(folder):
    assert read(folder, "label,l,p,s\nN9\nN10,1,2,3\n") == [Landmark("N9", None), Landmark("N10", (1, 2, 3))]


def test_of_millimetres_and_voxels_the_convention_picks_its_own(folder):
    text = "x,y,z,i,j,k\n-9.5,21.5,-292.5,1,2,3\n"
    assert read(folder, text, convention="lps") == read(folder, text, convention="voxel0", grid=GRID)


@pytest.mark.parametrize(
    "point", [Landmark("a", None), Landmark("a", (1, 2, 3), True), Landmark("a", (1, 2, 3), False, True)]
)
def test_a_format_that_would_lose_a_mark_is_refused(tmp_path, point):
    with pytest.raises(InputError, match="cannot say so"):
        write_landmarks([point], tmp_path / "a.txt")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "convention", "count", "first"),
    [
        ("10-Landmarks.pts", "lps", 41, (295.22, 179.19, 194)),
        ("3DCT_lung_baseline_landmarks.txt", None, 100, (-36.351, -36.974, -1204.5)),
        ("outputpoints.txt", None, 100, (-40.438741, -46.656028, -1169.780881)),
        ("4074_S_lm1.fcsv", None, 55, (-10.2321648, -3.71826, 6.6954888)),
        ("L1.fcsv", None, 2, (-43.3769, -23.1343, 0)),
        ("Gorilla_template_LM1.json", None, 41, (-111.987, -312.757, -148.078)),
        ("LungCT_0001_0000.csv", "voxel0", 81, (18, 69.5, -62.5)),
    ],
)
def test_files_from_other_tools(shared_data, name, convention, count, first):
    points = read_landmarks(shared_data / "landmark-files" / name, convention=convention, grid=GRID)
    assert len(points) == count
    assert points[0].lps == pytest.approx(first)


def test_elastix_indices_count_from_zero(shared_data, folder):
    grid = read_scan(shared_data / "spread" / "baseline.mha").volume.grid
    (point,) = read(folder, "index\n1\n86 83 92\n", grid=grid)  # the first line of outputpoints.txt gives both
    assert point.lps == pytest.approx((-36.351, -36.974, -1204.5))


def test_dir_lab_voxels_are_the_points_of_its_scan(shared_data):
    grid = read_scan(shared_data / "copd" / "2_inhale.nii.gz").volume.grid
    voxels = read_landmarks(shared_data / "landmark-files" / "copd2_300_iBH_xyz_r1.txt", convention="voxel1", grid=grid)
    expected = places(read_landmarks(shared_data / "copd" / "2_inhale.csv"))
    expected[:, 2] = (grid.shape[0] - 1) * grid.spacing[0] - expected[:, 2]  # this copy has its slices reversed
    assert places(voxels) == pytest.approx(expected, abs=1e-2)
