"""Arguments that several commands share."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from contextlib import suppress
from pathlib import Path

from mgrf_registration.api.outputs import OUTPUTS
from mgrf_registration.formats.points import CONVENTIONS, PAIRINGS
from mgrf_registration.pair.settings import METRICS, STAGES, Settings


def add_registration_options(parser: ArgumentParser) -> None:
    defaults, metrics = Settings(), "; ".join(f"{name}: {about}" for name, about in METRICS.items())
    parser.add_argument("--stage", choices=STAGES, default=defaults.stage, help="the last stage to run")
    parser.add_argument("--metric", choices=METRICS, default=defaults.metric, metavar="NAME", help=metrics)
    parser.add_argument(
        "--write", type=_outputs, action="extend", default=[], metavar="LIST", help=f"any of {','.join(OUTPUTS)}"
    )


def settings_from(arguments: Namespace) -> Settings:
    return Settings(stage=arguments.stage, metric=arguments.metric)


def add_convention_option(parser: ArgumentParser) -> None:
    meanings = "; ".join(f"{name}: {meaning}" for name, meaning in CONVENTIONS.items())
    parser.add_argument("--convention", choices=CONVENTIONS, help=f"for point files that state none. {meanings}")


def add_pairing_options(parser: ArgumentParser) -> None:
    add_convention_option(parser)
    parser.add_argument("--pair-by", choices=PAIRINGS, help="default: by label if the lists share labels")


def add_moved_scan_options(parser: ArgumentParser) -> None:
    parser.add_argument("--baseline", type=Path, metavar="SCAN", help="where the baseline is now, if it has moved")
    parser.add_argument("--followup", type=Path, metavar="SCAN", help="where the follow-up is now, if it has moved")


def positive_number(text: str) -> float:
    with suppress(ValueError):
        if 0 < (number := float(text)) < math.inf:
            return number
    raise ArgumentTypeError(f"{text!r} is not a number above zero")


def _outputs(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    if unknown := [name for name in names if name not in OUTPUTS]:
        raise ArgumentTypeError(f"there is no output {unknown[0]!r}; choose from {', '.join(OUTPUTS)}")
    return names
