"""`mgrf demo`: the whole job on a simulated pair, whose true motion and nodule volumes are known."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from mgrf_registration.api.evaluation import evaluate
from mgrf_registration.api.job import FolderJob, run_job
from mgrf_registration.api.nodules import follow_nodules
from mgrf_registration.api.reports import add_report
from mgrf_registration.api.results import add_to_result
from mgrf_registration.base.errors import InputError
from mgrf_registration.cli.console import exit_code, progress_bar, show, show_verdict
from mgrf_registration.cli.options import positive_number
from mgrf_registration.formats.points import write_landmarks
from mgrf_registration.formats.scans import write_volume
from mgrf_registration.landmarks.landmark import Landmark, LandmarkPair
from mgrf_registration.phantom import PhantomPair, make_phantom_pair
from mgrf_registration.store.folders import replacing_in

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
        with replacing_in(inputs, "simulated.json", {}) as staging:
            _write_inputs(phantom, staging)
        job = FolderJob(inputs / "baseline.nrrd", inputs / "followup.nrrd", out, write=("checkerboard",))
        result = run_job(job, progress=lambda done, step: progress(_PHANTOM_ENDS + done / 2, step))
        progress(_PHANTOM_ENDS + 0.5, "Measuring nodules and writing the report")
        errors = evaluate(result, inputs / "baseline-landmarks.csv", inputs / "followup-landmarks.csv")
        nodules = follow_nodules(result, inputs / "nodule-points.csv", days=phantom.days)
        add_to_result(result, out, errors=errors, nodules=nodules)
        report = add_report(result, out, remark="These scans are simulated.")

    show(f"Registered a simulated chest CT and its follow-up, {phantom.days} days later.\n")
    show_verdict(result.verdict, result.reasons)
    show(f"\n{errors!r}\n\n{nodules!r}")
    truths = (f"N{n} {true.baseline_mm3:.0f} and {true.followup_mm3:.0f}" for n, true in enumerate(phantom.nodules, 1))
    show(f"True volumes in mm³: {'; '.join(truths)}.\n")
    show(f"Scans and points: {inputs}\nPictures: {out / 'checkerboard-before.png'} and checkerboard-after.png")
    show(f"Report: {report}")
    return exit_code(result.verdict)


def _write_inputs(phantom: PhantomPair, folder: Path) -> None:
    """As files, so that the other commands and Slicer can be tried on them."""
    points = zip(phantom.baseline_points.tolist(), phantom.followup_points.tolist(), strict=True)
    pairs = [LandmarkPair(f"L{number}", tuple(start), tuple(end)) for number, (start, end) in enumerate(points, 1)]
    marks = [
        Landmark(f"N{number}", tuple(nodule.baseline_lps.tolist())) for number, nodule in enumerate(phantom.nodules, 1)
    ]
    for side, (name, volume) in enumerate((("baseline", phantom.baseline), ("followup", phantom.followup))):
        write_volume(volume, folder / f"{name}.nrrd")
        write_landmarks([pair.split()[side] for pair in pairs], folder / f"{name}-landmarks.csv")
    write_landmarks(marks, folder / "nodule-points.csv")
