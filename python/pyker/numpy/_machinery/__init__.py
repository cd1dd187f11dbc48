"""What NumPy's functions are built from here: dispatch, views, indexing and ufuncs."""
