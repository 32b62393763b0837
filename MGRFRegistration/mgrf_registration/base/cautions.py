"""Cautions that every front end gives in the same words."""

WARPED_CAUTION = "Warping can shrink a mass that has grown. Judge and measure size only on the original scans."
