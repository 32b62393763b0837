import csv
from dataclasses import replace

import numpy as np
import pytest
import SimpleITK as sitk

from mgrf_registration.api.results import read_landmark_errors, read_result
from mgrf_registration.formats.points import read_landmarks, write_landmarks

EVALUATE = ("evaluate", "out", "baseline.csv", "followup.csv")


def labelled(name):
    return [replace(point, label=f"{name}-{n}") for n, point in enumerate(read_landmarks(f"{name}.csv"), 1)]


def test_the_figures_are_those_that_simpleitk_gives(own_pair, mgrf):
    transform = sitk.ReadTransform("out/transform.h5")
    pairs = zip(labelled("baseline"), labelled("followup"), strict=True)
    errors = [np.linalg.norm(np.subtract(transform.TransformPoint(a.lps), b.lps)) for a, b in pairs]
    run = mgrf(*EVALUATE, "--tolerance", "0.5")
    figures = [np.mean(errors), np.std(errors, ddof=1), np.median(errors), np.percentile(errors, 95), max(errors)]
    within = f"{sum(error <= 0.5 for error in errors)} of {len(errors)}"
    assert run.code == 0
    assert run.out.splitlines()[-1].split() == ["deformable", *(f"{mm:.2f}" for mm in figures), *within.split()]
    assert read_landmark_errors("out").counted("deformable") == pytest.approx(errors, abs=1e-5)


@pytest.mark.parametrize(
    ("extension", "convention"),
    [(".mrk.json", None), (".fcsv", None), (".txt", None), (".txt", "ras"), (".csv", "voxel1")],
)
def test_every_format_gives_the_same_figures(own_pair, mgrf, extension, convention):
    for name, grid in zip(("baseline", "followup"), read_result("out").grids, strict=True):
        write_landmarks(labelled(name), f"{name}2{extension}", convention=convention, grid=grid)
    command = ("evaluate", "out", f"baseline2{extension}", f"followup2{extension}")
    if convention:
        refusal = mgrf(*command)
        assert (refusal.code, refusal.out) == (2, "")
        assert "--convention" in refusal.err
        command += ("--convention", convention)
    assert mgrf(*command).out == mgrf(*EVALUATE).out


def test_a_reordered_list_with_gaps_and_marks_stays_paired_and_says_what_is_left_out(own_pair, mgrf):
    mgrf(*EVALUATE)
    clean, followup = read_landmark_errors("out").counted("deformable"), labelled("followup")
    followup[1:5] = [
        replace(followup[1], lps=None),
        replace(followup[2], guide=True),
        replace(followup[3], by_registration=True),
        replace(followup[4], lps=(0, 0, 5000)),
    ]
    write_landmarks(labelled("baseline"), "a.fcsv")
    write_landmarks(followup[:0:-1], "b.mrk.json")
    assert mgrf("evaluate", "out", "a.fcsv", "b.mrk.json").out.splitlines()[-4:] == [
        "Not counted (no follow-up point): baseline-1, baseline-2",
        "Not counted (guide): baseline-3",
        "Not counted (placed by the registration): baseline-4",
        "Not counted (outside the follow-up scan): baseline-5",
    ]
    assert read_landmark_errors("out").counted("deformable") == pytest.approx(clean[5:])


def test_lists_that_cannot_be_used_are_refused(own_pair, mgrf):
    write_landmarks(read_landmarks("followup.csv")[1:], "short.csv")
    write_landmarks([replace(point, by_registration=True) for point in labelled("followup")], "estimated.csv")
    for file, cause in (("short.csv", "the follow-up list has 99"), ("estimated.csv", "None of the 100 pairs counts")):
        run = mgrf("evaluate", "out", "baseline.csv", file)
        assert (run.code, run.out) == (2, "")
        assert cause in run.err
    assert "not a result folder" in mgrf("evaluate", ".", "baseline.csv", "followup.csv").err
    assert read_landmark_errors("out") is None


def test_a_label_stays_text_in_the_saved_table(own_pair, mgrf):
    for name in ("baseline", "followup"):
        write_landmarks([replace(labelled(name)[0], label="=1+1")], f"{name}.mrk.json")
    mgrf("evaluate", "out", "baseline.mrk.json", "followup.mrk.json")
    with open("out/landmark-errors.csv", newline="") as file:
        assert [row["label"] for row in csv.DictReader(file)] == ["'=1+1"]
