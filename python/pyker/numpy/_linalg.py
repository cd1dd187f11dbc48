"""`numpy.linalg`."""
