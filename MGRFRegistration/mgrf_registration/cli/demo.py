"""`mgrf demo`: the whole job on a simulated pair, whose true motion and nodule volumes are known."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.job import Job, run_job
from mgrf_registration.base.errors import InputError
from mgrf_registration.cli.console import exit_code, progress_bar, show, show_verdict
from mgrf_registration.cli.evaluate import show_errors
from mgrf_registration.cli.nodules import show_nodules
from mgrf_registration.cli.options import positive_number
from mgrf_registration.formats.points import write_landmarks
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.landmarks.errors import measure_errors
from mgrf_registration.landmarks.landmark import Landmark, LandmarkPair
from mgrf_registration.phantom import PhantomPair, make_phantom_pair
from mgrf_registration.report import REPORT_HTML, ReportContent, write_report
from mgrf_registration.store.evaluation import write_evaluation
from mgrf_registration.store.nodule_files import measure_into
from mgrf_registration.store.results import adding_to

_INPUTS = "simulated-scans"
_PHANTOM_ENDS = 0.3  # on the progress bar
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
    with progress_bar() as progress:
        progress(0, "Simulating two scans")
        phantom = make_phantom_pair(arguments.spacing)
        pairs, marks = _write_inputs(phantom, inputs)
        job = Job(inputs / "baseline.nrrd", inputs / "followup.nrrd", out, write=("checkerboard",))
        result, baseline, followup = run_job(job, progress=lambda done, step: progress(_PHANTOM_ENDS + done / 2, step))
        progress(_PHANTOM_ENDS + 0.5, "Measuring nodules and writing the report")
        errors = measure_errors(pairs, result.transform, baseline.volume.grid, followup.volume.grid)
        with adding_to(out) as staging:
            write_evaluation(errors, staging)
            nodules, days = measure_into(staging, result, baseline, followup, marks, phantom.days)
            content = ReportContent(result, baseline, followup, errors, nodules, days, "These scans are simulated.")
            write_report(staging / REPORT_HTML, content)

    show(f"Registered a simulated chest CT and its follow-up, {phantom.days} days later.\n")
    show_verdict(result.verdict, result.reasons)
    show("")
    show_errors(errors)
    show("")
    show_nodules(nodules, days)
    truths = (
        f"{m.label} {n.baseline_mm3:.0f} and {n.followup_mm3:.0f}" for m, n in zip(marks, phantom.nodules, strict=True)
    )
    show(f"True volumes in mm³: {'; '.join(truths)}.\n")
    show(f"Scans and points: {inputs}\nPictures: {out / 'checkerboard-before.png'} and checkerboard-after.png")
    show(f"Report: {out / REPORT_HTML}")
    return exit_code(result.verdict)


def _write_inputs(phantom: PhantomPair, folder: Path) -> tuple[list[LandmarkPair], list[Landmark]]:
    """As files, so that the other commands and Slicer can be tried on them."""
    points = zip(phantom.baseline_points.tolist(), phantom.followup_points.tolist(), strict=True)
    pairs = [LandmarkPair(f"L{number}", tuple(start), tuple(end)) for number, (start, end) in enumerate(points, 1)]
    marks = [
        Landmark(f"N{number}", tuple(nodule.baseline_lps.tolist())) for number, nodule in enumerate(phantom.nodules, 1)
    ]
    folder.mkdir(parents=True, exist_ok=True)
    for side, (name, volume) in enumerate((("baseline", phantom.baseline), ("followup", phantom.followup))):
        write_volume(volume, folder / f"{name}.nrrd")
        write_landmarks([pair.split()[side] for pair in pairs], folder / f"{name}-landmarks.csv")
    write_landmarks(marks, folder / "nodule-points.csv")
    return pairs, marks
