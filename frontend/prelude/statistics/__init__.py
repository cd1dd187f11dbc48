"""NumPy's statistics of one array, in a work-item."""
