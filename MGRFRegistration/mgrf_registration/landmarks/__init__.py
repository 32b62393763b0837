"""Landmark pairs, their errors, and suggested places."""
