"""The kernel language's own names, as CPython runs them."""
