"""The names of the two scans of a pair."""

SIDES = ("baseline", "followup")
SIDE_TITLES = {"baseline": "baseline", "followup": "follow-up"}
