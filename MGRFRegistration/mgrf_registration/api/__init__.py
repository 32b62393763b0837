"""Every workflow, once. The command, the batch and Slicer call these."""
