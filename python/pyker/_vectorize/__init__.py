"""`@vectorize`: element-wise calls and reductions of a function on numbers."""
