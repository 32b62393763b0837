"""What is new, gone, larger or smaller between two scans, proposed with no click."""
