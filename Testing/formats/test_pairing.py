import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgrf_registration.base.errors import InputError, PairingNeeded
from mgrf_registration.formats.points import pair_landmarks
from mgrf_registration.landmarks.landmark import Landmark


def partners(first, second, **options):
    """Each pair as the two points' places in their lists. "_" is a point without a label."""
    lists = [
        [Landmark(label.strip("_"), (n, 0, 0)) for n, label in enumerate(text.split())] for text in (first, second)
    ]
    pairs = pair_landmarks(*lists, **options)
    return [tuple(point and point[0] for point in (pair.baseline, pair.followup)) for pair in pairs]


@given(st.permutations(range(6)), st.sampled_from([("B-{}", "F_1-{}"), ("p{}x", "P{}X"), ("{}", "{:02}")]))
def test_a_reordered_list_stays_paired(order, forms):
    first, second = (
        " ".join(map(form.format, numbers)) for form, numbers in zip(forms, (range(6), order), strict=True)
    )
    assert partners(first, second) == [(n, order.index(n)) for n in range(6)]


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("_ _", "_ _", [(0, 0), (1, 1)]),
        ("F-1 F-2", "F-3 F-4", [(0, 0), (1, 1)]),
        ("a b c", "a renamed c", [(0, 0), (1, 1), (2, 2)]),
        ("B-1 B-2 B-3", "F-1 F-3", [(0, 0), (1, None), (2, 1)]),
        ("a b c", "b c d", [(0, None), (1, 0), (2, 1), (None, 2)]),
        ("p p q", "p p q", [(0, 0), (1, 1), (2, 2)]),
    ],
)
def test_lists_pair_by_label_or_else_by_order(first, second, expected):
    assert partners(first, second) == expected


def test_unlabelled_lists_of_unequal_length_are_refused():
    with pytest.raises(InputError, match="has 3 points and the follow-up list has 2"):
        partners("_ _ _", "_ _")


def test_a_point_placed_again_under_a_new_number_needs_a_choice():
    lists = ("B-1 B-2 B-3", "F-1 F-3 F-4")
    with pytest.raises(PairingNeeded):
        partners(*lists)
    assert partners(*lists, by="order") == [(0, 0), (1, 1), (2, 2)]
    assert partners(*lists, by="label") == [(0, 0), (1, None), (2, 1), (None, 2)]


def test_a_mark_on_either_point_marks_the_pair():
    (pair,) = pair_landmarks([Landmark("a", (0, 0, 0), guide=True)], [Landmark("a", (0, 0, 0), by_registration=True)])
    assert all(point.guide and point.by_registration for point in pair.split())
