"""`mgrf demo`: the whole job on three simulated scans, whose true motion and nodule volumes are known."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.changes import find_changes
from mgrf_registration.api.evaluation import evaluate
from mgrf_registration.api.job import FolderJob, run_job
from mgrf_registration.api.nodules import follow_nodules
from mgrf_registration.api.reports import add_report
from mgrf_registration.api.results import add_to_result
from mgrf_registration.api.study import register_study
from mgrf_registration.api.study_changes import find_study_changes
from mgrf_registration.api.study_folders import write_study
from mgrf_registration.api.study_nodules import follow_through_study
from mgrf_registration.base.errors import InputError
from mgrf_registration.base.sides import SIDES
from mgrf_registration.cli.console import exit_code, progress_bar, show, show_verdict
from mgrf_registration.cli.options import positive_number
from mgrf_registration.formats.points import write_landmarks
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.landmarks.landmark import Landmark
from mgrf_registration.phantom import PhantomStudy, make_phantom_study
from mgrf_registration.store.folders import replacing_in
from mgrf_registration.store.study_files import STUDY_HTML

_INPUTS, _STUDY = "simulated-scans", "simulated-study"
_SCANS = (*SIDES, "latest")
_REMARK = "These scans are simulated."
_SPACINGS_MM = (1.0, 4.0)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path("mgrf-demo"), metavar="DIR", help="default: mgrf-demo")
    parser.add_argument("--spacing", type=positive_number, default=1.5, metavar="MM", help="of the simulated voxels")


def run(arguments: Namespace) -> int:
    out, inputs = arguments.out, arguments.out / _INPUTS
    if not _SPACINGS_MM[0] <= arguments.spacing <= _SPACINGS_MM[1]:
        raise InputError("--spacing must be from {:g} to {:g} mm.".format(*_SPACINGS_MM))
    if (out / "result.json").exists() and not inputs.is_dir():
        raise InputError(f"{out} holds a result that is not the demo's. Choose another --out folder.")
    paths = [inputs / f"{name}.nrrd" for name in _SCANS]
    with progress_bar() as progress:
        progress(0, "Simulating three scans")
        phantom = make_phantom_study(arguments.spacing)
        days = (phantom.dates[1] - phantom.dates[0]).days
        with replacing_in(inputs, "simulated.json", {"dates": list(map(str, phantom.dates))}) as staging:
            _write_inputs(phantom, staging)
        job = FolderJob(paths[0], paths[1], out, write=("checkerboard",))
        result = run_job(job, progress=lambda done, step: progress(0.2 + 0.2 * done, step))
        progress(0.4, "Measuring nodules and searching for changes")
        errors = evaluate(result, inputs / "baseline-landmarks.csv", inputs / "followup-landmarks.csv")
        nodules = follow_nodules(result, inputs / "nodule-points.csv", days=days)
        changes = find_changes(result, days=days)
        add_to_result(result, out, errors=errors, nodules=nodules, changes=changes)
        report = add_report(result, out, remark=_REMARK)
        progress(0.6, "Adding the third scan")
        study = register_study(paths, dates=phantom.dates, known={(0, 1): result})
        progress(0.8, "Following the nodules through all three")
        histories = follow_through_study(study, inputs / "latest-nodule-points.csv", marked_on=-1)
        all_changes = find_study_changes(study, known={(0, 1): changes})
        write_study(study, out / _STUDY, histories=histories, changes=all_changes, remark=_REMARK)

    show(f"Registered a simulated chest CT and its follow-up, {days} days later.\n")
    show_verdict(result.verdict, result.reasons)
    show(f"\n{errors!r}\n\nThe nodules that were marked on the baseline:\n{nodules!r}")
    show(f"\nWhat changed, with nothing marked:\n{changes!r}")
    show(f"\nWith a third scan, and three nodules marked on it:\n{histories!r}")
    truths = (f"N{n} {', '.join(f'{mm3:.0f}' for mm3 in true.mm3)}" for n, true in enumerate(phantom.nodules, 1))
    show(f"True volumes in mm³: {'; '.join(truths)}.\n")
    show(f"Scans and points: {inputs}\nPictures: {out / 'checkerboard-before.png'} and checkerboard-after.png")
    show(f"History: {out / _STUDY / STUDY_HTML}\nReport: {report}")
    return exit_code(result.verdict)


def _write_inputs(phantom: PhantomStudy, folder: Path) -> None:
    """As files, so that the other commands and Slicer can be tried on them."""
    for name, scan, points in zip(_SCANS, phantom.scans, phantom.points, strict=True):
        write_volume(scan, folder / f"{name}.nrrd")
        landmarks = [Landmark(f"L{number}", tuple(point)) for number, point in enumerate(points.tolist(), 1)]
        write_landmarks(landmarks, folder / f"{name}-landmarks.csv")
    for scan_number, name in ((0, "nodule-points.csv"), (-1, "latest-nodule-points.csv")):
        marks = [
            Landmark(f"N{number}", tuple(nodule.lps[scan_number].tolist()))
            for number, nodule in enumerate(phantom.nodules, 1)
            if nodule.mm3[scan_number]
        ]
        write_landmarks(marks, folder / name)
