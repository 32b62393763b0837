from datetime import date, datetime

import pytest

from mgrf_registration import DatesNeeded, InputError, Notice
from mgrf_registration.study.dates import as_date, dates_of

EARLY, LATE = date(2024, 1, 2), date(2025, 3, 4)


@pytest.mark.parametrize("given", ["2024-01-02", " 2024/1/2", "20240102", "2024-01-02 00:00", datetime(2024, 1, 2, 9)])
def test_dates_that_start_with_the_year_are_read(given):
    assert as_date(given) == EARLY


@pytest.mark.parametrize("given", ["01/02/2024", "01022024", "24-01-02", "2024-02-30", "180"])
def test_other_dates_are_refused(given):
    with pytest.raises(InputError, match=given):
        as_date(given)


@pytest.mark.parametrize(
    ("headers", "given", "words"),
    [
        ([EARLY, None], [None, None], "none for b"),
        ([EARLY, None], [None, EARLY], "a and b are both dated 2024-01-02"),
        ([EARLY, LATE], [LATE, EARLY], "a and b .* other order"),
    ],
)
def test_a_doubtful_order_is_refused_by_name(headers, given, words):
    with pytest.raises(DatesNeeded, match=words):
        dates_of("ab", headers, given)


def test_a_given_date_replaces_the_headers_with_a_notice():
    with pytest.warns(Notice, match="used for a, though its header says 2023-01-01"):
        assert dates_of("ab", [date(2023, 1, 1), LATE], [EARLY, None]) == [EARLY, LATE]
