"""`numpy.linalg`, and `einsum`."""
