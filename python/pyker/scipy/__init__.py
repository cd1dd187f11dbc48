"""SciPy's functions, for device arrays and for kernels."""
