"""The entry point. Each command is a module with `add_arguments(parser)` and `run(arguments) -> exit code`."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module

from mgrf_registration.base.blas import ONE_BLAS_THREAD
from mgrf_registration.base.errors import Cancelled, InputError
from mgrf_registration.base.messages import is_out_of_memory
from mgrf_registration.base.version import VERSION
from mgrf_registration.cli.advice import with_advice
from mgrf_registration.cli.console import INTERRUPTED, REFUSED, libraries_muted, notices_said, say

COMMANDS = {
    "demo": "Find and follow nodules in three simulated scans, with nothing to download",
    "register": "Align the lungs of a follow-up scan with a baseline scan",
    "evaluate": "Measure a result's error at landmark pairs",
    "measure": "Outline and measure nodules on one scan",
    "nodules": "Find nodules in the follow-up scan and measure their growth",
    "correct": "Correct a nodule's texture, mark it benign or set its Lung-RADS category",
    "study": "Align two or more scans of one patient, and follow nodules through them all",
    "changes": "Propose what is new, gone, larger or smaller, with no click",
    "report": "Write a result's report as one HTML page",
    "export": "Write nodules and images as DICOM, or outlines as .seg.nrrd",
    "batch": "Register every pair in a manifest",
}


def main(argv: Sequence[str] | None = None) -> int:
    if argv is None:  # we are the whole process
        os.environ.update(ONE_BLAS_THREAD)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        argv = sys.argv[1:]
    try:
        arguments = _parse(argv)
        with libraries_muted(), notices_said():
            return int(arguments.run(arguments))
    except (KeyboardInterrupt, Cancelled):
        say("mgrf: Stopped. Finished results are intact.")
        return INTERRUPTED
    except Exception as error:
        if not (isinstance(error, InputError | OSError) or is_out_of_memory(error)):
            raise
        say(f"mgrf: {with_advice(error, argv[0])}")
        return REFUSED


def _parse(argv: Sequence[str]) -> argparse.Namespace:
    """Imports the chosen command alone."""
    parser = argparse.ArgumentParser(
        prog="mgrf",
        description="Align the lungs of two chest CT scans. Research software, not a medical device.",
        epilog="Exit codes: 0 done, 2 refused input or output not written, 3 the verdict is failed, 130 stopped.",
    )
    parser.add_argument("--version", action="version", version=f"mgrf {VERSION}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary}.")
        if name in argv[:1]:
            module = import_module(f"mgrf_registration.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(argv)
