"""DICOM objects made from a result. Only these modules import highdicom, which takes a second to load."""
