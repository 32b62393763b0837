"""One pair of scans: the pipeline, its settings, its result and its maps."""
