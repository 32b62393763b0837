"""From a point to an outline: a small learned network, and the search that centres it on the nodule."""
