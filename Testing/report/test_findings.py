"""The findings in words, from figures that are known."""

from dataclasses import replace
from datetime import date

import numpy as np
import pytest

from mgrf_registration import dictation_text
from mgrf_registration.api.nodules import FollowedNodules
from mgrf_registration.chest.scan import ImageNumbers, ScanInfo
from mgrf_registration.nodules.changes.coverage import Coverage
from mgrf_registration.nodules.changes.found import FoundChanges
from mgrf_registration.nodules.changes.proposal import Decision, Kind, Proposal
from mgrf_registration.nodules.figures import Figures, Texture
from mgrf_registration.nodules.nodule import Gap, Nodule, Sighting
from mgrf_registration.pair.result import Result

RIGHT, LEFT = np.array([-60.0, 0, 10]), np.array([60.0, 0, -20])


@pytest.fixture
def result(phantom_result):
    heights = tuple(range(-100, 105, 5))
    numbers = ImageNumbers((0, 0, 1), heights, tuple(range(len(heights), 0, -1)))
    info = ScanInfo(
        scan_date=date(2024, 1, 1), series_number="3:2", kernel="B30f", contrast=False, image_numbers=numbers
    )
    later = replace(info, scan_date=date(2024, 4, 10), kernel="B70f", series_number="7")
    fields = {name: getattr(phantom_result, name) for name in Result.__dataclass_fields__}
    return Result(**fields | {"baseline_info": info, "followup_info": later})


def nodule(label, point, *sizes_mm):
    def seen(mm):
        figures = Figures(mm**3 / 2, mm, mm, 0.0, Texture.SOLID, 1.0, False, mm**3 / 2, mm)
        return Sighting(point, figures=figures) if mm else Sighting(point, gap=Gap.ABSENT)

    return Nodule(label, *map(seen, sizes_mm))


def section(text, title):
    return next(block for block in text.split("\n\n") if block.startswith(title)).splitlines()[1:]


def test_the_most_suspicious_comes_first_with_its_side_images_and_protocol(result):
    nodules = FollowedNodules([nodule("still", LEFT, 5, 5), nodule("two\nlines", RIGHT, 10, 20)], None)
    text = dictation_text(result, nodules=nodules)
    first, second = section(text, "NODULES")
    assert (first.startswith("two lines: Right "), second.startswith("still: Left ")) == (True, True)
    assert "doubling time 33 days. 2024-04-10: 20.0 x 20.0 mm, mean 20.0 mm, 4000 mm3 (series 7, image 19)." in first
    assert "500 mm3 (series 3, image 19). Lung-RADS category: 4B." in first
    assert "2024-04-10: kernel B70f, without contrast." in text
    assert ("The scans differ in kernel" in text, "NOT searched" in text, text.isascii()) == (True, True, True)


def test_scans_in_the_wrong_order_still_read_from_earlier_to_later(result):
    swapped = replace(result, baseline_info=result.followup_info, followup_info=result.baseline_info)
    (line,) = section(dictation_text(swapped, nodules=FollowedNodules([nodule("N", RIGHT, 7, 0)], None)), "NODULES")
    assert "New. 2024-04-10: 7.0 x 7.0 mm" in line
    assert "2024-01-01: not present (series 3, image 19). Lung-RADS category: 4A." in line


@pytest.mark.parametrize(
    ("decision", "category", "listed_in"),
    [("open", "2, could be 4B", "PROPOSED"), ("accepted", "4B", "NODULES"), ("rejected", "2", None)],
)
def test_a_proposal_is_no_finding_until_it_is_accepted(result, decision, category, listed_in):
    places = {"baseline_lps": RIGHT, "followup_lps": RIGHT, "across_mm": 9, "score": 0.9}
    proposal = Proposal(kind=Kind.NEW, nodule=nodule("C1", RIGHT, 0, 9), decision=Decision(decision), **places)
    changes = FoundChanges((proposal,), Coverage(900, 100, ()))
    text = dictation_text(result, nodules=FollowedNodules([nodule("N", LEFT, 5, 5)], None), changes=changes)
    assert section(text, "IMPRESSION")[0].startswith(f"Suggested Lung-RADS category: {category}.")
    assert [block.split()[0] for block in text.split("\n\n") if "\nC1: " in block] == [listed_in] * bool(listed_in)
    assert "90 % of the lung" in text


def test_the_headline_says_when_a_correction_lowered_the_scans_category(result):
    nodules = FollowedNodules([nodule("small", LEFT, 5, 5), nodule("large", RIGHT, 20, 20)], None)
    text = dictation_text(result, nodules=nodules.corrected("large", benign="calcium-or-fat"))
    assert section(text, "IMPRESSION")[0].startswith("Lung-RADS category, with the reader's corrections: 2.")
    assert "benign calcium or fat. Size and growth give: 4B." in section(text, "NODULES")[1]
