"""What the steps check in the slice views."""

import numpy as np
from user import WINDOW_PX

PLANES = ["Red", "Green", "Yellow"]


def assert_views_show(user, above, below=None):
    """Exactly these views are in sight, each on its scan, and none is blank."""
    expected = dict.fromkeys(PLANES, above) | ({f"{name}+": below for name in PLANES} if below else {})
    assert sorted(user.visible_views()) == sorted(expected)
    for name, scan in expected.items():
        assert user.background(name).GetName() == scan, name
        assert (user.picture(name).max(axis=-1) > 10).mean() > 0.25, f"{name} is blank"
    assert not user.control("takeBackButton").visible
    assert user.window.width <= WINDOW_PX[0], f"the window has grown to {user.window.width} px"


def assert_centred(user, places, within_mm):
    for name in PLANES:
        for view, side in ((name, "baseline"), (f"{name}+", "followup")):
            assert np.linalg.norm(user.centre(view) - places[side]) < within_mm, view


def coloured_share(user, name):
    return (np.ptp(user.picture(name)[60:], axis=-1) > 40).mean()  # below the caption


def shows_calipers(user, name):
    red, green, blue = np.moveaxis(user.picture(name), -1, 0)
    return (np.minimum(red, blue) > green + 60).sum() > 20
