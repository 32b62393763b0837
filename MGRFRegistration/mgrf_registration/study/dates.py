"""The dates of a study's scans, which give their order and their names."""

import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime
from itertools import combinations

from mgrf_registration.base.errors import DatesNeeded, InputError, Notice
from mgrf_registration.base.text import first_few

type GivenDate = date | str | None

_YEAR_FIRST = re.compile(r"(\d{4})(?:[-/.](\d\d?)[-/.](\d\d?)|(\d\d)(\d\d))(?:[ T]\d\d?:[\d:.]+)?")
_YEARS = range(1900, 2300)  # anonymisers shift dates by decades


def as_date(given: GivenDate) -> date | None:
    """Text must start with the year, since 01/02/2024 is two different days. Empty text and "-" are no date."""
    if given is None or isinstance(given, date):
        return given.date() if isinstance(given, datetime) else given
    if (text := str(given).strip()) in ("", "-"):
        return None
    if match := _YEAR_FIRST.fullmatch(text):
        with suppress(ValueError):
            if (found := date(*(int(part) for part in match.groups() if part))).year in _YEARS:
                return found
    raise InputError(f"{text!r} is not a date written as year-month-day, such as 2024-01-31.")


def dates_of(names: Sequence[str], headers: Sequence[date | None], given: Sequence[date | None]) -> list[date]:
    """Each scan's given date, or else its header's. Refuses dates that leave the order of the scans in doubt."""
    known = [own or header for own, header in zip(given, headers, strict=True)]
    if undated := [name for name, day in zip(names, known, strict=True) if day is None]:
        raise DatesNeeded(f"A study needs each scan's date, and there is none for {first_few(undated)}.")
    dates = [day for day in known if day]
    for a, b in combinations(range(len(dates)), 2):
        if dates[a] == dates[b]:
            raise DatesNeeded(f"{names[a]} and {names[b]} are both dated {dates[a]}. A study takes one scan a day.")
        first, second = headers[a], headers[b]
        if first and second and (second - first).days * (dates[b] - dates[a]).days < 0:
            raise DatesNeeded(
                f"{names[a]} and {names[b]} are dated {first} and {second} in their headers, "
                f"but {dates[a]} and {dates[b]} would put them in the other order."
            )
    for name, header, day in zip(names, headers, dates, strict=True):
        if header and header != day:
            warnings.warn(f"{day} is used for {name}, though its header says {header}.", Notice, stacklevel=2)
    return dates


def scan_number(dates: Sequence[date], which: int | date | str) -> int:
    """The place in `dates` of a scan that is named by its date, or by an index as into a list."""
    if isinstance(which, int):
        if -len(dates) <= which < len(dates):
            return which % len(dates)
    elif (day := as_date(which)) in dates:
        return dates.index(day)
    name = "that number" if isinstance(which, int) else which
    raise InputError(f"The study has no scan of {name}. Its {len(dates)} scans are of {', '.join(map(str, dates))}.")
