"""The affine stage."""
