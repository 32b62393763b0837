"""The B-spline stage."""
