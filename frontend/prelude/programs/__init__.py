"""NumPy's functions as parallel loops, for whole programs. A form that one refuses is left to the library."""
