"""Errors, array types, threads and progress."""
