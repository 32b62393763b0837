"""The optimiser, and the two stages that search for the transform."""
